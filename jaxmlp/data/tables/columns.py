"""How one typed column becomes numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from jaxmlp.data import stored
from jaxmlp.data.scaling import fit_scale, needs_flag, standardise, why_useless
from jaxmlp.data.schema import Kind
from jaxmlp.data.tables.dates import DAY
from jaxmlp.data.tables.order import as_numbers
from jaxmlp.data.targets import meaning

_YEAR = 365.2425 * DAY
_CYCLES = (_YEAR, 7.0 * DAY, 3.5 * DAY, 1.0 * DAY, 0.5 * DAY)


@dataclass(frozen=True)
class ColumnEncoder:
    """Gives, in this order and as far as it has them: the scaled value, a sine and a cosine per
    period, a 0/1 for each level, one for all other levels, and one for a missing value."""

    name: str
    kind: Kind
    scale: tuple[float, ...] = ()  # centre and spread
    limits: tuple[float, ...] = ()  # values are held within these before they are scaled
    periods: tuple[float, ...] = ()  # seconds
    levels: tuple[str, ...] = ()
    other: bool = False
    flag: bool = False
    raw: bool = False

    @classmethod
    def fit_numbers(
        cls, name: str, kind: Kind, column: pd.Series, orders_rows: bool
    ) -> "ColumnEncoder | str":
        """The encoder of anything but categories, or why there is none."""
        values = as_numbers(column)
        if reason := why_useless(values):
            return reason
        encoder = cls(name, kind, fit_scale(values), flag=needs_flag(np.isnan(values)))
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        if kind == "date" or orders_rows:
            # New rows lie beyond the last one, where a network would extend any wiggle for ever.
            encoder = replace(encoder, limits=(low, high))
        if kind == "time" and low >= 0 and high < DAY and high - low > DAY / 2:
            return replace(encoder, periods=_CYCLES[-2:])
        if kind == "date":
            # A cycle seen only once cannot be told from the trend; one sampled too rarely is noise.
            step = np.median(np.diff(np.unique(values[~np.isnan(values)]))) if high > low else 0
            periods = (p for p in _CYCLES if high - low >= 2 * p and step < 0.45 * p)
            return replace(encoder, periods=tuple(periods))
        return encoder

    @classmethod
    def fit_categories(cls, name: str, column: pd.Series, most: int) -> "ColumnEncoder | str":
        """The encoder with the `most` commonest levels that repeat, or why there is none."""
        counts = column.value_counts(sort=False)
        repeated = counts[counts > 1].sort_index(key=lambda index: index.astype(str))
        commonest = repeated.sort_values(ascending=False, kind="stable").iloc[:most]
        missing = column.isna().to_numpy()
        flag = needs_flag(missing)
        if missing.all():
            return "empty in the training rows"
        if commonest.empty and not flag:
            return "no value repeats in the training rows"
        encoder = cls(name, "category", levels=tuple(sorted(commonest.index)), flag=flag)
        places = encoder._places(column)[~missing]
        if places.min() == places.max() and not flag:
            return "constant in the training rows"
        return replace(encoder, other=bool(places.max() == len(commonest)))

    @property
    def width(self) -> int:
        value = bool(self.scale) or self.raw
        return value + 2 * len(self.periods) + len(self.levels) + self.other + self.flag

    def encode(self, column: pd.Series, out: np.ndarray) -> None:
        """Fill `out`, which arrives as zeros of shape (rows, width)."""
        if self.kind == "category":
            places = self._places(column)
            rows = np.flatnonzero((places >= 0) & (places < len(self.levels) + self.other))
            out[rows, places[rows]] = 1
        else:
            for index, values in enumerate(self._numbers(as_numbers(column))):
                out[:, index] = values
        if self.flag:
            out[:, -1] = column.isna().to_numpy()

    def _numbers(self, values: np.ndarray) -> Iterator[np.ndarray]:
        if self.raw:
            yield values
        else:
            low, high = self.limits or (-np.inf, np.inf)
            yield standardise(np.clip(values, low, high), *self.scale)
        for period in self.periods:
            angle = 2 * np.pi * (values % period) / period
            yield np.nan_to_num(np.sin(angle))
            yield np.nan_to_num(np.cos(angle))

    def _places(self, column: pd.Series) -> np.ndarray:
        """Each row's level: one past the last for any other value, and -1 where it is missing.

        A level is also recognised in another letter case, and 007 as the 7 that pandas makes of it.
        """
        exact = {level: place for place, level in enumerate(self.levels)}
        loose = {meaning(level.casefold()): place for level, place in exact.items()}
        codes, used = pd.factorize(column)
        places = [
            exact[text] if text in exact else loose.get(meaning(text.casefold()), len(exact))
            for text in used.tolist()
        ]
        return np.array([*places, -1])[codes]

    def to_dict(self) -> dict[str, Any]:
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items() if v}

    @classmethod
    def from_dict(cls, saved: Any) -> "ColumnEncoder":
        stored.typed(saved, dict)
        encoder = cls(
            stored.text(saved["name"]),
            stored.choice(saved["kind"], *get_args(Kind)),
            stored.each(saved.get("scale", []), stored.number),
            stored.each(saved.get("limits", []), stored.number),
            stored.each(saved.get("periods", []), stored.positive),
            stored.each(saved.get("levels", []), stored.text),
            *(stored.typed(saved.get(key, False), bool) for key in ("other", "flag", "raw")),
        )
        scaled = len(encoder.scale) == 2 and encoder.scale[1] > 0 and len(encoder.limits) in (0, 2)
        if encoder.kind == "category":
            sound = encoder.width > 0 and not (encoder.scale or encoder.periods or encoder.raw)
        else:
            sound = (scaled or encoder.raw) and not (encoder.levels or encoder.other)
        stored.require(sound, f"the column {encoder.name!r} contradicts itself")
        return encoder
