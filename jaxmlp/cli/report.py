"""`jaxmlp report`."""

from pathlib import Path
from typing import Annotated

import typer

from jaxmlp.errors import InputError


def report(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.", show_default=False)],
) -> None:
    """Write a run's report.pdf and figures/ again, without training."""
    from jaxmlp.selection.result import RESULTS, read_results

    result = read_results(run)
    try:
        pdf = result.write_report()
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Reading checks only the outer fields; the report is the first to look inside them.
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{run / RESULTS} is damaged: {cause}.") from error
    if pdf:
        typer.echo(f"Wrote {pdf}")
