"""`jaxmlp compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jaxmlp.errors import InputError


def compare(
    run: Annotated[Path, Argument(help="A finished run's folder.")],
    others: Annotated[
        list[Path], Argument(help="Run folders, or files of predictions for RUN's test rows.")
    ],
    metric: Annotated[str | None, Option(metavar="NAME", help="By default RUN's.")] = None,
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print a Markdown table.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print a LaTeX table.")] = False,
) -> None:
    """Test whether a run's model beats others on the same test rows.

    The test is paired by row, counts the luck of the rows and of the seeds, and corrects for the
    number of comparisons. RUN/test_predictions.csv lists the rows, and shows a file's columns.
    """
    if json + markdown + latex > 1:
        raise InputError("Choose one of --json, --markdown and --latex.")

    from jaxmlp import comparison
    from jaxmlp.progress import say

    found = comparison.compare(run, *others, metric=metric)
    if json:
        say(found.to_json())
    else:
        say(found.to_markdown() if markdown else found.to_latex() if latex else repr(found))
