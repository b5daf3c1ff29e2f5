"""`jaxmlp predict`."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.progress import announce, say

COLUMNS = re.compile(r"prediction|probability_.*|disagreement|low|high|unusual", re.DOTALL)


def predict(
    run: Annotated[Path, Argument(help="A run folder, or a model file.")],
    file: Annotated[Path, Argument(help="A table, an .npz, or IDX images.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet. By default standard output."),
    ] = None,
    coverage: Annotated[
        float | None,
        Option(metavar="0.9", help="For regression: add the ends of an interval, low and high."),
    ] = None,
    separator: Annotated[str | None, Option(metavar="';'", help="Of a text file.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of a text file.")] = "utf-8",
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="For numbers that read either way.")
    ] = None,
    dates: Annotated[
        str | None, Option(metavar="dmy|mdy", help="For dates that read either way.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace --out even if it does not hold predictions.")
    ] = False,
    verbatim: Annotated[
        bool, Option("--verbatim", help="Put no apostrophe before labels that look like formulas.")
    ] = False,
) -> None:
    """Predict each row of a file with a saved model.

    The output has a row for each row of FILE, in order: the prediction, each class's probability,
    and how far the model's networks disagree. If FILE has the target, the scores are printed too.
    """
    from jaxmlp.export import as_text, write_table
    from jaxmlp.metrics import METRICS
    from jaxmlp.models.ensemble import load

    run, file, out = user_path(run), user_path(file), out and user_path(out)
    model = load(run)
    if out is not None:
        _refuse_overwriting(out, run, file, force)
    table = model.predict_table(
        file,
        encoding,
        coverage=coverage,
        decimal=decimal,
        dates=dates,
        separator=separator,
        sheet=sheet,
    )
    for note in table.attrs.get("notes", ()):
        announce(note)
    if out is None:
        _print_table(as_text(table, verbatim=verbatim))
    else:
        write_table(table, out, verbatim)
        say(f"Wrote {len(table):,} prediction{'s' * (len(table) > 1)} to {out}")
    if scores := table.attrs.get("scores"):
        shown = ", ".join(f"{METRICS[m].label} {METRICS[m].show(s)}" for m, s in scores.items())
        rows = f"{table.attrs['scored_rows']:,} of {len(table):,}"
        tell = say if out else announce
        tell(f"On the rows that have {model.encoding.target!r} ({rows}): {shown}.")


def _print_table(csv: bytes) -> None:
    if sys.stdout.isatty():
        say(csv.decode().replace("\r\n", "\n").removesuffix("\n"))
    else:
        typer.echo(csv, nl=False)


def _refuse_overwriting(out: Path, run: Path, file: Path, force: bool) -> None:
    from jaxmlp.data.idx import is_idx
    from jaxmlp.models.storage import FILE_NAME
    from jaxmlp.selection.folder import IDENTITY, WRITTEN

    advice, place = "Nothing was written. Choose another --out.", Path(os.path.realpath(out))
    if place.exists() and not place.is_file():
        raise InputError(f"{out} is not an ordinary file. {advice}")
    inputs = [path for path in (run, run / FILE_NAME, file) if path.exists()]
    if place.exists() and (any(map(place.samefile, inputs)) or (file.is_dir() and is_idx(place))):
        raise InputError(f"{out} is an input of this command. {advice}")
    for part in (place, place.parent):
        if part.name.lower() in (IDENTITY, *WRITTEN) and (part.parent / IDENTITY).exists():
            raise InputError(f"{out} belongs to the run in {part.parent}. {advice}")
    if place.exists() and place.stat().st_size and not force and not _holds_predictions(out):
        raise InputError(
            f"{out} holds something other than predictions. Nothing was written. "
            "Choose another --out, or replace it with --force."
        )


def _holds_predictions(path: Path) -> bool:
    """Whether it has this command's columns, and none that somebody added."""
    from jaxmlp.export import column_names

    names = column_names(path)
    return {"prediction", "disagreement"} <= set(names) and all(map(COLUMNS.fullmatch, names))
