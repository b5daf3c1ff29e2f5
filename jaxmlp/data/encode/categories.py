"""How a column of categories becomes inputs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from jaxmlp.data.audit.drift import Profile
from jaxmlp.data.encode.numbers import needs_flag
from jaxmlp.data.schema.labels import find_levels

_COMMON = 0.005  # the share of rows that earns a value its own input beside target statistics
_LEAST_SIGNAL = 0.01  # the share of a target's variance that categories are assumed to explain


class Outcomes(NamedTuple):
    """What target statistics are the means of."""

    values: np.ndarray  # (statistics, rows): the target, or a 0/1 for each of some classes
    weights: np.ndarray


class CategoryEncoder(Struct, frozen=True, omit_defaults=True, tag="category"):
    """Gives its target statistics, a 0/1 for each level, one for all other values, and one for a
    missing value: in this order, and as far as it has them."""

    name: str
    levels: tuple[str, ...] = ()
    other: bool = False
    flag: bool = False
    rare: tuple[str, ...] = ()  # the training rows' other values
    effects: tuple[tuple[float, ...], ...] = ()  # each statistic, for the levels and then the rare
    blanks: float = 0.0  # the share of training rows that were missing

    def __post_init__(self) -> None:
        if any(len(effect) != len(self.levels) + len(self.rare) for effect in self.effects):
            raise ValueError(f"the target statistics of {self.name!r} do not add up")

    @classmethod
    def design(cls, name: str, column: Any, most: int, statistics: int) -> "CategoryEncoder | str":
        """A level for each value that repeats; or, if those are more than `most`, target statistics
        and levels for common values alone. Or why the column deserves no input."""
        counts = _counts(column)
        repeated = sorted((v for v in counts if counts[v] > 1), key=lambda v: (-counts[v], v))
        flag = needs_flag(len(column) - sum(counts.values()), len(column))
        if not counts:
            return "empty in the training rows"
        if not flag and not repeated:
            return "no value repeats in the training rows"
        if not flag and len(counts) == 1:
            return "constant in the training rows"
        wide = len(repeated) > most
        common = [v for v in repeated[:most] if not wide or counts[v] >= _COMMON * len(column)]
        effects = ((0.0,) * len(common),) * (statistics if wide else 0)
        other = len(counts) > len(common) and bool(common or not wide)
        return cls(name, tuple(sorted(common)), other, flag, effects=effects)

    def fit(self, column: Any, outcomes: Outcomes) -> "CategoryEncoder":
        """The same inputs, with what these rows show."""
        rare = tuple(sorted(_counts(column).keys() - set(self.levels)))
        blanks = round(float((column.codes < 0).mean()), 4)
        fitted = replace(self, rare=rare, effects=(), blanks=blanks)
        if not self.effects:
            return fitted
        places, size = fitted.places(column), len(self.levels) + len(rare)
        effects = (_effects(places, size, y, outcomes.weights)[:size] for y in outcomes.values)
        return replace(fitted, effects=tuple(tuple(e.round(3).tolist()) for e in effects))

    @property
    def numeric(self) -> int:
        return len(self.effects)

    @property
    def width(self) -> int:
        return len(self.effects) + len(self.levels) + self.other + self.flag

    @property
    def profile(self) -> Profile:
        complete = bool(self.rare) or not self.other  # format 1 did not keep the rare values
        return Profile(self.blanks, values=self.levels + self.rare if complete else None)

    def encode(self, places: np.ndarray) -> Iterator[np.ndarray]:
        """One array for each input."""
        yield from (np.append(effect, (0, 0))[places] for effect in self.effects)
        yield from (places == level for level in range(len(self.levels)))
        if self.other:
            yield places >= len(self.levels)
        if self.flag:
            yield places < 0

    def cross_fitted(self, column: Any, outcomes: Outcomes, folds: np.ndarray) -> np.ndarray:
        """Each row's target statistics, learnt from the rows of the other folds."""
        places, size = self.places(column), len(self.levels) + len(self.rare)
        statistics = np.zeros((len(places), self.numeric))
        for fold in np.unique(folds):
            own = folds == fold
            for index, y in enumerate(outcomes.values):
                effects = _effects(places[~own], size, y[~own], outcomes.weights[~own])
                statistics[own, index] = effects[places[own]]
        return statistics

    def places(self, column: Any) -> np.ndarray:
        """Each row's place among the levels and the rare: one past them if new, -1 if missing."""
        return find_levels(self.levels + self.rare, column)


def _counts(column: Any) -> dict[str, int]:
    tally = np.bincount(column.codes[column.codes >= 0], minlength=len(column.categories))
    pairs = zip(column.categories.tolist(), tally.tolist(), strict=True)
    return {value: count for value, count in pairs if count}


def _effects(places: np.ndarray, size: int, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each value's mean standard score of `y`, then a zero for new values and one for missing.

    Means are shrunk towards zero as in a random-effects model, whose two variances are estimated
    by a one-way analysis of variance.
    """
    known = (places >= 0) & (places < size) & (weights > 0)
    places, y, weights = places[known], y[known].astype(float), weights[known]
    if not len(y) or not np.ptp(y):
        return np.zeros(size + 2)
    weights = weights / weights.mean()
    y = y - np.average(y, weights=weights)
    y = y / np.sqrt(np.average(y**2, weights=weights))
    counts, sums = (np.bincount(places, terms, size + 2) for terms in (weights, weights * y))
    seen = counts > 0
    residual = len(y) - (sums[seen] ** 2 / counts[seen]).sum()
    within = np.clip(residual / max(1, len(y) - seen.sum()), _LEAST_SIGNAL, 1 - _LEAST_SIGNAL)
    return sums / (counts + within / (1 - within))
