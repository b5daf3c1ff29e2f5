"""How a column of numbers, booleans, dates or times becomes inputs."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from jaxmlp.data.audit.drift import Profile
from jaxmlp.data.schema.record import DAY, Kind, as_numbers

Positive = Annotated[float, Meta(gt=0)]
Range = tuple[float, float]

_CYCLES = (365.2425 * DAY, 7.0 * DAY, 3.5 * DAY, 1.0 * DAY, 0.5 * DAY)
_LINEAR_RANGE = 6.0  # standard deviations, beyond which format 1 squashed a score
_WILD_SHARE = 0.01
_ABSURD = 300  # times as far out as any ordinary training value
_KNOT_SHARES = np.array([0, *map(NormalDist().cdf, np.linspace(-3, 3, 49)), 1])


class NumberEncoder(Struct, frozen=True, omit_defaults=True, tag="number"):
    """Gives the scaled value, a sine and a cosine per period, a 0/1 per sentinel, a 0/1 for a
    missing value, and zeros as padding: in this order, and as far as it has them."""

    name: str
    centre: float = 0.0
    spread: Positive = 1.0
    limits: Range | None = None  # values are held within these
    wild: Range | None = None  # values beyond these count as missing
    knots: tuple[float, ...] = ()  # with `scores`, the normal quantiles in place of a scale
    scores: tuple[float, ...] = ()
    squashed: bool = False  # whether scores grow only logarithmically past ±6, as in format 1
    continuous: bool = True  # false for two values
    periods: tuple[Positive, ...] = ()  # seconds
    sentinels: tuple[float, ...] = ()
    flag: bool = False
    padding: Annotated[int, Meta(ge=0, le=1)] = 0
    seen: Range | None = None  # the range of the training rows, wild values aside
    blanks: float = 0.0  # the share of them that were missing

    def __post_init__(self) -> None:
        if len(self.knots) != len(self.scores):
            raise ValueError(f"the quantiles of {self.name!r} do not add up")

    @classmethod
    def design(
        cls, name: str, kind: Kind, ordered: np.ndarray, sentinels: tuple[float, ...]
    ) -> "NumberEncoder | str":
        """The inputs that a sorted column deserves, not yet scaled; or why it deserves none."""
        known = ordered[: np.searchsorted(ordered, np.nan)]
        if not len(known):
            return "empty in the training rows"
        low, high, flag = known[0], known[-1], needs_flag(len(ordered) - len(known), len(ordered))
        if low == high and not flag:
            return "constant in the training rows"
        periods: tuple[float, ...] = ()
        if kind == "time" and low >= 0 and DAY / 2 < high - low <= high < DAY:
            periods = _CYCLES[-2:]
        if kind == "date" and high > low:
            # A cycle seen only once cannot be told from the trend; one sampled too rarely is noise.
            step = np.median(np.diff(np.unique(known)))
            periods = tuple(p for p in _CYCLES if high - low >= 2 * p and step < 0.45 * p)
        continuous = bool(np.searchsorted(known, low, "right") < np.searchsorted(known, high))
        return cls(name, continuous=continuous, periods=periods, sentinels=sentinels, flag=flag)

    def fit(self, ordered: np.ndarray, quantile: bool, trend: bool) -> "NumberEncoder":
        """The same inputs, scaled to a sorted column. A `trend` stops where the rows do."""
        known = ordered[: np.searchsorted(ordered, np.nan)]
        blanks = round(1 - len(known) / len(ordered), 4)
        known = known[~np.isin(known, self.sentinels)] if self.sentinels else known
        if not len(known):
            return replace(self, centre=0.0, limits=(0.0, 0.0), knots=(), scores=(), blanks=1.0)
        seen = float(known[0]), float(known[-1])
        tame, limits, wild = (known, seen, None) if trend else _fence(known)
        unit = float(tame[-1] - tame[0]) or 1.0  # so that squares cannot overflow
        scaled = (tame - tame[0]) / unit
        knots, scores = _normal_quantiles(known) if quantile and self.continuous else ((), ())
        return replace(
            self,
            centre=float(tame[0] + unit * scaled.mean()),
            spread=unit * float(scaled.std()) or 1.0,
            limits=seen if knots else limits,
            wild=None if knots else wild,
            knots=knots,
            scores=scores,
            seen=(float(tame[0]), float(tame[-1])),
            blanks=blanks,
        )

    @property
    def numeric(self) -> int:
        return int(self.continuous)

    @property
    def width(self) -> int:
        return 1 + 2 * len(self.periods) + len(self.sentinels) + self.flag + self.padding

    @property
    def profile(self) -> Profile:
        return Profile(self.blanks, self.seen, self.sentinels)

    def encode(self, column: Any) -> Iterator[np.ndarray]:
        """One array for each input."""
        values = as_numbers(column)
        yield self._scale(values)
        for period in self.periods:
            angle = 2 * np.pi * (values % period) / period
            yield np.nan_to_num(np.sin(angle))
            yield np.nan_to_num(np.cos(angle))
        yield from (values == sentinel for sentinel in self.sentinels)
        if self.flag:
            yield np.isnan(values)
        if self.padding:
            yield np.zeros(len(values))

    def _scale(self, values: np.ndarray) -> np.ndarray:
        unknown = np.isnan(values)
        for sentinel in self.sentinels:
            unknown |= values == sentinel
        if self.wild:
            unknown |= (values < self.wild[0]) | (values > self.wild[1])
        if self.limits:
            values = np.minimum(np.maximum(values, self.limits[0]), self.limits[1])
        if self.knots:
            scores = np.interp(values, self.knots, self.scores)
        else:
            with np.errstate(over="ignore"):
                scores = (values - self.centre) / self.spread
        if self.squashed:
            outside = np.abs(scores) > _LINEAR_RANGE
            far = np.nan_to_num(scores[outside])
            excess = np.log1p(np.abs(far) - _LINEAR_RANGE)
            scores[outside] = np.copysign(_LINEAR_RANGE + excess, far)
        scores[unknown] = 0
        return scores


def needs_flag(missing: int, rows: int) -> bool:
    """Whether a column is missing often enough for a network to learn what that means."""
    return missing >= max(3, 0.001 * rows)


def _fence(ordered: np.ndarray) -> tuple[np.ndarray, Range, Range | None]:
    """The values that are not wild; the range within which new ones are taken as they are; and
    the range beyond which they are wild.

    A heavy tail thins out gradually, where wild values stand beyond a gap. The gap that counts,
    as a ratio of distances from the median, grows with the weight of the column's own tail.
    """
    median = ordered[len(ordered) // 2]
    offsets = ordered - median
    distances = np.sort(np.abs(offsets))
    distances = distances[np.searchsorted(distances, 0, "right") :]
    if not len(distances):
        return ordered, (float(median), float(median)), None
    last = len(distances) - 1
    with np.errstate(over="ignore"):
        gap = float(np.clip(1.5 * distances[int(0.9 * last)] / distances[last // 2], 3, 30))
        farthest = distances[max(last // 2 + 2, last - 1 - int(_WILD_SHARE * last)) :]
        jumps = np.flatnonzero(farthest[1:] > gap * farthest[:-1])
        reach = farthest[jumps[0]] if len(jumps) else distances[-1]
        bounds = median + reach * np.array([-gap, gap, -_ABSURD, _ABSURD])
    low, high, lowest, highest = np.nan_to_num(bounds).tolist()
    wild = low if ordered[0] < low else lowest, high if ordered[-1] > high else highest
    tame = slice(np.searchsorted(offsets, -reach), np.searchsorted(offsets, reach, "right"))
    return ordered[tame], (low, high), wild


def _normal_quantiles(ordered: np.ndarray) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Some of the values, and the normal score of each one's middle rank."""
    knots = np.unique(ordered[np.round(_KNOT_SHARES * (len(ordered) - 1)).astype(int)])
    ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")) / 2
    scores = map(NormalDist().inv_cdf, (ranks / len(ordered)).tolist())
    return tuple(knots.tolist()), tuple(round(score, 4) for score in scores)
