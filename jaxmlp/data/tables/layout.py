"""Finding the table among titles, blank rows, units, totals and footnotes."""

import re
import statistics
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from jaxmlp.data.notes import count
from jaxmlp.data.tables.cells import HEAD, Grid
from jaxmlp.data.tables.spelling import NOT_A_NUMBER, fold, is_value
from jaxmlp.errors import InputError

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|(?P<ordinary>sum|mean|average):?", re.IGNORECASE)
_LONGEST_PREAMBLE = 40


@dataclass(frozen=True)
class Hints:
    """What is known about a table before it is opened."""

    header: bool | None = None
    names: Collection[str] = ()  # some of its columns
    missing: Collection[str] = ()
    decimal: str | None = None
    familiar: bool = False  # whether `names` are all the columns of a table like it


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
    head = _Head(grid, rows[:HEAD], hints)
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
    return Layout(header, body, notes)


class _Head:
    """The first rows that are not blank, and which columns hold numbers or dates there."""

    def __init__(self, grid: Grid, rows: np.ndarray, hints: Hints) -> None:
        columns = [column[: rows[-1] + 1].take(rows).to_pylist() for column in grid.columns]
        self.cells = [list(row) for row in zip(*columns, strict=True)]
        self.rows, self.hints = rows, hints
        self.blanks = {*NOT_A_NUMBER, *hints.missing}
        self.filled = [sum(map(bool, row)) for row in self.cells]
        self.typical = statistics.median_high(self.filled[len(rows) // 2 :])
        self.valued = []
        for index, column in enumerate(columns):
            lower = [cell for cell in column[len(rows) // 2 :] if cell not in self.blanks][-25:]
            if sum(map(is_value, lower)) > len(lower) / 2:
                self.valued.append(index)

    def find_start(self) -> tuple[int, bool]:
        """The table's first row, and whether it is a header."""
        places = range(min(len(self.cells), _LONGEST_PREAMBLE))
        if self.hints.header is not False:
            known = {fold(name) for name in self.hints.names}
            matches = [len(known & set(map(fold, self.cells[place]))) for place in places]
            for place in sorted(places, key=lambda p: (-matches[p], -len(set(self.cells[p])))):
                most = self.hints.familiar and matches[place] > len(set(self.cells[place])) / 2
                if (most or self._names_values(place)) and self._tops(place, most):
                    return place, True
        start = next(p for p in range(len(self.cells)) if self._could_start(p))
        if self.hints.header is not None:
            return start, self.hints.header
        return start, self._is_header(start)

    def holds_units(self, place: int) -> bool:
        words, values = self._tally(place)
        units = any(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in self.cells[place])
        dashes = set(self.cells[place]) - {""} <= {"-", "--", "---"}
        return not values and (dashes or words >= (1 if units else 2))

    def _tally(self, place: int) -> tuple[int, int]:
        """How many words, and how many values, a row has where values belong."""
        cells = [self.cells[place][index] for index in self.valued]
        values = sum(is_value(cell) for cell in cells)
        return sum(not is_value(cell) and cell not in self.blanks for cell in cells), values

    def _names_values(self, place: int) -> bool:
        words, values = self._tally(place)
        return words > values and self.filled[place] > min(self.typical / 2, self.typical - 1)

    def _tops(self, place: int, certain: bool) -> bool:
        """Whether what lies above a row can be a preamble rather than rows of data."""
        if certain or place == 0:
            return True
        data = [p for p in range(place) if self._tally(p)[1] >= max(1, len(self.valued))]
        apart = self.rows[place] - self.rows[place - 1] > 1
        fullest = max((self.filled[p] for p in data), default=0)
        return fullest < self.filled[place] + apart and len(data) <= 10

    def _could_start(self, place: int) -> bool:
        """A sparse row is a title, unless it has a value and nothing else out of place."""
        words, values = self._tally(place)
        return self.filled[place] > self.typical / 2 or (values > 0 and not words)

    def _is_header(self, place: int) -> bool:
        """Judge a first row that is not plainly words above numbers."""
        row, below = self.cells[place], self.cells[place + 1 :]
        known = {fold(name) for name in self.hints.names if not is_value(name)}
        if known & set(map(fold, row)):
            return True
        if not below:
            return not self.hints.familiar and not self.valued
        texts = [i for i, cell in enumerate(row) if cell and i not in self.valued]
        novel = [i for i in texts if all(other[i] != row[i] for other in below)]
        if not self.valued:
            return not self.hints.familiar and len(novel) > len(texts) / 2
        if self._counts_up(row) and not any(map(self._counts_up, below)):
            return True
        # Numbered columns (years, wavelengths) beside a name that none of its labels repeat.
        words, _ = self._tally(place)
        labels = [i for i in novel if len({other[i] for other in below}) <= len(below) / 20]
        labels = [i for i in labels if row[i] not in self.blanks]
        return (words > 0 or bool(labels)) and self._ascends(row)

    def _numbers(self, row: list[str]) -> list[float]:
        return [float(row[i]) for i in self.valued if re.fullmatch(r"[0-9]+(\.[0-9]+)?", row[i])]

    def _counts_up(self, row: list[str]) -> bool:
        """0, 1, 2, ... as pandas names columns, or a run of years."""
        numbers = self._numbers(row)
        steps = {b - a for a, b in pairwise(numbers)}
        enough = 3 if numbers and (numbers[0] == 0 or numbers[0] > 1800) else 6
        return len(numbers) >= max(enough, len(self.valued) - 1) and steps == {1}

    def _ascends(self, row: list[str]) -> bool:
        numbers = self._numbers(row)
        words, values = self._tally(self.cells.index(row))
        signs = {np.sign(b - a) for a, b in pairwise(numbers)}
        ordered = len(numbers) == values and len(signs) <= 1 and 0 not in signs
        return ordered or words > 1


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
