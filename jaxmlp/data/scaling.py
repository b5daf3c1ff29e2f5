"""Standardising numbers in float64, so that outliers neither set the scale nor swamp a network."""

import numpy as np

LINEAR_RANGE = 6.0  # standard deviations; part of the saved format
_SAMPLE = 20_000  # values that a quantile is estimated from


def fit_scale(values: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of a column, with NaN ignored and outliers pulled in.

    "Far" is the distance from the median that a tenth of the values off the median exceed, so
    it is defined for mostly-zero columns too. Values count as at most three times that far out
    (five standard deviations of a Gaussian), and a far value is never scaled beyond 4.
    """
    values = values[~np.isnan(values)].astype(np.float64, copy=False)
    median = _quantile(values, 0.5)
    offsets = values - median
    distances = np.abs(offsets[offsets != 0])
    if not len(distances):
        return median, 1.0
    far = _quantile(distances, 0.9)
    pulled_in = np.clip(offsets, -3 * far, 3 * far) / far
    return median + far * float(pulled_in.mean()), far * max(float(pulled_in.std()), 0.25)


def standardise(
    values: np.ndarray, centre: float | np.ndarray, spread: float | np.ndarray
) -> np.ndarray:
    """Standard scores, which grow only logarithmically past the linear range. NaN becomes 0."""
    with np.errstate(over="ignore"):
        scores = (values.astype(np.float64, copy=False) - centre) / spread
    outside = np.abs(scores) > LINEAR_RANGE
    extremes = np.nan_to_num(scores[outside])
    excess = np.log1p(np.abs(extremes) - LINEAR_RANGE)
    scores[outside] = np.copysign(LINEAR_RANGE + excess, extremes)
    scores[np.isnan(scores)] = 0
    return scores


def needs_flag(missing: np.ndarray) -> bool:
    """Whether a column is missing often enough for a network to learn what that means."""
    return bool(missing.sum() >= max(3, 0.001 * len(missing)))


def why_useless(values: np.ndarray) -> str | None:
    """Why a column of numbers can teach nothing, if that is so."""
    missing = np.isnan(values)
    if missing.all():
        return "empty in the training rows"
    if np.nanmin(values) == np.nanmax(values) and not needs_flag(missing):
        return "constant in the training rows"
    return None


def _quantile(values: np.ndarray, share: float) -> float:
    sample = values[:: len(values) // _SAMPLE + 1]
    place = int(share * (len(sample) - 1))
    return float(np.partition(sample, place)[place])
