"""A model's predictions for a file or a frame, as a table, and that table as a file."""

import gzip
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from jaxmlp.data import read_rows
from jaxmlp.data.sources import suffix
from jaxmlp.errors import InputError
from jaxmlp.files import write_atomically
from jaxmlp.metrics import METRICS

if TYPE_CHECKING:
    from jaxmlp.models.ensemble import Ensemble

SHEET_ROWS = 1_048_575  # below the header
SHEET_DIGITS = 15
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def tabulate(model: "Ensemble", source: Any, **spelling: Any) -> pd.DataFrame:
    """See `Ensemble.predict_table`."""
    x, labelled, notes = read_rows(source, model.encoding, **spelling)
    values, probabilities, disagreement = model.predict_all(x)
    columns = {"prediction": values}
    if probabilities is not None:
        names = (f"probability_{label}" for label in model.classes)
        columns |= dict(zip(names, probabilities.T, strict=True))
    index = source.index if isinstance(source, pd.DataFrame) and len(source) == len(x) else None
    table = pd.DataFrame(columns | {"disagreement": disagreement}, index)
    if notes:
        table.attrs["notes"] = list(notes)
    if labelled:
        rows, truth = labelled
        predicted = (values if probabilities is None else probabilities)[rows]
        table.attrs["scored_rows"] = len(rows)
        table.attrs["scores"] = {
            name: float(metric.score(predicted, truth.y))
            for name, metric in METRICS.items()
            if metric.task == truth.task
        }
    return table


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a workbook, Parquet, TSV or otherwise CSV, as the name says; gzipped for .gz."""
    if suffix(path) == ".xlsx":
        content = _as_workbook(table)
    elif suffix(path) == ".parquet":
        mixed = {name: str for name, kind in table.dtypes.items() if kind.kind == "O"}
        content = table.astype(mixed).to_parquet(index=False)
    else:
        content = as_text(table, "\t" if suffix(path) == ".tsv" else ",")
    write_atomically(path, gzip.compress(content) if path.suffix.lower() == ".gz" else content)


def as_text(table: pd.DataFrame, separator: str = ",") -> bytes:
    # A carriage return in a label is sure to be quoted only if lines end with one.
    ending = "\r\n" if any("\r" in name for name in table.columns) else "\n"
    return table.to_csv(sep=separator, index=False, lineterminator=ending).encode()


def like_formulas(labels: Iterable[Any]) -> list[str]:
    """The labels that a spreadsheet would compute if it met them in a text file."""
    texts = [text for text in labels if isinstance(text, str) and text.startswith(FORMULA_STARTS)]
    return [t for t in texts if len(t) > 1 and math.isnan(pd.to_numeric(t, errors="coerce"))]


def _as_workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table) > SHEET_ROWS:
        raise InputError(f"A sheet holds at most {SHEET_ROWS:,} rows. Write a .csv or .parquet.")
    if any(map(ILLEGAL_CHARACTERS_RE.search, table.columns)):
        raise InputError("A sheet cannot hold a label with control characters. Write a .csv.")
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("predictions")

    def cell(value: Any) -> Any:
        if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**SHEET_DIGITS):
            value = WriteOnlyCell(sheet, str(value))
            value.data_type = "s"  # text, even if it starts like a formula
        return value

    for row in (table.columns, *table.itertuples(index=False)):
        sheet.append([cell(value) for value in row])
    book.save(content)
    return content.getvalue()
