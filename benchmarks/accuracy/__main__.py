"""Set jaxmlp beside its peers on every .csv or .csv.gz table in FOLDER.

A table's target is its last column. Its first 80% of rows are the data and the rest the test, so
shuffle it first. An index.csv with the columns name and task says which tables are "regression".

Results are added to DIR/results.json as they finish, and only what it lacks is run.
"""

import json
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.accuracy.methods import METHODS, measure
from benchmarks.accuracy.summary import Results, compare, draw, markdown
from benchmarks.accuracy.tasks import find_tables, read_task
from jaxmlp.cli import run_app
from jaxmlp.errors import unknown
from jaxmlp.files import write_atomically, write_json
from jaxmlp.progress import progress_bar, say

USUAL_METHODS = [method for method in METHODS if method != "TabM"]  # it takes minutes a table


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    methods: Annotated[
        str, typer.Option(metavar="A,B", help="TabM runs only if it is named.")
    ] = ",".join(USUAL_METHODS),
    tables: Annotated[str, typer.Option(metavar="A,B", help="By default all.")] = "",
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("runs/accuracy"),
    replace: Annotated[bool, typer.Option("--replace", help="Run saved ones again.")] = False,
    timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A longer run counts as a failure.")
    ] = None,
) -> None:
    paths, saved = find_tables(folder), out / "results.json"
    results: Results = json.loads(saved.read_text()) if saved.exists() else {}
    asked = product(_chosen("table", tables, list(paths)), _chosen("method", methods, METHODS))
    wanted = [(t, m) for t, m in asked if replace or "loss" not in results.get(m, {}).get(t, {})]
    with progress_bar("Measuring", len(wanted), shown=bool(wanted)) as advance:
        for table, method in wanted:
            task = read_task(table, paths[table])
            results.setdefault(method, {})[table] = measure(method, task, timeout)
            write_json(saved, results)
            advance(1)
    say(text := markdown(results))
    write_atomically(out / "tables.md", f"{text}\n".encode())
    if len(compare(results)):
        draw(results, out / "chart.png")


def _chosen(kind: str, text: str, known: list[str]) -> list[str]:
    names = text.split(",") if text else known
    if absent := [name for name in names if name not in known]:
        raise unknown(kind, absent[0], known)
    return names


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command(help=__doc__)(main)
    run_app(app)
