"""The cells of a text file or a sheet, with nothing yet interpreted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data import limits
from jaxmlp.errors import InputError

HEAD = 200  # rows that the separator and the header are judged by
_CHUNK = 500_000  # cells held as Python strings at a time
_MOST_PADDING = 1_000  # empty last columns that are kept


@dataclass
class Grid:
    columns: list[pa.ChunkedArray]  # trimmed text, "" where blank
    lengths: np.ndarray  # how many cells each row was written with
    form: str = ""  # for the user
    decimal: str | None = None  # where the format fixes it

    @classmethod
    def from_rows(cls, rows: Iterable[list[str]], origin: str) -> "Grid":
        """The rows, padded with blanks. Blanks that end a row or the file take no room."""
        written: list[int] = []
        chunks = list(_chunks(rows, written, origin))
        reaches = np.concatenate([reach for _, reach in chunks])
        lengths = np.array(written[: len(reaches)], int)
        widest = int(reaches.max(initial=0))
        if not widest:
            return cls([], lengths)
        place = f"Cell {widest:,} in row {reaches.argmax() + 1:,} of {origin}, or its last row,"
        limits.require_compact(len(reaches), widest, int(reaches.sum()), place)
        limits.require_within(widest, limits.COLUMNS, "columns", origin)
        width = max(widest, min(int(np.median(lengths)), widest + _MOST_PADDING))
        columns: list[list[pa.Array]] = [[] for _ in range(width)]
        places = np.arange(width)[:, None]
        while chunks:
            cells, reach = chunks.pop(0)
            by_column = np.where(places < reach, np.cumsum(reach) - reach + places, len(cells) - 1)
            block = cells.take(by_column.ravel())
            for index, column in enumerate(columns):
                column.append(block.slice(index * len(reach), len(reach)))
        return cls([pa.chunked_array(column) for column in columns], lengths)

    def row(self, index: int) -> list[str]:
        return [column[int(index)].as_py() for column in self.columns]


def _chunks(
    rows: Iterable[list[str]], lengths: list[int], origin: str
) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Some rows' cells end to end, then one blank; and how far each row's filled cells reach."""

    def joined(chunk: list[list[str]]) -> tuple[pa.Array, np.ndarray]:
        cells = pa.array([*chain.from_iterable(chunk), ""], pa.string())
        return pc.utf8_trim_whitespace(cells), np.array([len(row) for row in chunk], int)

    chunk: list[list[str]] = []
    size = blanks = filled = 0
    for row in rows:
        lengths.append(len(row))
        if not any(row):
            blanks += 1
            if len(lengths) > limits.BLANK_ROWS + limits.SPARSE_RATIO * filled:
                raise InputError(
                    f"{origin} has more blank rows than the limit, {limits.BLANK_ROWS:,}."
                )
            continue
        while row and not row[-1].strip():
            row.pop()
        chunk += [[]] * blanks + [row]
        blanks, filled = 0, filled + 1
        size += len(row) + 1
        if size > _CHUNK and len(chunk) >= 50:
            yield joined(chunk)
            chunk, size = [], 0
    yield joined(chunk)
