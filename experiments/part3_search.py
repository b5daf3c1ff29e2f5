"""Part 3: a grid search on MNIST, its final test, and answers to the assignment's questions."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import jaxmlp
from experiments.command import SEEDS, Out, Rows, Seeds, launch
from experiments.part3.charts import charts
from experiments.part3.evidence import Evidence, gather
from experiments.part3.findings import findings
from jaxmlp.data import folds
from jaxmlp.files import write_json
from jaxmlp.metrics import METRICS
from jaxmlp.report.document import TEMPLATE, report_parts
from jaxmlp.report.style import save_figures, typeset
from jaxmlp.report.words import span
from jaxmlp.selection.folder import digest

Grid = Annotated[
    str | None, typer.Option(metavar="FILE.toml|thorough", help="Axes in place of the default.")
]


def main(out: Out = None, seeds: Seeds = SEEDS, rows: Rows = 60_000, grid: Grid = None) -> None:
    """Search depth, width, activation, rate and epochs; test the winner; write the report."""
    options = ["--seeds", str(seeds), "--rows", str(rows), *(["--grid", grid] if grid else [])]
    command = shlex.join(["python", "-m", "experiments.part3_search", *options])
    folder = out or Path("runs", f"part3_search-{digest(options)[:8]}")
    mnist = jaxmlp.read()
    if rows < len(mnist.train):
        notes = (*mnist.notes, f"Only the first {rows:,} training images are used.")
        mnist = replace(mnist, train=mnist.train.take(slice(rows)), notes=notes)

    result = jaxmlp.run(mnist, grid, out=folder, seeds=seeds, report=False, command=command)
    print(result, *_textbook_interval(result), sep="\n\n")
    if result.test is None:
        raise jaxmlp.DivergedError("The search left no model to report on.")

    train, validation = map(mnist.train.take, folds(mnist.train, seed=0)[0])  # the search's split
    evidence = gather(train, validation, seeds)
    write_json(folder / "evidence.json", evidence.record())
    write_report(replace(result, run=result.run | {"command": command}), evidence, folder)
    print(f"The results are in {folder}")


def write_report(result: jaxmlp.SearchResult, evidence: Evidence, folder: Path) -> None:
    """The search's own report, with the questions added."""
    content, files = report_parts(result, folder)
    files |= save_figures(charts(evidence), folder) | {TEMPLATE.name: TEMPLATE.read_bytes()}
    content["summary"] += _textbook_interval(result)
    content["findings"] = findings(result, evidence)
    typeset(Path(__file__).with_name("part3") / "report.typ", content, folder / "report.pdf", files)


def _textbook_interval(result: jaxmlp.SearchResult) -> list[str]:
    if not (result.test and result.test.interval_normal):
        return []
    interval = span(result.test.interval_normal, METRICS[result.metric])
    return [f"The assignment's interval for the test accuracy, μ ± 1.96 σ/√N, is {interval}."]


if __name__ == "__main__":
    launch(main)
