"""`jaxmlp predict`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jaxmlp.errors import InputError


def predict(
    run: Annotated[Path, Argument(help="A run folder, or a model file.")],
    file: Annotated[Path, Argument(help="A table, an .npz, or IDX images.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet. By default standard output."),
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of a text file.")] = "utf-8",
    decimal: Annotated[
        str | None, Option(metavar=".|,", help="For numbers that read either way.")
    ] = None,
    dates: Annotated[
        str | None, Option(metavar="dmy|mdy", help="For dates that read either way.")
    ] = None,
) -> None:
    """Predict each row of a file with a saved model.

    The output has a row for each row of FILE, in order: the prediction, each class's probability,
    and how far the model's networks disagree. If FILE has the target, the scores are printed too.
    """
    from jaxmlp.data.sources import suffix
    from jaxmlp.metrics import METRICS
    from jaxmlp.models.ensemble import load
    from jaxmlp.models.predictions import as_text, like_formulas, write_table

    model = load(run)
    if out is not None:
        _refuse_overwriting(out, run, file)
    table = model.predict_table(file, encoding, decimal=decimal, dates=dates)
    for note in table.attrs.get("notes", ()):
        typer.echo(note, err=True)
    if out is None:
        typer.echo(as_text(table), nl=False)
    else:
        write_table(table, out)
        typer.echo(f"Wrote {len(table):,} prediction{'s' * (len(table) > 1)} to {out}")
    if scores := table.attrs.get("scores"):
        shown = ", ".join(f"{METRICS[m].label} {METRICS[m].show(s)}" for m, s in scores.items())
        rows = f"{table.attrs['scored_rows']:,} of {len(table):,}"
        typer.echo(
            f"On the rows that have {model.encoding.target!r} ({rows}): {shown}.", err=not out
        )
    as_plain_text = out is None or suffix(out) not in (".xlsx", ".parquet")
    if as_plain_text and model.encoding.classes and (odd := like_formulas({*table["prediction"]})):
        typer.echo(
            f"The label {min(odd)!r} is written as it is, and a spreadsheet would take it for a "
            "formula. For a spreadsheet, write --out predictions.xlsx, where it stays text.",
            err=True,
        )


def _refuse_overwriting(out: Path, run: Path, file: Path) -> None:
    from jaxmlp.data.idx import is_idx
    from jaxmlp.models.storage import FILE_NAME
    from jaxmlp.selection.folder import IDENTITY, WRITTEN

    advice, place = "Nothing was written. Choose another --out.", out.resolve()
    if place.exists() and not place.is_file():
        raise InputError(f"{out} is not an ordinary file. {advice}")
    inputs = [path for path in (run, run / FILE_NAME, file.expanduser()) if path.exists()]
    if place.exists() and (any(map(place.samefile, inputs)) or (file.is_dir() and is_idx(place))):
        raise InputError(f"{out} is an input of this command. {advice}")
    for part in (place, place.parent):
        if part.name.lower() in (IDENTITY, *WRITTEN) and (part.parent / IDENTITY).exists():
            raise InputError(f"{out} belongs to the run in {part.parent}. {advice}")
