"""A table of results as a file: CSV, TSV, a workbook or Parquet."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

import pandas as pd

from jaxmlp.errors import InputError
from jaxmlp.files import user_path, write_atomically
from jaxmlp.formulas import protect

SHEET_ROWS = 1_048_575  # below the header
SHEET_COLUMNS = 16_384
SHEET_DIGITS = 15
CELL_CHARACTERS = 32_767
HEADER_BYTES = 2**24


def write_table(table: pd.DataFrame, path: Path, verbatim: bool = False) -> None:
    """Write a workbook, Parquet, TSV or otherwise CSV, as the name says; gzipped for .gz.

    The index is left out. Text stays text in a spreadsheet, unless `verbatim`: see `as_text`.
    """
    if _suffix(path) == ".xlsx":
        content = _as_workbook(table)
    elif _suffix(path) == ".parquet":
        content = table.astype(dict.fromkeys(_text_columns(table), str)).to_parquet(index=False)
    else:
        content = as_text(table, _separator(path), verbatim)
    write_atomically(path, gzip.compress(content, 6) if _is_gzipped(path) else content)


def as_text(table: pd.DataFrame, separator: str = ",", verbatim: bool = False) -> bytes:
    """UTF-8, with an apostrophe before any text that starts like a formula, unless `verbatim`."""
    texts = _texts(table)
    if not verbatim and any(protect(text) != text for text in texts):
        guarded = {name: table[name].map(_protected) for name in _text_columns(table)}
        table = table.assign(**guarded).rename(columns=_protected)
    # A carriage return in a cell is sure to be quoted only if lines end with one.
    ending = "\r\n" if any("\r" in text for text in texts) else "\n"
    return table.to_csv(sep=separator, index=False, lineterminator=ending).encode()


def column_names(path: Path) -> list[str]:
    """The header of a file that `write_table` may have written. Empty for any other file."""
    try:
        with (gzip.open if _is_gzipped(path) else open)(user_path(path), "rb") as file:
            return [str(name) for name in _read_header(file, path)]
    except (OSError, EOFError, ValueError, LookupError, zipfile.BadZipFile, zlib.error):
        return []


def _read_header(file: Any, path: Path) -> Any:
    if _suffix(path) == ".xlsx":
        from openpyxl import load_workbook

        first, *others = load_workbook(file, read_only=True).worksheets
        return () if others else next(first.iter_rows(max_row=1, values_only=True), ())
    if _suffix(path) == ".parquet":
        import pyarrow.parquet

        return pyarrow.parquet.read_schema(file).names
    return pd.read_csv(io.BytesIO(file.read(HEADER_BYTES)), sep=_separator(path), nrows=0).columns


def _as_workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    advice = "Write a .csv or .parquet."
    if len(table) > SHEET_ROWS or len(table.columns) > SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds at most {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns. {advice}"
        )
    for text in _texts(table):
        if ILLEGAL_CHARACTERS_RE.search(text):
            raise InputError(f"A sheet cannot hold text with control characters. {advice}")
        if len(text) > CELL_CHARACTERS:
            raise InputError(
                f"A sheet's cell holds at most {CELL_CHARACTERS:,} characters. {advice}"
            )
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


def _text_columns(table: pd.DataFrame) -> list[str]:
    return [name for name, kind in table.dtypes.items() if kind.kind == "O"]


def _texts(table: pd.DataFrame) -> set[str]:
    """Every distinct text in the header and the cells."""
    values = set(table.columns).union(*(table[name].unique() for name in _text_columns(table)))
    return {value for value in values if isinstance(value, str)}


def _protected(value: Any) -> Any:
    return protect(value) if isinstance(value, str) else value


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _separator(path: Path) -> str:
    return "\t" if _suffix(path) == ".tsv" else ","


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"
