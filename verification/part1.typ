#import "style.typ": *
#let data = json(bytes(sys.inputs.content))
#let results = data.results

#set document(title: "Backpropagation by hand")
#show: page-style

#align(center)[
  #text(size: 20pt, fill: ink, weight: "bold")[Backpropagation by hand] \
  #v(0.2em)
  #text(size: 12pt)[Update rules for three networks, derived and checked]
]
#v(0.6em)

Gradient descent moves each weight $w$ against the slope of the loss $E$, at a rate $alpha$:
$w <- w - alpha thin partial E \/ partial w$. We work out that slope for every weight of three
networks that differ only in their output layer and loss.
#if results.failures.len() == 0 [
  Every step below has been proved by computer algebra and compared with automatic differentiation;
  @checks gives the results.
] else [
  *Some of the steps below failed their checks;* @checks lists them.
]

= The networks

#figure(
  grid(columns: 2, column-gutter: 0.8cm, diagram(1), diagram(3, softmax: true)),
  caption: [The regression network (left) and the classification network (right). Bias units are grey.],
)

A superscript in brackets names the layer. The index $i$ runs over the inputs, $k$ over the hidden
units, and $j$, $m$ and $n$ over the outputs. The weight $a_(i k)^((0))$ joins input $i$ to hidden unit
$k$, and $a_(k n)^((1))$ joins hidden unit $k$ to output $n$. Unit 0 of the first two layers is a
_bias unit_, fixed at 1. Its weights are the biases, so they need no rules of their own; and nothing
feeds it, so $X_k^((1))$ and $a_(i k)^((0))$ exist only for $k >= 1$. With
$sigma(x) = 1 \/ (1 + e^(-x))$, all three networks compute

$ #data.hidden_layer.map(maths).join($, wide$). $

We call $partial E \/ partial X$ the _error_ of the unit whose pre-activation is $X$. Two results
about the hidden layer serve all three networks.

#for item in data.shared { chain(item) }

Note that $O_k^((1))$ has already been through the sigmoid: the slope is $sigma'(X_k^((1)))$, not
$sigma'(O_k^((1)))$.

#for derivation in data.derivations [
  = #derivation.title

  #block(breakable: false, sticky: true, width: 100%)[
    #prose(derivation.introduction)
    $ #derivation.output_layer.map(maths).join($, wide$). $
  ]

  #for item in derivation.chains { chain(item) }

  #let (a1, a0) = derivation.chains.slice(-2).map(item => ref(label(item.name)))
  #block(sticky: true)[Putting #a1 and #a0 into the descent step gives the *update rules*. Both
    use the old weights.]
  #rule-box(derivation.rules)
]

#pagebreak(weak: true)
= A worked example

#let regression = data.examples.regression
#let classification = data.examples.classification
#let start = classification.before

#let updates(example) = {
  set par(leading: 0.8em)
  for update in example.updates {
    let formula = {
      show math.lr: it => box($it$)  // a long line breaks between brackets, not inside them
      maths(update.formula)
    }
    let line = $#maths(update.weight) <- #formula = #fixed(update.result)$
    pad(left: 1.5em, par(justify: false, hanging-indent: 3.2em, line))
  }
}

#let outcome(example) = block(breakable: false, width: 100%)[
  The same for every weight gives
  $ a^((0)) = #matrix(example.after.a0), wide a^((1)) = #matrix(example.after.a1), $
  and the loss goes from #fixed(example.before.E) to #fixed(example.after.E).
]

Take $alpha = #start.alpha$, the input $O^((0)) = #row(start.O0, digits: 1)$ with its bias unit
first, and the weights
$ a^((0)) = #matrix(start.a0, digits: 1), wide a^((1)) = #matrix(start.a1, digits: 1). $
Row 0 of each matrix holds the biases, and the columns of $a^((0))$ are $k = 1, 2, 3$. The hidden
layer computes $X^((1)) = #row(start.X1, digits: 2)$, and so $O^((1)) = #row(start.O1)$.

*Regression.* This network has only the first column of $a^((1))$, and its output is
$O_0^((2)) = #fixed(regression.before.O2.first())$. With the target
$y = #regression.before.y.first()$, the rules give, for one weight of each layer,
#updates(regression)
#outcome(regression)

*Classification.* With all three columns of $a^((1))$, the output layer computes
$ X^((2)) = #row(start.X2), wide O^((2)) = #row(start.O2). $
With the label $l = #row(start.l, digits: 0)$,
#updates(classification)
#outcome(classification)

#pagebreak(weak: true)
= The checks <checks>

The formulas on these pages are typeset from the same data that two separate checks read.

*The proof.* The equations of the network are differentiated symbolically. Each step is subtracted from the one
before it, for every value of its indices, and the difference must reduce to zero in exact
arithmetic. The labels are free variables in every step but those that cite $sum_m l_m = 1$.
Likewise each update rule must equal $w - alpha thin partial E \/ partial w$ for every weight,
biases included. A proof holds for all weights and inputs, at the layer sizes in @derivations.

*The comparison.* Each step and rule is also evaluated in float64 on #results.networks random
networks and inputs, and compared with JAX's derivative of the same forward pass.
An error is the worst over all of them, relative to the largest entry of the true derivative, and
may be at most #scientific(results.tolerance).

#figure(
  results-table(results.derivations, labels: 2),
  caption: [The steps and the update rules, proved and compared with `jax.grad`.],
) <derivations>

In matrix form the same rules extend to any depth, activation and loss, and `jaxmlp` can train with
them in place of automatic differentiation. @backprop compares that code with `jax.grad` in the same
way.

#figure(
  results-table(results.backprop),
  caption: [The error of matrix backpropagation by layer sizes and hidden activation, for the worst
    of #results.losses losses.],
) <backprop>

#if results.failures.len() == 0 [Every check passed.] else [
  *These checks failed:*
  #list(..results.failures.map(raw))
]
