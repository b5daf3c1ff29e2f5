"""Telling a header from the titles above it and the data below."""

import re
import statistics
from itertools import pairwise

import numpy as np

from jaxmlp.data.options import Options
from jaxmlp.data.sources.cells import NOT_A_NUMBER, fold, is_value
from jaxmlp.data.sources.grid import Grid

_LONGEST_PREAMBLE = 40
_JUDGED = 150  # columns at each end of a wide table


class Head:
    """The first rows that are not blank, and which columns hold numbers or dates there."""

    def __init__(self, grid: Grid, rows: np.ndarray, options: Options) -> None:
        width = len(grid.columns)
        self.judged = [i for i in range(width) if i < _JUDGED or i >= width - _JUDGED]
        columns = [grid.columns[i][: rows[-1] + 1].take(rows).to_pylist() for i in self.judged]
        self.cells = [list(row) for row in zip(*columns, strict=True)]
        self.rows, self.options = rows, options
        self.blanks = {*NOT_A_NUMBER, *options.missing}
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
        if self.options.header is not False:
            known = {fold(name) for name in self.options.names}
            matches = [len(known & set(map(fold, self.cells[place]))) for place in places]
            distinct = [len(set(self.cells[place]) - {""}) for place in places]
            for place in sorted(places, key=lambda p: (-matches[p], -distinct[p], -self._apart(p))):
                most = bool(self.options.familiar) and matches[place] > distinct[place] / 2
                if (most or self._names_values(place)) and self._tops(place, most):
                    return place, True
        start = next(p for p in range(len(self.cells)) if self._could_start(p))
        if self.options.header is not None:
            return start, self.options.header
        return start, self._is_header(start)

    def holds_units(self, place: int) -> bool:
        words, values = self._tally(place)
        units = any(re.fullmatch(r"[(\[].*[)\]]|[$€£¥%]", cell) for cell in self.cells[place])
        ruled = set(self.cells[place]) - {""} <= {"-", "--", "---"} and not self.options.keep_blanks
        return not values and (ruled or words >= (1 if units else 2))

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
        fullest = max((self.filled[p] for p in data), default=0)
        return fullest < self.filled[place] + self._apart(place) and len(data) <= 10

    def _apart(self, place: int) -> bool:
        """Whether a blank row parts this one from the one before."""
        return bool(place and self.rows[place] - self.rows[place - 1] > 1)

    def _could_start(self, place: int) -> bool:
        """A sparse row is a title, unless what it has belongs in its columns."""
        words, values = self._tally(place)
        row, below = self.cells[place], self.cells[place + 1 :]
        recurs = any(cell and cell == other[i] for i, cell in enumerate(row) for other in below)
        return self.filled[place] > self.typical / 2 or (not words and (values > 0 or recurs))

    def _is_header(self, place: int) -> bool:
        """Judge a first row that is not plainly words above numbers."""
        row, below = self.cells[place], self.cells[place + 1 :]
        known = {fold(name) for name in self.options.names if not is_value(name)}
        if known & set(map(fold, row)):
            return True
        if not below:
            return not self.options.familiar and not self.valued
        texts = [i for i, cell in enumerate(row) if cell and i not in self.valued]
        novel = [i for i in texts if all(other[i] != row[i] for other in below)]
        if not self.valued:
            return not self.options.familiar and len(novel) > len(texts) / 2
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
