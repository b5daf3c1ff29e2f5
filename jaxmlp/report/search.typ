// The report of a search. Another template may import `search-report` and add sections to it.
#import "style.typ": *

#let facts(rows) = grid(
  columns: (3.2cm, 1fr), row-gutter: 0.7em,
  ..rows.map(((name, value)) => (strong(name), value)).flatten(),
)
#let whole(body) = block(breakable: false, width: 100%, above: 1.6em, body)

#let answer() = {
  takeaway(data.summary.map(par).join())
  if "ranking" in data.charts {
    chart("ranking")[
      Mean validation #data.metric, best first#if data.seeds > 1 [, with its 95% interval over #if data.portfolio [its networks] else [seeds]].
      Rows are labelled by: #data.axes.join(" · ").
      #if data.deep != none [Widths such as #data.deep give one number for each hidden layer.]
    ]
  }
}

#let method() = [
  = Data
  #facts(data.data)
  #list(..data.notes)

  = Procedure
  #enum(..data.procedure)
  #if data.blend == () or not data.portfolio { facts(data.grid) }
  #if data.blend != () {
    let rows = (("Rank", "Weight", "In the blend"), ..data.blend)
    block(above: 1.6em, results-table(rows, labels: 3, size: 8.5pt, align: top + left, inset: 0.5em))
  }
]

#let effects() = if "effects" in data.charts [
  = What each axis changes
  #chart("effects")[
    The finished configurations at each value of each axis. A median sums up all the other
    settings, so the winner need not have the best value.
    #if data.raced [The race removed the weakest, so a poor value can look better here than it is.]
  ]
  #whole(results-table((("Axis", "Best value", "Median", "Worst value", "Median"), ..data.effects)))
]

#let curves() = [
  = Learning curves
  #chart("curves")[
    #if "ranking" in data.charts [The winner during the search] else [A configuration that diverged]
    (#data.curves), measured on samples of up to 1,000 training and 2,000 validation
    rows#if data.folds > 1 and not data.portfolio [ and averaged over the folds].
    #let each = if data.portfolio [network] else [seed]
    #if data.seeds > 1 [A line is the mean over #(each)s; its band runs from the lowest to the highest.]
    #if data.stops_early [A #each drops out of the curves when it stops early.]
    #if data.task == "regression" [Errors are in standardised units of the target.]
    Validation loss that rises while training loss falls is overfitting.
  ]
]

#let test() = if data.test != none [
  = On the test rows
  #whole(results-table(data.test.scores, size: 9pt))
  #if data.test.intervals != () { whole(results-table(data.test.intervals, size: 9pt)) }
  #if "probabilities" in data.charts {
    chart("probabilities")[
      ROC and precision-recall curves
      #if data.test.positive != none [for the class #data.test.positive.] else if data.test.all_classes [
        for each class against the rest.
      ] else [for the classes that are recalled worst, each against the rest.]
      A dot marks the model's own decisions, and dashes a guess. On the right, probabilities can be
      trusted where they lie on the diagonal; the bars are 95% intervals.
    ]
  }
  #if "confusion" in data.charts {
    chart("confusion")[The confusion matrix. Darker cells hold a larger share of their true class.]
  }
  #if "predictions" in data.charts {
    chart("predictions")[
      The saved model's predictions and residuals, for up to 2,000 test rows. A perfect model would
      lie on the dashes.
    ]
  }
  #if data.mistakes != () {
    let rows = (("True class", "Mistaken for", "Test rows"), ..data.mistakes)
    figure(results-table(rows, labels: 2), kind: table, caption: [The commonest mistakes.])
  }
  #if "importance" in data.charts {
    chart("importance")[
      What the model relies on most, of #data.importance.columns, with 95% intervals over
      #data.importance.rows. Columns that carry the same information share their importance, and
      none of it shows a cause.
    ]
  }
]

#let ranking() = {
  let rows = data.ranking
  let wide = data.axes.len() > 5
  set page(flipped: true) if wide
  show: block.with(breakable: rows.len() > if wide { 20 } else { 40 }, width: 100%, above: 1.6em)
  [
    = Every configuration
    #block(sticky: true)[
      Mean validation #data.metric.
      #if data.intervals [
        The 95% interval is Student's t over the #if data.portfolio [networks] else [seeds]. The textbook ±1.96 σ/√N beside it is too
        narrow when the seeds are few.
      ]
      `grid.csv` has every setting and every score.
    ]
  ]
  results-table(
    rows, labels: 0, size: if data.axes.len() > 10 { 7.5pt } else { 8.5pt },
    fill: (_, y) => if rows.at(y).last() in ("best", "tied") { ink.lighten(90%) },
  )
}

#let record() = whole[
  = To repeat this run
  #show regex("--[a-z-]{1,20}"): box // an option is not split across lines
  #if data.command == none [
    It was started from Python: call jaxmlp again with the same data, the grid above and these settings.
  ] else { block(fill: luma(245), inset: 0.7em, width: 100%, raw(data.command)) }
  #facts(data.record)
]

#let search-report(title, sections) = {
  show: report.with(title: title, subtitle: data.subtitle)
  // A very long name may break anywhere, and so stays on the page.
  show regex("\S{25,}"): word => word.text.clusters().map(box).join()
  answer() + test() + method() + effects() + curves() + sections + record() + ranking()
}

#search-report("MLP search: " + data.name, none)
