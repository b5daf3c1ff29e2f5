"""A text file or a spreadsheet as a grid of text, with nothing yet interpreted."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from jaxmlp.data.sources import read_bytes
from jaxmlp.errors import InputError

HEAD = 200  # rows that the separator and the header are judged by
# In order of preference: a comma may be a decimal mark, and a space part of a value.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_CHUNK = 2_000
_POINTED = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_DECIMAL = re.compile(r"\s*[-+]?\d[\d.]*,\d+[^,;|\t]*$")


@dataclass
class Grid:
    columns: list[pa.ChunkedArray]  # trimmed text, "" where blank
    lengths: np.ndarray  # how many cells each row was written with
    form: str  # for the user
    decimal: str | None = None  # where the format fixes it


def read_text(path: Path, encoding: str, decimal: str | None = None) -> Grid:
    content = read_bytes(path)
    try:
        encoding = codecs.lookup(encoding).name
        separator = _separator(list(itertools.islice(_lines(content, encoding), HEAD)), decimal)
        rows = _split_quickly(content, encoding, separator) or _split(content, encoding, separator)
    except LookupError as error:
        raise InputError(f"Unknown text encoding {encoding!r}. Try cp1252 or utf-16.") from error
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text. If it is a table, name its encoding with --encoding, "
            "such as cp1252 or utf-16."
        ) from error
    except csv.Error as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    del content
    columns, lengths = rows
    for index, column in enumerate(columns):
        columns[index] = pc.utf8_trim_whitespace(column)
    return Grid(columns, lengths, f"separated by {_SEPARATORS[separator]}")


def read_sheet(path: Path) -> Grid:
    """A workbook's first sheet, passing over any that are tiny beside the largest."""
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    except calamine.CalamineError as error:
        raise InputError(f"{path} is truncated, damaged or not a workbook: {error}.") from error
    largest = max(sheet.height * sheet.width for sheet in sheets)
    if not largest:
        raise InputError(f"{path} is empty.")
    sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 10)
    cells = sheet.to_python(skip_empty_area=False)
    rows = ([as_text(cell) for cell in row] for row in cells)
    # A stored number has a decimal point; 3.750 typed as text may not.
    typed = any(isinstance(c, str) and _POINTED.fullmatch(c) for row in cells for c in row)
    others = f" of {len(sheets)}" if len(sheets) > 1 else ""
    return Grid(*_transpose(rows), f"sheet {sheet.name!r}{others}", None if typed else ".")


def as_text(value: Any) -> str:
    """A value as a text file would hold it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value).strip()


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    return io.TextIOWrapper(io.BytesIO(content), codec, newline="")


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(lines: list[str], decimal: str | None) -> str:
    """The one that splits most lines into the same number of cells."""
    if decimal == "," and all(_DECIMAL.match(s) or not set(s) & set(",;|\t") for s in lines):
        return ";"  # a single column of numbers

    def agreement(separator: str) -> float:
        try:
            lengths = [len(row) for row in _records(lines, separator) if any(row)]
        except csv.Error:
            return 0
        counts = Counter(length for length in lengths if length > 1)
        if not counts:
            return 0
        # Splitting every line counts for most, so that ragged rows do not hide a separator.
        return (2 * counts.total() + max(counts.values())) / (3 * len(lengths))

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if scores.pop(" ") > 0.95 and max(scores.values()) < 0.5:
        return " "
    best = max(scores.values())
    if not best:
        return ","

    def leftovers(separator: str) -> int:
        """Separators left inside cells, per line, other than the commas of numbers and prose."""
        cells = (cell for row in _records(lines, separator) for cell in row)
        found = sum(len(re.findall(r"[\t;|]|,(?! )", c)) for c in cells if not _DECIMAL.match(c))
        return round(found / len(lines))

    rivals = [separator for separator, score in scores.items() if score >= 0.9 * best]
    return min(rivals, key=lambda separator: (leftovers(separator), scores[separator] < 1))


def _split(content: bytes, encoding: str, separator: str) -> tuple[list[Any], np.ndarray]:
    """Split any file. Loose quoting passes, unless a quote may have swallowed the next row."""
    reader = _records(_lines(content, encoding), separator, strict=True)
    try:
        return _transpose(reader)
    except csv.Error as error:
        fault = f"a quote before the end of line {reader.line_num} is not closed ({error})"
    reader = _records(itertools.chain(_lines(content, encoding), ["\n"]), separator)
    columns, lengths = _transpose(reader)
    if reader.line_num != len(lengths):
        raise csv.Error(fault)
    return columns, lengths


def _split_quickly(
    content: bytes, encoding: str, separator: str
) -> tuple[list[Any], np.ndarray] | None:
    """Split a long file with Arrow if, below its head, each line is one row of the same length."""
    head = list(itertools.islice(_lines(content, encoding), HEAD + 1))
    rows = list(_records(head, separator))
    if len(rows) <= HEAD or separator == " " or _pads_quotes(content, separator):
        return None
    columns, lengths = _transpose(rows[:HEAD])
    names = [str(index) for index in range(len(rows[HEAD]))]
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=HEAD, encoding=encoding, block_size=1 << 23
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    tail = content[-HEAD:]
    lines = content.count(b"\n", 0, len(content) - len(tail) + len(tail.rstrip(b"\r\n"))) + 1
    if HEAD + len(body) != lines or len(names) != len(columns):
        return None
    joined = [pa.chunked_array(a.chunks + b.chunks) for a, b in zip(columns, body, strict=True)]
    return joined, np.concatenate([lengths, np.full(len(body), len(names))])


def _pads_quotes(content: bytes, separator: str) -> bool:
    """Arrow does not take a quote for one if spaces come before it."""
    padded = re.escape(separator).encode() + b' +"'
    return b'"' in content and b' "' in content and bool(re.search(padded, content))


def _transpose(rows: Iterable[list[str]]) -> tuple[list[Any], np.ndarray]:
    """Columns from rows, padded with blanks, and the rows' lengths."""
    rows = iter(rows)
    chunks = []
    while chunk := list(itertools.islice(rows, _CHUNK)):
        chunks.append(pa.array(chunk, pa.list_(pa.string())))
    lengths = np.concatenate([pc.list_value_length(chunk) for chunk in chunks] or [[0]])
    width = int(lengths.max())
    columns: list[list[Any]] = [[] for _ in range(width)]
    for cells in chunks:
        offsets = cells.offsets.to_numpy()
        for index, column in enumerate(columns):
            places = offsets[:-1] + index
            column.append(cells.values.take(pa.array(places, mask=places >= offsets[1:])))
    return [pa.chunked_array(column).fill_null("") for column in columns], lengths
