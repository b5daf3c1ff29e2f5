"""Finding the table among titles, blank rows, units, totals and footnotes."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from jaxmlp.data.notes import count
from jaxmlp.data.options import Options
from jaxmlp.data.sources.cells import NOT_A_NUMBER, is_value
from jaxmlp.data.sources.grid import HEAD, Grid
from jaxmlp.data.sources.header import Head
from jaxmlp.data.sources.table import Table
from jaxmlp.errors import InputError

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(?P<ordinary>sum|mean|average):?", re.IGNORECASE)


def find_table(grid: Grid, options: Options, origin: str) -> Table:
    _blank_padding(grid)
    filled = np.zeros(len(grid.lengths), np.int32)
    for column in grid.columns:
        filled += _filled(column)
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError(f"{origin} is empty.")
    head = Head(grid, rows[:HEAD], options)
    start, named = head.find_start()
    notes = [f"Skipped {count(start, 'row')} above the table."] if start else []
    first = start + named
    if named and first + 1 < len(head.cells) and head.holds_units(first):
        notes.append(f"Skipped row {rows[first] + 1}, which has words where numbers belong.")
        first += 1
    body = rows[first:]
    while len(body) > 1 and _is_footer(grid, body, [head.judged[i] for i in head.valued]):
        notes.append(f"Skipped row {body[-1] + 1}, a total or a note below the table.")
        body = body[:-1]
    header = grid.row(rows[start]) if named else None
    if header and len(repeats := _equal_rows(grid, body, header)):
        notes.append(f"Skipped {count(len(repeats), 'repeat')} of the header.")
        body = np.setdiff1d(body, repeats)
    if not len(body):
        raise InputError(f"{origin} has a header but no rows.")
    if header and _has_row_names(grid, body, rows[start]):
        notes.append("Skipped the first cell of each row: the header leaves it out, as a row name.")
        grid.columns, header = grid.columns[1:], header[:-1]
        grid.lengths[body] -= 1
    notes += _check_lengths(grid, body, header, grid.lengths[rows[start]], origin)
    if options.keep_blanks:
        # An empty line is only spacing, unless the table has one column.
        blank = np.flatnonzero((filled == 0) & ((grid.lengths > 1) | (len(grid.columns) == 1)))
        above = rows[first - 1] if first else -1
        body = np.union1d(body, blank[(above < blank) & (blank < body[-1])])
    return _cut_out(grid, body, header, bool(options.familiar), origin, notes)


def _cut_out(
    grid: Grid,
    rows: np.ndarray,
    header: list[str] | None,
    familiar: bool,
    origin: str,
    notes: list[str],
) -> Table:
    columns, unbroken = grid.columns, rows[-1] - rows[0] + 1 == len(rows)
    for index, column in enumerate(columns):
        columns[index] = column[rows[0] : rows[-1] + 1] if unbroken else column.take(rows)
    names = header or [""] * len(columns)
    used = [index for index, column in enumerate(columns) if names[index] or _filled(column).any()]
    if header is None:
        used = list(range(0 if familiar else used[0], used[-1] + 1))
    while header and not names[used[-1]] and _filled(columns[used[-1]]).mean() < 0.1:
        notes.append(f"Skipped column {used.pop() + 1}, which has no name and holds only remarks.")
    return Table.of(
        [names[index] for index in used],
        [columns[index] for index in used],
        rows + 1,
        origin,
        named=header is not None,
        typed=False,
        form=grid.form if header else f"{grid.form}, no header",
        decimal=grid.decimal,
        blanks=len(columns) - 1 - used[-1],
        notes=notes,
    )


def _filled(column: Any) -> np.ndarray:
    return pc.binary_length(column).to_numpy() > 0


def _blank_padding(grid: Grid) -> None:
    """Empty the columns that hold only the separators of an earlier export."""
    for index, column in enumerate(grid.columns):
        if not any(cell.as_py().strip(",;") for cell in column[:HEAD]):
            blanked = pc.utf8_trim(column, ",;")
            if pc.all(pc.equal(blanked, "")).as_py():
                grid.columns[index] = blanked


def _is_footer(grid: Grid, body: np.ndarray, valued: list[int]) -> bool:
    row = grid.row(body[-1])
    index, word = next((index, cell) for index, cell in enumerate(row) if cell)
    if word.split()[0] == "#" and index in valued:
        return True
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


def _has_row_names(grid: Grid, body: np.ndarray, header: int) -> bool:
    """R writes a name before each row, and nothing above those names."""
    width = grid.lengths[header] + 1
    if width != len(grid.columns) or (grid.lengths[body] != width).any():
        return False
    distinct = pc.count_distinct(grid.columns[0].take(body)).as_py() == len(body)
    fractions = pc.any(
        pc.match_substring_regex(grid.columns[0].take(body), r"^-?\d*\.\d+$")
    ).as_py()
    return bool(distinct and not fractions and _filled(grid.columns[-1])[body].any())


def _check_lengths(
    grid: Grid, body: np.ndarray, header: list[str] | None, top_length: int, origin: str
) -> list[str]:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    lengths = grid.lengths[body]
    expected = needed = usual = int(np.bincount(lengths).argmax())
    if header is not None:
        needed = max(index for index, name in enumerate(header) if name) + 1
        expected = usual if needed <= usual < top_length else top_length

    def fault(row: int, cause: str) -> InputError:
        return InputError(
            f"Row {row + 1} of {origin} has {count(grid.lengths[row], 'cell')} "
            f"where {expected} are expected. {cause}"
        )

    for column in grid.columns[expected:]:
        if len(extra := body[_filled(column)[body]]):
            raise fault(extra[0], "Name every column, and quote values that hold the separator.")
    short = body[lengths < needed]
    if len(short) == len(body) > 2:
        raise fault(short[0], "Every row is shorter than the header, so a name may be too many.")
    if 0 < len(short) < 3:  # many short rows are a habit of leaving out the last blanks
        raise fault(short[0], "The file is truncated, or the row has lost a separator.")
    return [f"{len(short):,} rows end early; their last cells count as blank."] * bool(len(short))
