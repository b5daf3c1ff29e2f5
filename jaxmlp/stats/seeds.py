"""The luck of the seeds, on fixed rows."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from jaxmlp.errors import InputError, unknown

Interval = tuple[float, float]
LEVEL = 0.95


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
    quantile = t_quantile(tail, len(scores) - 1) if method == "t" else normal
    half = quantile * scores.std(ddof=1) / math.sqrt(len(scores))
    return float(scores.mean() - half), float(scores.mean() + half)


def beaten(scores: np.ndarray, rivals: np.ndarray, alpha: float) -> np.ndarray:
    """Which rows some rival beats in a one-sided paired t-test. One seed beats nothing."""
    seeds = scores.shape[1]
    if seeds < 2:
        return np.zeros(len(scores), dtype=bool)
    critical = t_quantile(1 - alpha, seeds - 1) / math.sqrt(seeds)
    rounding = 1e-12 * np.abs(rivals).max(axis=1)
    leads = (rivals - own for own in scores)
    return np.array([any(d.mean(1) > critical * d.std(1, ddof=1) + rounding) for d in leads])


def t_quantile(probability: float, degrees: float) -> float:
    from scipy.special import stdtrit  # loads far sooner than scipy.stats

    return float(stdtrit(degrees, probability))
