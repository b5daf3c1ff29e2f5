"""`jaxmlp report`."""

from pathlib import Path
from typing import Annotated

import typer

from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.progress import say

EVIDENCE = "evidence.json"  # what an experiment measured for the sections that it adds


def report(
    run: Annotated[Path, typer.Argument(help="A finished run's folder.", show_default=False)],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. By default the run's folder."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a report that this command did not write.")
    ] = False,
) -> None:
    """Write a run's report.pdf and figures/ again, without training."""
    from jaxmlp.report.document import write_report
    from jaxmlp.selection.results import REPORT, RESULTS, read_results

    run, folder = user_path(run), user_path(out or run)
    result = read_results(run)
    if not force and (folder / REPORT).exists():
        _refuse_replacing(folder / REPORT, run)
    try:
        pdf = write_report(result, folder)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        # Reading checks only the outer fields; the report is the first to look inside them.
        cause = f"it lacks the key {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{run / RESULTS} is damaged: {cause}.") from error
    if pdf:
        say(f"Wrote {pdf}")


def _refuse_replacing(pdf: Path, run: Path) -> None:
    advice = "Nothing was written. Choose a folder with --out, or replace it with --force."
    if not pdf.parent.samefile(run):
        raise InputError(f"{pdf} exists already. {advice}")
    if (run / EVIDENCE).exists():
        raise InputError(
            f"{pdf} has an experiment's own sections, which only that experiment can write again. "
            + advice
        )
