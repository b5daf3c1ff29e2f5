// The look that all reports share. Start a template with:
//   #import "style.typ": *
//   #show: report.with(title: "...", subtitle: "...")

#let ink = rgb("#1f4e79")
#let data = json(bytes(sys.inputs.content))

#let report(title: "", subtitle: none, body) = {
  set document(title: title)
  set page(paper: "a4", margin: 2cm, numbering: "1")
  set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb")
  show heading: set text(fill: ink)
  show heading: set block(above: 1.3em, below: 0.75em)
  show figure: set block(spacing: 1.2em)
  show figure.caption: it => align(left, text(size: 9.5pt, it))
  block(below: 0.9em, text(size: 19pt, fill: ink, weight: "bold", title))
  if subtitle != none { block(below: 1.3em, text(fill: luma(80), subtitle)) }
  body
}

// What the reader should take away.
#let takeaway(body) = block(
  width: 100%, inset: 0.9em, fill: ink.lighten(93%), stroke: (left: 2pt + ink), body,
)

// A figure from `save_figures`, by its name, at the size it was drawn.
#let chart(name, caption) = figure(image(name + ".svg"), caption: caption)

// Rows of text under a header that repeats on each page. The first `labels` columns align left.
#let results-table(rows, labels: 1, size: 9.5pt, ..options) = align(center, text(size: size, table(
  columns: rows.first().len(),
  align: (x, _) => bottom + if x < labels { left } else { right },
  stroke: none,
  inset: (x: 0.55em, y: 0.33em),
  ..options,
  table.header(table.hline(stroke: 0.8pt), ..rows.first().map(strong), table.hline(stroke: 0.4pt)),
  ..rows.slice(1).flatten(),
  table.hline(stroke: 0.8pt),
)))
