"""Finding the table among titles, blank rows, units, totals and footnotes."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from jaxmlp.data.notes import count
from jaxmlp.data.tables.cells import HEAD, Grid
from jaxmlp.data.tables.head import Head, Hints
from jaxmlp.data.tables.spelling import NOT_A_NUMBER, is_value
from jaxmlp.errors import InputError

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(?P<ordinary>sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: list[str] | None
    rows: np.ndarray  # indices into the grid
    notes: list[str]


def find_layout(grid: Grid, hints: Hints, origin: str) -> Layout:
    _blank_padding(grid)
    filled = np.zeros(len(grid.lengths), np.int32)
    for column in grid.columns:
        filled += pc.not_equal(column, "").to_numpy()
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError(f"{origin} is empty.")
    head = Head(grid, rows[:HEAD], hints)
    start, named = head.find_start()
    header = head.cells[start] if named else None
    notes = [f"Skipped {count(start, 'row')} above the table."] if start else []
    first = start + named
    if named and first + 1 < len(head.cells) and head.holds_units(first):
        notes.append(f"Skipped row {rows[first] + 1}, which has words where numbers belong.")
        first += 1
    body = rows[first:]
    while len(body) > 1 and _is_footer(grid, body, head.valued):
        notes.append(f"Skipped row {body[-1] + 1}, a total or a note below the table.")
        body = body[:-1]
    if header is not None:
        repeats = _equal_rows(grid, body, header)
        if len(repeats):
            notes.append(f"Skipped {count(len(repeats), 'repeat')} of the header.")
            body = np.setdiff1d(body, repeats)
    if not len(body):
        raise InputError(f"{origin} has a header but no rows.")
    notes += _check_lengths(grid, body, rows[start] if named else None, origin)
    if hints.keep_blanks:
        # An empty line is only spacing, unless the table has one column.
        blank = np.flatnonzero((filled == 0) & ((grid.lengths > 1) | (len(grid.columns) == 1)))
        above = rows[first - 1] if first else -1
        body = np.union1d(body, blank[(above < blank) & (blank < body[-1])])
    return Layout(header, body, notes)


def _blank_padding(grid: Grid) -> None:
    """Empty the columns that hold only the separators of an earlier export."""
    for index, column in enumerate(grid.columns):
        if not any(cell.strip(",;") for cell in column[:HEAD].to_pylist()):
            blanked = pc.utf8_trim(column, ",;")
            if pc.all(pc.equal(blanked, "")).as_py():
                grid.columns[index] = blanked


def _is_footer(grid: Grid, body: np.ndarray, valued: list[int]) -> bool:
    row = [column[int(body[-1])].as_py() for column in grid.columns]
    index, word = next((index, cell) for index, cell in enumerate(row) if cell)
    summary = _SUMMARY.fullmatch(word)
    if summary and (index in valued or not summary["ordinary"]):  # "Average" may be a category
        return pc.sum(pc.equal(grid.columns[index], word)).as_py() == 1
    apart = body[-1] - body[-2] > 1 or grid.lengths[body[-1]] == 1 or index in valued
    lone = len(row) > 1 and sum(map(bool, row)) == 1
    return bool(lone and apart and not is_value(word) and word not in NOT_A_NUMBER)


def _equal_rows(grid: Grid, rows: np.ndarray, cells: list[str]) -> np.ndarray:
    for column, cell in zip(grid.columns, cells, strict=True):
        if len(rows):
            rows = rows[pc.equal(column, cell).to_numpy()[rows]]
    return rows


def _check_lengths(grid: Grid, body: np.ndarray, header: int | None, origin: str) -> list[str]:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    lengths = grid.lengths[body]
    usual = int(np.bincount(lengths).argmax())
    expected = usual if header is None else int(grid.lengths[header])
    if header is not None and usual < expected and not grid.columns[usual][int(header)].as_py():
        expected = usual

    def fault(row: int, cause: str) -> InputError:
        return InputError(
            f"Row {row + 1} of {origin} has {count(grid.lengths[row], 'cell')} "
            f"where {expected} are expected. {cause}"
        )

    for column in grid.columns[expected:]:
        extra = body[pc.not_equal(column, "").to_numpy()[body]]
        if len(extra):
            raise fault(extra[0], "Name every column, and quote values that hold the separator.")
    top = int(body[0] if header is None else header)
    needed = max(i for i, column in enumerate(grid.columns) if column[top].as_py()) + 1
    short = body[lengths < min(expected, needed if header is not None else expected)]
    if 0 < len(short) < 3:  # many short rows are a habit of leaving out the last blanks
        raise fault(short[0], "The file is truncated, or the row has lost a separator.")
    return [f"{len(short):,} rows end early; their last cells count as blank."] * bool(len(short))
