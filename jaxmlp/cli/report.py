"""`jaxmlp report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.", show_default=False)],
) -> None:
    """Write a run's report.pdf and figures/ again, without training."""
    from jaxmlp.selection.result import read_results

    if pdf := read_results(run).write_report():
        typer.echo(f"Wrote {pdf}")
