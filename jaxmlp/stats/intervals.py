"""What a score would be on new rows of the same kind."""

import math
from statistics import NormalDist

import numpy as np

from jaxmlp.metrics import Metric
from jaxmlp.stats.estimates import Estimate, Sample
from jaxmlp.stats.seeds import LEVEL, Interval, t_quantile

TAIL = (1 - LEVEL) / 2
DRAWS = 1000
FEWEST_CLUSTERS, FEWEST_TO_BOOTSTRAP, FEWEST_TO_EXTRAPOLATE = 5, 10, 30
LONGEST_REACH = 30  # standard errors: beyond that, a row or two decide the score
ENOUGH_FOR_OUTLIERS = 100  # blocks


def score_interval(estimate: Estimate, sample: Sample, metric: Metric) -> Interval | None:
    """The 95% interval over rows and seeds, or None where the rows cannot support one."""
    value, influence = estimate.value, estimate.influence
    if sample.clusters < FEWEST_CLUSTERS or not np.isfinite([value, *influence]).all():
        return None
    if not estimate.degrees:  # one row of a class shows nothing of that class's spread
        return None
    error, is_share = float(np.linalg.norm(influence)), metric.bounds == (0, 1)
    below = above = t_quantile(1 - TAIL, len(influence) - 1) * error
    if is_share:
        low, high = _share_interval(estimate, sample, metric, reach=above)
        below, above = max(below, value - low), max(above, high - value)
    elif len(influence) >= FEWEST_TO_BOOTSTRAP and error > 1e-9 * abs(value):
        better, worse = _studentised_reach(-metric.sign * influence)
        if worse > LONGEST_REACH and len(influence) < ENOUGH_FOR_OUTLIERS:
            return None
        down, up = (worse, better) if metric.higher_is_better else (better, worse)
        below = max(below, min(down, LONGEST_REACH) * error)
        above = max(above, min(up, LONGEST_REACH) * error)
    seeds = t_quantile(1 - TAIL, max(estimate.seeds - 1, 1)) * math.sqrt(estimate.seed_variance)
    return metric.clip((value - math.hypot(below, seeds), value + math.hypot(above, seeds)))


def wilson_interval(proportion: float, trials: float) -> Interval:
    """Wilson's score interval for a proportion, which keeps a width even at 0 and 1."""
    pull = NormalDist().inv_cdf(1 - TAIL) ** 2 / trials
    centre = (proportion + pull / 2) / (1 + pull)
    half = math.sqrt(max(0, pull * proportion * (1 - proportion)) + pull**2 / 4) / (1 + pull)
    return max(0, centre - half), min(1, centre + half)


def _share_interval(estimate: Estimate, sample: Sample, metric: Metric, reach: float) -> Interval:
    """Wilson's interval, which holds where errors are too few to show their own spread."""
    weights, truth = sample.weights[sample.weights > 0], sample.truth[sample.weights > 0]
    sizes = np.bincount(truth, weights)
    if metric.takes_positive and (metric.positive is not None or np.count_nonzero(sizes) <= 2):
        rarest = np.where(sizes > 0, sizes, np.inf).argmin()
        about = truth == (rarest if metric.positive is None else metric.positive)
        if metric.name == "roc_auc" and about.mean() > 0.5:  # it is the same from either side
            about = ~about
        weights = weights[about]
    elif metric.name != "accuracy":  # each class counts equally
        weights = weights / sizes[truth]
    trials = weights.sum() ** 2 / (weights**2).sum()
    value = min(max(estimate.value, 0), 1)
    if metric.name == "roc_auc" and reach > 1e-9:  # a ranking errs by degrees, so it varies less
        trials = np.clip(value * (1 - value) * (2 / reach) ** 2, 1, 3 * trials)
    return wilson_interval(value, trials)


def _studentised_reach(harm: np.ndarray) -> tuple[float, float]:
    """How many standard errors the truth may lie on the better and the worse side: bootstrap-t.

    A sample from a heavy tail usually lacks the rare large errors that make up much of the mean.
    So the bootstrap also draws from a block beyond each end of those seen.
    """
    count, population = len(harm), harm / np.linalg.norm(harm)
    if count >= FEWEST_TO_EXTRAPOLATE:
        population = np.append(population, [_unseen(population), -_unseen(-population)])
    drawn = np.random.default_rng(0).choice(population - population.mean(), (DRAWS, count))
    errors = np.maximum(drawn.std(axis=1, ddof=1), 1e-12) / math.sqrt(count)
    low, high = np.quantile(drawn.mean(axis=1) / errors, [TAIL, 1 - TAIL])
    return float(high), float(-low)


def _unseen(values: np.ndarray) -> float:
    """A value as rare as one in three such samples, by Hill's tail index."""
    base, tail = np.quantile(values, 0.25), math.isqrt(len(values))
    top = np.sort(values)[-tail - 1 :] - base
    if top[0] <= 0:
        return float(values.max())
    beyond = top[0] * (3 * tail) ** np.log(top[1:] / top[0]).mean()
    return float(base + np.clip(beyond, top[-1], 5 * top[-1]))
