// How the parts of part1.typ are drawn.

#let ink = rgb("#1f4e79")
#let maths(source) = eval(source, mode: "math")
#let prose(source) = eval(source, mode: "markup")
#let results-so-far = counter("results")

#let page-style(body) = {
  set page(paper: "a4", margin: (x: 2.3cm, y: 2.3cm), numbering: "1")
  set text(font: "New Computer Modern", size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true)
  set heading(numbering: "1.1")
  set math.mat(delim: "[", align: right, column-gap: 0.9em)
  set math.lr(size: 100% - 0.15em)
  show heading: set text(fill: ink)
  show heading: set block(above: 1.5em, below: 0.9em)
  show figure: set block(spacing: 1.6em)
  show figure.caption: set text(size: 9.5pt)
  show ref: it => if it.element != none and it.element.func() == metadata {
    link(it.target, numbering("(1)", ..results-so-far.at(it.element.location())))
  } else { it }
  body
}

// A chain of equalities, each with its reason. The result takes the equation number.
#let chain(data) = block(breakable: false, width: 100%, above: 1.3em, below: 1.5em, {
  par(prose(data.lead))
  results-so-far.step()
  [#metadata(none)#label(data.name)]
  set par(justify: false, spacing: 0.95em)
  set text(top-edge: "bounds", bottom-edge: "bounds")
  let start = $display(#maths(data.start))$
  for (i, step) in data.steps.enumerate() {
    let last = i == data.steps.len() - 1
    par({
      h(1.5em)
      if i == 0 { start } else { context h(measure(start).width) }
      $display(thick = #maths(step.formula))$
      h(1fr)
      text(size: 9pt, fill: luma(70), prose(step.reason))
      context {
        let number = if last { results-so-far.display("(1)") }
        h(1.1cm - measure(number).width)
        number
        box()
      }
    })
  }
})

#let rule-box(rules) = block(
  width: 100%, inset: 0.9em, fill: ink.lighten(93%), stroke: (left: 2pt + ink), breakable: false,
  { set par(leading: 0.9em); math.equation(block: true, maths(rules.join(" \\ "))) },
)

// The 2-3-n network. Bias units are grey, and one weight of each layer is picked out.
#let diagram(outputs, softmax: false) = box(width: 7.6cm, height: 5.7cm, {
  let radius = 0.43cm
  let column(x, count) = range(count).map(i => (x, 2.55cm + (i - (count - 1) / 2) * 1.3cm))
  let layers = (column(0.6cm, 3), column(3.2cm, 4), column(5.8cm, outputs))
  let centred((x, y), body) = place(
    dx: x - 1.5cm, dy: y - 0.5cm, box(width: 3cm, height: 1cm, align(center + horizon, body)),
  )
  for (from, to) in ((layers.at(0), layers.at(1).slice(1)), (layers.at(1), layers.at(2))) {
    for start in from { for end in to {
      place(line(start: start, end: end, stroke: 0.45pt + luma(140)))
    } }
  }
  let picked = (
    (layers.at(0).last(), layers.at(1).last(), $a_(2 3)^((0))$, -0.25cm),
    (layers.at(1).last(), layers.at(2).last(), $a_(3 #(outputs - 1))^((1))$, 0.3cm),
  )
  for (start, end, name, shift) in picked {
    place(line(start: start, end: end, stroke: 1.3pt + ink))
    let middle = start.zip(end).map(((a, b)) => (a + b) / 2)
    centred((middle.at(0) + shift, middle.at(1) + 0.38cm), text(fill: ink, size: 9.5pt, name))
  }
  if softmax {
    place(dx: 5.15cm, dy: 0.6cm, rect(
      width: 1.3cm, height: 3.9cm, radius: 0.3cm, stroke: (dash: "dashed", thickness: 0.5pt),
    ))
  }
  for (layer, units) in layers.enumerate() {
    for (i, (x, y)) in units.enumerate() {
      let bias = layer < 2 and i == 0
      let fill = if bias { luma(228) } else { white }
      place(dx: x - radius, dy: y - radius, circle(radius: radius, fill: fill, stroke: 0.7pt))
      centred((x, y), text(size: 9pt, if bias { $1$ } else { $O_#i^((#layer))$ }))
    }
    let names = ([input], [sigmoid], if softmax [softmax] else [linear])
    centred((units.first().at(0), 5.35cm), text(size: 9pt, names.at(layer)))
  }
})

// A number with a fixed count of decimals.
#let fixed(x, digits: 4) = {
  let (whole, ..rest) = str(calc.round(calc.abs(x), digits: digits)).split(".")
  let decimals = (rest.at(0, default: "") + "0" * digits).slice(0, digits)
  (if x < 0 { "−" } else { "" }) + whole + (if digits > 0 { "." + decimals } else { "" })
}
#let row(xs, digits: 4) = $(#xs.map(x => $#fixed(x, digits: digits)$).join($,thick$))$
#let matrix(rows, digits: 4) = math.mat(..rows.map(r => r.map(x => $#fixed(x, digits: digits)$)))

// 1.2e-15 as a power of ten; any other text as it is.
#let scientific(cell) = {
  let parts = cell.match(regex("^([0-9.]+)e([-+])0*([0-9]+)$"))
  if parts == none { return cell }
  let (mantissa, sign, power) = parts.captures
  let scale = $10^(#if sign == "-" { $-$ } #power)$
  if float(mantissa) == 0 { $0$ } else if mantissa == "1" { scale } else { $#mantissa times #scale$ }
}

#let results-table(rows, labels: 1) = table(
  columns: rows.first().len(),
  align: (x, _) => bottom + if x < labels { left } else { right },
  stroke: none,
  inset: (x: 0.7em, y: 0.38em),
  table.hline(stroke: 0.8pt),
  ..rows.first().map(name => strong(name.replace("_", " "))),
  table.hline(stroke: 0.4pt),
  ..rows.slice(1).flatten().map(scientific),
  table.hline(stroke: 0.8pt),
)
