// The answers to 2.1 and 2.2, which two write-ups share.
#import "style.typ": ink, results-table

#let answers(data) = [
  = 2.1 The error of a majority vote

  If each of $K$ members is wrong with probability $epsilon$, independently of the others, the number
  that are wrong is binomial. The vote fails when that number exceeds $K \/ 2$:

  $
    E(K, epsilon) = sum_(j = floor(K \/ 2) + 1)^K binom(K, j) epsilon^j (1 - epsilon)^(K - j)
    + tau binom(K, K \/ 2) epsilon^(K \/ 2) (1 - epsilon)^(K \/ 2).
  $

  The last term is the tie, which only an even $K$ has. It counts as right ($tau = 0$), is settled by
  a coin ($tau = 1 \/ 2$), or counts as wrong ($tau = 1$).

  #figure(results-table(data.table, labels: 2), caption: [
    The vote's error. Each row was also simulated #data.trials times under all three rules; the
    largest gap from the formula is #data.gap standard errors. The last column is explained in 2.2.
  ])

  = 2.2 Without independence

  #let example = data.example
  Yes, the vote can be worse than $epsilon$. Let the members spend their mistakes together, as a bare
  majority of $m = floor(K \/ 2) + 1$, and all be right otherwise. Below, each of #example.k members
  is wrong on #example.mistakes of #example.inputs equally likely inputs, so
  $epsilon = #example.epsilon$. The vote is wrong on #example.lost of them, an error of
  #example.error, where independent members would give #example.independent.

  #figure(
    results-table(
      example.table,
      align: (x, _) => if x == 0 { left } else { center },
      fill: (x, y) => if example.table.at(y).at(x) == "×" { ink.lighten(75%) },
    ),
    caption: [An ensemble that is worse than each of its members. A cross is a mistake.],
  )

  For any $0 < epsilon <= 1 \/ 2$ this gives $K epsilon \/ m$, the last column of 2.1's table. That
  exceeds $epsilon$ for every $K >= 3$ and nears $2 epsilon$ for large $K$. If ties count as
  right, it is also the worst case: on average $K epsilon$ members are wrong, so by Markov's
  inequality, however they depend on one another, $m$ or more are wrong with probability at most
  $K epsilon \/ m$.
]
