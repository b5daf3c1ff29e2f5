#import "style.typ": *
#import "answers.typ": answers
#show: report.with(
  title: "Backpropagation on PCA-50 MNIST, and majority votes",
  subtitle: [CSEP 546, Assignment 3. Made by `python -m experiments.pca_backprop`.],
)
#let rounded(number) = str(calc.round(number, digits: 2))

#takeaway[
  #data.headline Each final network was trained from #data.seeds on #data.rows.train images, and
  tested on #data.rows.test others.
]

= 1.1 Design choices

*Data.* Raw pixels are projected on the top 50 eigenvectors of the training set's $X^top X$, and pass
through #box[`idx2-double`] files. The components are then centred and divided by one common number, which
makes their mean variance 1 and keeps their proportions. Training rows alone set both.

*Backpropagation.* With hidden sums $z = W x + b$, hidden outputs $h = f(z)$, output sums
$s = V h + c$, outputs $o = g(s)$ and a one-hot target $t$, the loss is $E = 1/2 sum_k (t_k - o_k)^2$,
averaged over rows. The gradient is written by hand, with no automatic differentiation:

$
  delta = (o - t) dot.o g'(s), quad gamma = (V^top delta) dot.o f'(z), quad
  (partial E)/(partial V) = delta h^top, quad (partial E)/(partial c) = delta, quad
  (partial E)/(partial W) = gamma x^top, quad (partial E)/(partial b) = gamma.
$

The predicted digit is the one with the largest sum $s_k$: the largest output, with ties between
ReLU outputs at zero settled by their sums.

*Initialisation.* Weights are uniform around zero. For a unit with $n$ inputs their deviation is
$#rounded(data.start.hidden_gain) \/ sqrt(n)$ in the hidden layer, where biases are zero, and
$#rounded(data.start.output_gain) \/ sqrt(n)$ in the output layer. Output biases are
#rounded(data.start.output_bias.sigmoid) for sigmoids and #rounded(data.start.output_bias.relu) for
ReLUs, so that every output starts near its class's share. From 0.5, the first steps can drive an
output so far into the flat tail that squared loss never brings its class back.

*Optimisation.* Those gradients drive #data.optimizers, on mini-batches that are reshuffled every
epoch. The learning rate rises linearly over the first #data.warm_up steps (one epoch, if that is
shorter), holds at the value below, and falls linearly to zero over the last #data.decaying of the
epochs. Against overfitting, each batch gets fresh, nearly Gaussian input noise of the deviation
below, and the weights, but not the biases, decay. There is no early stopping.

*Selection.* The training set is split 5:1 at random within each class, into #data.split.train and
#data.split.validation images. On that split a short list of #data.candidates ran from
#data.choosing_seeds each, and the lowest mean validation error won. #data.choices

The candidates for sigmoid widths 500 and 1000 had been narrowed by a wider search, over SGD with
momentum and AdamW, rates, weight decay and noise. That search used only the 5:1 validation split,
and this command does not repeat it. The other widths and the ReLU network had no such search. The
test set chooses nothing.

#figure(results-table(data.settings, labels: 2), caption: [The chosen settings.])

= 1.2 Squared loss

#chart("squared_loss")[
  Squared loss on the whole training and test sets, before the first step and after every half epoch,
  on a log scale. Lines are means of #data.seeds, shaded from the lowest seed to the highest.
  Losses are measured without input noise. The learning rate decays over the last #data.decaying.
]

= 1.3 0/1 loss

#chart("zero_one_loss")[
  The same for the 0/1 loss. Each panel starts when both means are below 7%, or after two thirds of
  the epochs if that comes first.
]

= 1.4 Final losses

#figure(results-table(data.finals), caption: [
  After the last epoch: the mean of #data.seeds#if data.has_intervals [ ± the half-width of its 95%
  Student $t$ interval, which covers the seeds' luck and not the test set's].
])

#data.remarks

= 1.5 ReLU against the sigmoid

#let found = data.comparison
*How they compare.* #found.accuracy #found.pace #found.differences

*Why.* Backpropagation multiplies the error signal by each unit's slope. A sigmoid's is at most ¼ and
fades on both sides; a ReLU's is 1 wherever the unit is active, and 0 elsewhere. #found.slopes
At the output, a sigmoid has almost no gradient when it is confidently wrong, while a ReLU meets the
target 0 with any negative sum. The price is that a ReLU which is off gets no gradient at all.

Slopes govern how fast a network learns more than what it can learn: with enough units, either kind
can fit the data, and Adam's rescaling of each weight's step makes up for much of a small slope.
#found.limit

#pagebreak(weak: true)
#answers(data.voting)
