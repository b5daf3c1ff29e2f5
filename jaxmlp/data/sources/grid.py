"""The cells of a text file or a sheet, with nothing yet interpreted."""

from collections.abc import Iterable
from dataclasses import dataclass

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
        written, reached, chunks = [], [], []
        pending: list[str] = []
        filled = height = 0
        for row in rows:
            written.append(len(row))
            row = row if any(row) else []
            while row and not row[-1].strip():
                row.pop()
            reached.append(len(row))
            pending += row
            if row:
                filled, height = filled + 1, len(written)
            elif len(written) > limits.BLANK_ROWS + limits.SPARSE_RATIO * filled:
                limit = f"{limits.BLANK_ROWS:,}"
                raise InputError(f"{origin} has more blank rows than the limit, {limit}.")
            if len(pending) > _CHUNK:
                chunks.append(pa.array(pending, pa.large_string()))
                pending = []
        lengths, reaches = np.array(written[:height], int), np.array(reached[:height], int)
        if not height:
            return cls([], lengths)
        widest = int(reaches.max())
        place = f"Cell {widest:,} in row {reaches.argmax() + 1:,} of {origin}, or its last row,"
        limits.require_compact(height, widest, int(reaches.sum()), place)
        limits.require_within(widest, limits.COLUMNS, "columns", origin)
        width = max(widest, min(int(np.median(lengths)), widest + _MOST_PADDING))
        # Every cell end to end, and then one blank, which the padding points to.
        cells = pa.concat_arrays([*chunks, pa.array([*pending, ""], pa.large_string())])
        del chunks
        starts, blank = np.cumsum(reaches) - reaches, len(cells) - 1
        columns = (cells.take(np.where(i < reaches, starts + i, blank)) for i in range(width))
        return cls([pa.chunked_array([trimmed(c).cast(pa.string())]) for c in columns], lengths)

    def row(self, index: int) -> list[str]:
        return [column[int(index)].as_py() for column in self.columns]


def trimmed(cells: pa.Array) -> pa.Array:
    """Without spaces at their ends. Most columns have none, which their bytes show far sooner."""
    signed = np.frombuffer(cells.buffers()[2] or b"", np.int8)  # negative beyond ASCII
    return cells if signed.min(initial=127) > ord(" ") else pc.utf8_trim_whitespace(cells)
