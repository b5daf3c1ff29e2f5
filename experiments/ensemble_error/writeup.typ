#import "style.typ": *
#import "answers.typ": answers
#show: report.with(
  title: "When a majority vote helps",
  subtitle: [CSEP 546, Assignment 3, Problem 2. Made by `python -m experiments.ensemble_error`.],
)

#answers(data.voting)

#pagebreak(weak: true)
= Real ensembles

Each ensemble below is one network with a hidden layer of ReLUs, trained from #data.seeds on
#data.rows MNIST images, and scored on the standard test set. Its members differ in their first weights and in the order of their data.

#chart("voting")[
  Error against ensemble size. _Most members wrong_ is the event of 2.1, with ties
  counting half, averaged over every subset of $K$ members. _Plurality vote_ is the digit with most
  votes, over a sample of subsets; it can gain because wrong members can disagree. _If independent_ is
  the formula at the members' mean error, with ties settled by a coin.
]

#figure(results-table(data.ensembles), caption: [
  Whole ensembles. The correlation is Pearson's between two members' being wrong, averaged over pairs.
])

#data.verdict
