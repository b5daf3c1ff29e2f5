"""Whether one model leads another on the same rows by more than luck."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from jaxmlp.metrics import Metric
from jaxmlp.stats.estimates import Estimate, Sample
from jaxmlp.stats.seeds import LEVEL, Interval, t_quantile

MOST_RIVALS = 8  # the leaders that every configuration is tested against


class Difference(NamedTuple):
    """One score less another, with the standard error and degrees of freedom of a t-test."""

    value: float
    error: float
    degrees: float

    @property
    def p_value(self) -> float:
        """Two-sided."""
        from scipy.special import stdtr

        if not self.degrees > 0 or not abs(self.value) > 0:
            return 1.0
        return float(2 * stdtr(self.degrees, -abs(self.value) / self.error)) if self.error else 0.0

    def interval(self, level: float = LEVEL) -> Interval | None:
        if not self.degrees > 0:
            return None
        half = t_quantile((1 + level) / 2, self.degrees) * self.error
        return self.value - half, self.value + half


def difference(first: Estimate, second: Estimate) -> Difference:
    """Paired by block of rows, with each side's seeds as further noise.

    The degrees of freedom are Satterthwaite's, from how unevenly the blocks contribute: a gap that
    rests on a few disputed rows or outliers gets few, and so a wide interval.
    """
    gap = first.value - second.value
    if abs(gap) <= 1e-12 * abs(first.value):  # equal scores may sum in another order
        gap = 0.0
    ours, theirs = first.influence, second.influence
    if first.is_root and (middle := (first.value + second.value) / 2):
        # √a − √b is exactly (a − b) / (√a + √b), so this tests the mean squares themselves.
        ours, theirs = ours * first.value / middle, theirs * second.value / middle
    squares = (ours - theirs) ** 2
    variance = squares.sum() + first.seed_variance + second.seed_variance
    if len(squares) < 2 or not variance:
        return Difference(gap, 0.0, min(len(squares) - 1, first.degrees))
    shares = squares / variance
    unsteadiness = max(len(shares) * shares.var() / 2, shares.sum() ** 2 / (len(shares) - 1))
    for side in (first, second):
        unsteadiness += (side.seed_variance / variance) ** 2 / max(side.seeds - 1, 1)
    return Difference(gap, float(np.sqrt(variance)), float(min(1 / unsteadiness, first.degrees)))


def tied_with_best(
    predictions: Iterable[np.ndarray],
    truth: np.ndarray,
    weights: np.ndarray | None,
    clusters: np.ndarray | None,
    metric: Metric,
) -> np.ndarray:
    """Which configurations no other beats, given each one's predictions with the seeds first.

    Each test is one-sided at 5% / (configurations − 1), so the truly best one stays with a chance
    of at least 95%.
    """
    sample = Sample(truth, weights, clusters)
    estimates = [sample.estimate_mean(members, metric) for members in predictions]
    scored = [own for own in estimates if not np.isnan(own.value)]
    leaders = sorted(scored, key=lambda own: -metric.sign * own.value)[:MOST_RIVALS]
    alpha = (1 - LEVEL) / max(len(scored) - 1, 1)

    def is_tied(own: Estimate) -> bool:
        gaps = (difference(leader, own) for leader in leaders)
        return not any(metric.sign * gap.value > 0 and gap.p_value / 2 < alpha for gap in gaps)

    return np.array([not np.isnan(own.value) and is_tied(own) for own in estimates], bool)
