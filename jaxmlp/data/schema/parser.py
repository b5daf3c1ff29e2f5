"""Deciding what a column holds, and parsing it."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data import names
from jaxmlp.data.notes import listing
from jaxmlp.data.schema.dates import parse_clock, parse_dates, parse_serials
from jaxmlp.data.schema.native import native_kind, native_values, text_of
from jaxmlp.data.schema.numbers import (
    common_unit,
    currencies,
    decimal_evidence,
    parse_numbers,
    plain,
    sample,
    without,
)
from jaxmlp.data.schema.record import Conventions, Kind
from jaxmlp.data.sources.cells import MISSING, NOT_A_NUMBER
from jaxmlp.data.sources.table import Table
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
        self._marks = {name: decimal_evidence(s) for name, s in self._samples.items()}
        self._numbers = {name: self._sampled_numbers(name) for name in self._samples}
        proven = {
            m for name, (m, _) in self._marks.items() if m and self._numbers[name] is not None
        }
        self._markers = marker_values(usual.missing)
        self._torn = len(proven) > 1
        decimal = None if self._torn else min(proven, default=usual.decimal)
        self.conventions = replace(usual, decimal=self._stated.decimal or decimal)

    def kind(self, name: str, codes: bool = True) -> Kind:
        """What a column holds, a few stray words aside. Whole numbers may be `codes`."""
        column = self.table.columns[name]
        if name not in self._samples:
            kind = native_kind(column.type)
            if kind != "number":
                return kind
            values = native_values(sample(column))
            return _kind_of_numbers(name, values[np.isfinite(values)], column if codes else None)
        cells, numbers = self._samples[name], self._numbers[name]
        if not len(cells):
            return "number"
        if _are_padded_codes(cells):
            return "category"
        if numbers is not None:
            return _kind_of_numbers(name, numbers, column if codes else None)
        if {cell.lower() for cell in pc.unique(cells).to_pylist()} <= _TRUTH.keys():
            return "boolean"
        if any(_are_values(seconds, cells) for seconds in parse_dates(cells).values()):
            return "date"
        if _are_values(parse_clock(cells), cells):
            return "time"
        if unit := common_unit(cells):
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
        values = values + 0.0  # no negative zero, and a copy that can be written to
        if len(self._markers):
            stored = np.float32 if column.type == pa.float32() else np.float64
            values[np.isin(values, self._markers.astype(stored))] = np.nan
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

    def _sampled_numbers(self, name: str) -> np.ndarray | None:
        """Those of a column that holds numbers."""
        cells = self._samples[name]
        numbers = parse_numbers(cells, self._marks[name][0] or ".")
        return numbers[~np.isnan(numbers)] if _are_values(numbers, cells) else None

    def _from_text(self, name: str, cells: Any, kind: Kind) -> np.ndarray:
        if kind == "number":
            evidence = self._marks.get(name, (".", None))
            if unit := self.conventions.units.get(name):
                cells = pc.replace_substring_regex(cells, rf" ?\Q{unit.strip()}\E$", "")
                evidence = decimal_evidence(sample(cells))
            mark = self._decimal_mark(name, *evidence)
            if mark == "." and (numbers := plain(cells)) is not None:
                return numbers
            self._require_one_currency(name, cells)
            return parse_numbers(cells, mark)
        if kind == "date":
            seconds = self._dates(name, cells)
            return np.where(np.isnan(seconds), parse_serials(cells), seconds)
        if kind == "time":
            return parse_clock(cells)
        truth = _TRUTH | {"1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}
        places = pc.index_in(pc.utf8_lower(cells), pa.array(list(truth))).fill_null(-1)
        return np.array([*truth.values(), np.nan])[places.to_numpy()]

    def _require_one_currency(self, name: str, cells: Any) -> None:
        found = currencies(cells)
        usual = self.conventions.currencies.get(name)
        if len({*found, usual} - {None}) > 1:
            places = [
                f"{symbol} in rows {listing(map(str, self.table.rows[rows]), 3)}"
                for symbol, rows in found.items()
            ]
            raise InputError(
                f"Column {name!r} of {self.table.origin} mixes currencies: {'; '.join(places)}"
                f"{f'; {usual} in training' if usual else ''}. Convert them to one."
            )
        if found:
            known = self.conventions.currencies | {name: next(iter(found))}
            self.conventions = replace(self.conventions, currencies=known)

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
        texts = text_of(column).dictionary_encode()
        texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        tidy = without(tidy_levels(texts.dictionary), MISSING + self.conventions.missing)
        levels = pc.unique(tidy).drop_null().sort()
        codes = pc.index_in(tidy, levels).take(texts.indices).fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes, pd.Index(levels.to_pylist(), dtype=object))


def tidy_levels(texts: Any) -> Any:
    """Categories in one Unicode form, with single spaces."""
    if pc.all(pc.string_is_ascii(texts)).as_py() is False:  # Arrow does not compose accents
        texts = pa.array([unicodedata.normalize("NFKC", text) for text in texts.to_pylist()])
    return pc.binary_join(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(texts)), " ")


def marker_values(missing: tuple[str, ...]) -> np.ndarray:
    """Markers are compared as numbers, so that -200 also stands for -200.0 and -200,0."""
    markers = parse_numbers(pa.array(missing, pa.string()), ".")
    return np.append(markers, -markers[np.isinf(markers)])


def _mostly(fits: np.ndarray) -> bool:
    return bool((~fits).sum() <= max(1, _STRAY_SHARE * len(fits)) and 2 * fits.sum() > len(fits))


def _are_values(parsed: np.ndarray, cells: Any) -> bool:
    """Whether nearly all cells parsed. Measurements among many "unknown"s also count."""
    fits = ~np.isnan(parsed)
    if _mostly(fits):
        return True
    words = pc.count_distinct(cells.filter(pa.array(~fits))).as_py()
    return len(np.unique(parsed[fits])) > max(10, 3 * words)


def _kind_of_numbers(name: str, numbers: np.ndarray, column: Any) -> Kind:
    """Whether a column with this sample of numbers holds measurements, dates or codes."""
    if not len(numbers) or not np.isfinite(numbers).all():
        return "number"
    if _are_days(numbers):
        return "date"
    if names.is_date(name):  # a spreadsheet's day numbers
        return "date" if _mostly((numbers >= 20_000) & (numbers < 60_000)) else "number"
    if column is None or (numbers % 1).any() or numbers.min() < 0:
        return "number"
    # Postcodes have five digits and are spread thinly, and unlike prices they are not round.
    low, high = numbers.min(), numbers.max()
    postal = 1e4 <= low <= high < 1e5 and (numbers % 5 > 0).mean() > 0.5
    if names.is_code(name):
        fewest, most = 3, len(column) / 2
    elif postal and not names.is_quantity(name):
        fewest, most = 11, min(len(column) / 5, (high - low) / 20)
    else:
        return "number"
    return "category" if fewest <= pc.count_distinct(column).as_py() <= most else "number"


def _are_days(numbers: np.ndarray) -> bool:
    """Numbers such as 20240131."""
    if numbers.min() < 19e6 or numbers.max() >= 21e6 or (numbers % 1).any():
        return False
    month, day = numbers // 100 % 100, numbers % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _are_padded_codes(cells: Any) -> bool:
    """Digits behind a mask, as in 902xx, or brought to one length by leading zeros."""
    if not re.fullmatch(r"\d{4,}|\d+[xX*]{2,}|\d{3,}[xX*]", cells[0].as_py()):
        return False
    texts = cells.to_pylist()
    padded = len(set(map(len, texts))) == 1 and any(text[0] == "0" for text in texts)
    masked = any(text[-1] in "xX*" for text in texts)
    return (padded or masked) and all(text.rstrip("xX*").isdecimal() for text in texts)


def _proven_order(readings: dict[str, np.ndarray]) -> str | None:
    failures = {order: np.isnan(seconds).sum() for order, seconds in readings.items()}
    return None if failures["dmy"] == failures["mdy"] else min(failures, key=failures.__getitem__)
