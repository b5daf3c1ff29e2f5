"""Deciding what a column holds, and parsing it."""

import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data.schema import Conventions, Kind
from jaxmlp.data.tables import spelling
from jaxmlp.data.tables.cells import as_text
from jaxmlp.data.tables.dates import DATE_NAME, parse_clock, parse_dates, parse_serials
from jaxmlp.data.tables.native import factorise, native_kind, native_values, text_of
from jaxmlp.data.tables.spelling import MISSING, NOT_A_NUMBER, parse_numbers, sample, without
from jaxmlp.data.tables.table import Table
from jaxmlp.errors import InputError

_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_STRAY_SHARE = 0.05


class Parser:
    """Parses a table's columns.

    An ambiguous number or date is settled by its own column, then by what the user has `stated`,
    then by the table's other columns, then by the `usual` conventions: those of training.
    """

    def __init__(self, table: Table, usual: Conventions, stated: Conventions | None = None) -> None:
        self.table, self.conventions, self._stated = table, usual, stated or Conventions()
        self.strays: dict[str, tuple[int, str]] = {}  # column: how many, and the first
        self._samples = {
            name: self._sample(column)
            for name, column in table.columns.items()
            if column.type == pa.string()
        }
        self._marks = {name: spelling.decimal_evidence(s) for name, s in self._samples.items()}
        proofs = [proven for name, (proven, _) in self._marks.items() if self._numeric(name)]
        proven = {mark for mark in proofs if mark}
        self._torn = len(proven) > 1
        decimal = None if self._torn else min(proven, default=usual.decimal)
        self.conventions = replace(usual, decimal=self._stated.decimal or decimal)

    def kind(self, name: str) -> Kind:
        """What a column holds. A few stray words do not change that."""
        column = self.table.columns[name]
        if name not in self._samples:
            kind = native_kind(column.type)
            dated = kind == "number" and _are_dates(name, sample(column).cast(pa.string()))
            return "date" if dated else kind
        cells = self._samples[name]
        if not len(cells):
            return "number"
        if {cell.lower() for cell in pc.unique(cells).to_pylist()} <= _TRUTH.keys():
            return "boolean"
        if self._numeric(name):
            return (
                "date" if _are_dates(name, cells) else "category" if _are_codes(cells) else "number"
            )
        dates = max((~np.isnan(s) for s in parse_dates(cells).values()), key=np.sum)
        times = ~np.isnan(parse_clock(cells))
        if _mostly(max(dates, times, key=np.sum)):
            return "date" if dates.sum() >= times.sum() else "time"
        if unit := spelling.common_unit(cells):
            self.conventions = replace(
                self.conventions, units=self.conventions.units | {name: unit}
            )
            return "number"
        return "category"

    def parse(self, name: str, kind: Kind) -> Any:
        """A column in the type that stands for `kind`. What does not fit goes to `strays`."""
        column = self.table.columns[name]
        if kind == "category":
            return self._categories(column)
        native = native_kind(column.type)
        if native == kind or (native, kind) == ("boolean", "number"):
            values = native_values(column)
        else:
            cells = without(text_of(column), NOT_A_NUMBER + self.conventions.missing)
            values = self._from_text(name, cells, kind)
            stray = np.isnan(values) & cells.is_valid().to_numpy(zero_copy_only=False)
            if stray.any():
                first = int(stray.argmax())
                where = f"{cells[first].as_py()!r:.60} in row {self.table.rows[first]}"
                self.strays[name] = int(stray.sum()), where
        if kind in ("date", "time"):
            unit = "datetime64[ms]" if kind == "date" else "timedelta64[ms]"
            return np.round(values * 1000).astype(unit)
        values = np.where(self._are_markers(values, column.type), np.nan, values + 0.0)
        if np.isinf(values).any():
            raise InputError(
                f"Column {name!r} of {self.table.origin} is infinite in row "
                f"{self.table.rows[np.isinf(values).argmax()]}. Correct it, or pass --missing inf."
            )
        return values

    def _sample(self, column: Any) -> Any:
        markers = NOT_A_NUMBER + self.conventions.missing
        cells = without(sample(column), markers).drop_null()
        return cells if len(cells) >= 100 else sample(without(column, markers))

    def _numeric(self, name: str) -> bool:
        cells = self._samples[name]
        numbers = parse_numbers(cells, self._marks[name][0] or ".")
        fits = ~np.isnan(numbers)
        if _mostly(fits):
            return True
        # Measurements among many "unknown"s are still measurements.
        words = pc.count_distinct(cells.filter(pa.array(~fits))).as_py()
        return len(np.unique(numbers[fits])) > max(10, 3 * words)

    def _from_text(self, name: str, cells: Any, kind: Kind) -> np.ndarray:
        if kind == "number":
            evidence = self._marks.get(name, (".", None))
            if unit := self.conventions.units.get(name):
                cells = pc.replace_substring_regex(cells, rf" ?\Q{unit.strip()}\E$", "")
                evidence = spelling.decimal_evidence(sample(cells))
            return parse_numbers(cells, self._decimal_mark(name, *evidence))
        if kind == "date":
            seconds = self._dates(name, cells)
            return np.where(np.isnan(seconds), parse_serials(cells), seconds)
        if kind == "time":
            return parse_clock(cells)
        truth = _TRUTH | {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
        places = pc.index_in(pc.utf8_lower(cells), pa.array(list(truth))).fill_null(-1)
        return np.array([*truth.values(), np.nan])[places.to_numpy()]

    def _decimal_mark(self, name: str, proven: str | None, doubtful: str | None) -> str:
        if doubtful and self.table.decimal and self.table.decimal in doubtful:
            return self.table.decimal
        mark = proven or self.conventions.decimal
        if mark is None and doubtful and ("," in doubtful or self._torn):
            raise InputError(
                f"In column {name!r} of {self.table.origin}, the mark in {doubtful!r} may be for "
                "decimals or thousands. Name the decimal mark: --decimal ',' or --decimal '.'"
            )
        return mark or "."

    def _dates(self, name: str, cells: Any) -> np.ndarray:
        readings = parse_dates(cells)
        if np.array_equal(readings["dmy"], readings["mdy"], equal_nan=True):
            return readings["dmy"]
        order = _proven_order(readings) or self._stated.dates
        if order is None:
            others = {_proven_order(parse_dates(s)) for s in self._samples.values()} - {None}
            order = others.pop() if len(others) == 1 else self.conventions.dates
        if order is None:
            row = int(np.nanargmax(np.abs(readings["dmy"] - readings["mdy"]) > 0))
            raise InputError(
                f"In column {name!r} of {self.table.origin}, {cells[row].as_py()!r} (row "
                f"{self.table.rows[row]}) may have its day or its month first. "
                "Say which with --dates dmy or --dates mdy."
            )
        self.conventions = replace(self.conventions, dates=order)
        return readings[order]

    def _categories(self, column: Any) -> pd.Categorical:
        codes, distinct = factorise(column)
        texts = [" ".join(unicodedata.normalize("NFKC", as_text(v)).split()) for v in distinct]
        markers = {*MISSING, *self.conventions.missing}
        levels = sorted(set(texts) - markers)
        places = {text: place for place, text in enumerate(levels)}
        codes = np.array([*(places.get(text, -1) for text in texts), -1])[codes]
        return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))

    def _are_markers(self, values: np.ndarray, stored: Any) -> np.ndarray:
        """Compared as numbers, so that -200 also stands for -200.0 and -200,0."""
        markers = parse_numbers(pa.array(self.conventions.missing, pa.string()), ".")
        markers = np.append(markers, -markers[np.isinf(markers)])
        return np.isin(values, markers.astype(np.float32) if stored == pa.float32() else markers)


def _mostly(fits: np.ndarray) -> bool:
    return bool((~fits).sum() <= max(1, _STRAY_SHARE * len(fits)) and 2 * fits.sum() > len(fits))


def _all_match(cells: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())


def _are_dates(name: str, numbers: Any) -> bool:
    """Numbers such as 20240131, or a spreadsheet's day numbers in a column named as a date."""
    if _all_match(numbers, r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"):
        return True
    return bool(DATE_NAME.search(name)) and _mostly(~np.isnan(parse_serials(numbers)))


def _are_codes(cells: Any) -> bool:
    """Postcodes and the like: four or more digits, padded with zeros to one length."""
    digits = len(cells[0].as_py())
    padded = pc.any(pc.starts_with(cells, "0")).as_py()
    return digits >= 4 and padded and _all_match(cells, rf"^\d{{{min(digits, 99)}}}$")


def _proven_order(readings: dict[str, np.ndarray]) -> str | None:
    failures = {order: np.isnan(seconds).sum() for order, seconds in readings.items()}
    return None if failures["dmy"] == failures["mdy"] else min(failures, key=failures.__getitem__)
