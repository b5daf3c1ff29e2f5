// The search's report, with the assignment's questions. What depends on a run is in `found`.
#import "style.typ": *
#import "search.typ": search-report

#let found = data.findings
#let evidence(rows, caption, labels: 1) = figure(
  results-table(rows, labels: labels), kind: table, caption: caption,
)
#let best(axis) = {
  let (searched, swept) = found.best.at(axis)
  list([*In the search:* #searched.], [*In the wider sweep of @sweep:* #swept.])
}

#search-report("Part 3: a grid search on MNIST")[
  = The questions

  The course's own split, whose validation and test sets were altered, is not available. Here the
  validation rows are held out of MNIST's training images, and the test set is the standard one.
  A network takes 784 pixels, divided by 255, and has 10 softmax outputs under cross-entropy. Pixels
  that are the same in every training image can teach it nothing, so they get no weights.

  The evidence below comes from small runs of its own, none of which saw a test row. Unless a
  caption says otherwise, a run trains on #found.rows of the training images at a constant rate
  (#found.base) and is scored on all the validation rows, with as many seeds as the search.
  _Clearly_ means that the 95% interval of the seed-by-seed difference leaves out zero.
  #if data.seeds == 1 [One seed gives no such interval.]

  == 1. What was done against overfitting?

  Settings were chosen on rows that no network trained on, by a mean over seeds, and the test rows
  were used once. A network too large or too long trained for the data loses that comparison.
  #if found.guards.used != "" [The winner also trains with #found.guards.used.]

  To see what such measures are worth, @guards provokes overfitting and tries them one at a time,
  each beside the run with none. #found.guards.text

  #evidence(found.guards.table)[
    Validation accuracy after up to #found.long epochs on only #found.few images.
  ] <guards>

  == 2. How can one tell that overfitting has begun?

  Follow the loss on training rows and on held-out rows together. A gap between them is normal. The
  sign is a held-out loss that turns upward while the training loss keeps falling: the network is
  then learning what is peculiar to its rows. Loss tends to show this before accuracy does, because
  wrong answers grow confident before they grow more common.

  On #found.few images with no countermeasure (@overfitting), #found.signs.provoked. For the search's
  winner, #found.signs.winner.

  #chart("overfitting")[
    The runs of @guards that go the whole length, on samples of up to 1,000 training and 2,000
    validation rows. Bands run from the lowest seed to the highest.
  ] <overfitting>

  == 3. What is gained and lost with a small learning rate?

  Short steps stay where the gradient is still a good guide, so the loss falls smoothly, training
  seldom diverges, and the weights can settle into a narrow minimum. The cost is time: a fixed budget
  may end with the network undertrained, and flat stretches take long to cross. #found.rates.small

  == 4. What is gained and lost with a large one?

  Long steps make quick early progress and cross flat stretches, and their noise can carry the
  weights out of a poor basin. But they overshoot: the loss hovers above its minimum or grows, seeds
  disagree, and units can be thrown to where they saturate or never fire again. #found.rates.large
  A schedule that starts large and decays takes the good of both.

  #chart("rates")[
    Loss by learning rate with relu, on the same samples and with the same bands. A rate that diverged has no line.
  ] <rates>
  #evidence(found.rates.table)[Validation accuracy by rate and activation, with 95% intervals.] <sweep>

  == 5. Is stochastic gradient descent a good idea on a very large data set?

  Yes, in mini-batches. The cost and memory of a step do not grow with the data, whereas full-batch
  descent reads every row to move once. Taken one row at a time it has problems of its own. The
  gradient is so noisy that the rate must be small or decay, or the weights never settle. The steps
  must follow one another, and each is too small to keep vector hardware busy. And the rows must be
  shuffled, which is hard once they no longer fit in memory. #found.batches.text

  #evidence(found.batches.table)[
    One epoch of plain SGD, each batch size at the best of the rates #found.batches.rates. Seconds are
    for all seeds together, with setting up but without compiling.
  ]

  == 6. Can the search over epochs be removed?

  Yes, by early stopping (`--patience`): set a generous limit, watch the loss on a slice held out of
  the training rows, stop once it has not improved for some epochs, and keep the best weights.
  #found.epochs.text

  The other way is to keep the axis and make it cheap, as the search here does. A short budget shares its first steps with the
  longer ones, and branches off only where its rate begins to decay.

  #evidence(found.epochs.table)[
    Fixed budgets, and early stopping with a patience of #found.patience and a limit of #found.long epochs.
  ]

  == 7. Is one learning rate best in every configuration?

  There is no reason that it must be: the right step depends on the size of the gradients, which
  depth, width and activation all change, and on how many steps there are.
  #best("learning_rate")
  #found.edge

  == 8. Is one activation best in every configuration?

  Again nothing guarantees it. Sigmoid and tanh flatten out and pass back little gradient there;
  relu does not, but a unit that never fires stops learning. Which matters more depends on the rest.
  #best("activation")

  == 9. Why divide the pixels by 255?

  The usual first weights and learning rates are made for inputs of about unit size. Pixels up to 255
  make the first layer's sums 255 times as large, so sigmoid and tanh units start saturated, a relu
  network starts confidently wrong, and a step in those weights changes the output far too much.
  Dividing by a constant loses no information. #found.scaling.text

  #evidence(found.scaling.table, labels: 2)[
    Scaled and raw pixels, the raw ones also at lower rates. An even guess among ten
    digits has a loss of ln~10~=~2.3.
  ]
]
