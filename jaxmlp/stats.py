"""Intervals, ties and voting: arrays in, numbers out."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from jaxmlp.errors import InputError, unknown

Interval = tuple[float, float]
LEVEL = 0.95
DRAWS = 2000
MOST_CLUSTERS = 1000
TIE_RULES = {"right": 0.0, "coin": 0.5, "wrong": 1.0}


def confidence_interval(
    scores: ArrayLike, level: float = LEVEL, method: Literal["t", "normal"] = "t"
) -> Interval | None:
    """The interval for the mean of `scores`, mean ± q·s/√n, or None for a single score.

    q is Student's t quantile. `method="normal"` gives the textbook 1.96, which at n = 10 covers
    the true mean 92% of the time and not 95%.

    >>> [round(end, 3) for end in confidence_interval([0.90, 0.92, 0.94])]
    [0.87, 0.97]
    """
    scores = np.asarray(scores, dtype=float)
    if method not in ("t", "normal"):
        raise unknown("method", method, ("t", "normal"))
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, not {level!r}.")
    if scores.ndim != 1 or not scores.size or not np.isfinite(scores).all():
        raise InputError("scores must be a flat, non-empty list of finite numbers.")
    if len(scores) == 1:
        return None
    tail = (1 + level) / 2
    normal = round(NormalDist().inv_cdf(tail), 2)
    quantile = _t_quantile(tail, len(scores) - 1) if method == "t" else normal
    half = quantile * scores.std(ddof=1) / math.sqrt(len(scores))
    return float(scores.mean() - half), float(scores.mean() + half)


def wilson_interval(proportion: float, trials: float) -> Interval:
    """Wilson's score interval for a proportion, which keeps a width even at 0 and 1."""
    pull = NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / trials
    centre = (proportion + pull / 2) / (1 + pull)
    half = math.sqrt(max(0, pull * proportion * (1 - proportion)) + pull**2 / 4) / (1 + pull)
    return max(0, centre - half), min(1, centre + half)


def bootstrap_interval(
    terms: np.ndarray, combine: Callable[[np.ndarray], np.ndarray], groups: ArrayLike | None = None
) -> Interval:
    """The interval for the mean score when both seeds and rows (or whole groups) are redrawn.

    `terms` is (seeds, rows, terms), and `combine` turns their sums over rows into a score.
    """
    rng = np.random.default_rng(0)
    seeds, rows, _ = terms.shape
    unit = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    # Random clusters of independent units are independent too, and bound the cost.
    cluster = (rng.permutation(unit.max() + 1) % MOST_CLUSTERS)[unit]
    clusters = cluster.max() + 1
    sums = np.zeros((clusters, seeds, terms.shape[2]))
    np.add.at(sums, cluster, terms.swapaxes(0, 1))

    drawn = rng.integers(clusters, size=(DRAWS, clusters))
    counts = np.array([np.bincount(draw, minlength=clusters) for draw in drawn], dtype=float)
    scores = combine(np.tensordot(counts, sums, axes=1))
    means = np.take_along_axis(scores, rng.integers(seeds, size=(DRAWS, seeds)), 1).mean(axis=1)
    # Plain percentiles are too narrow for few groups; these are moved out as t is from normal.
    degrees = max(clusters - 1, 1)
    reach = _t_quantile((1 + LEVEL) / 2, degrees) * math.sqrt(clusters / degrees)
    tail = NormalDist().cdf(-reach)
    low, high = np.nanquantile(means, [tail, 1 - tail])
    return float(low), float(high)


def tied_with_best(scores: np.ndarray) -> np.ndarray:
    """Which rows of `scores` (configurations, seeds; higher is better) no other row beats.

    Each test is at 5% / (rows − 1), so the truly best row stays with a chance of at least 95%.
    """
    return ~beaten(scores, scores, (1 - LEVEL) / max(len(scores) - 1, 1))


def beaten(scores: np.ndarray, rivals: np.ndarray, alpha: float) -> np.ndarray:
    """Which rows some rival beats in a one-sided paired t-test. One seed beats nothing."""
    seeds = scores.shape[1]
    if seeds < 2:
        return np.zeros(len(scores), dtype=bool)
    critical = _t_quantile(1 - alpha, seeds - 1) / math.sqrt(seeds)
    rounding = 1e-12 * np.abs(rivals).max(axis=1)
    leads = (rivals - own for own in scores)
    return np.array([any(d.mean(1) > critical * d.std(1, ddof=1) + rounding) for d in leads])


def majority_vote_error(
    voters: int, error: float, ties: Literal["right", "coin", "wrong"] = "coin"
) -> float:
    """The chance that a majority of independent voters, each wrong with chance `error`, is wrong.

    >>> round(majority_vote_error(5, 0.4), 5)
    0.31744
    """
    from scipy.special import bdtrc

    if ties not in TIE_RULES:
        raise unknown("tie rule", ties, TIE_RULES)
    if voters < 1 or voters % 1 or not 0 <= error <= 1:
        raise InputError(f"Need 1, 2, ... voters and an error in [0, 1], not {voters}, {error}.")
    most, at_least_half = bdtrc([voters // 2, (voters - 1) // 2], voters, error)
    return float(most + TIE_RULES[ties] * (at_least_half - most))


def _t_quantile(probability: float, degrees: int) -> float:
    from scipy.special import stdtrit  # loads far sooner than scipy.stats

    return float(stdtrit(degrees, probability))
