"""The built-in metrics' formulas, for one model's predictions.

Each gives its score and each row's influence: the score's derivative by the log of that row's
weight. Influences sum to zero, and their squares to the variance that comes from drawing the rows.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SMALLEST_PROBABILITY = 1e-15


class Measured(NamedTuple):
    score: float
    influence: np.ndarray


def accuracy(probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Measured:
    return _mean(probabilities.argmax(axis=1) == truth, weights)


def balanced_accuracy(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> Measured:
    hits, sizes = probabilities.argmax(axis=1) == truth, np.bincount(truth, weights)
    shares = weights / sizes[truth]
    recalls, classes = np.bincount(truth, shares * hits), np.count_nonzero(sizes)
    return Measured(recalls.sum() / classes, shares * (hits - recalls[truth]) / classes)


def log_loss(probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Measured:
    known = truth < probabilities.shape[1]  # a label that training never saw has probability 0
    of_truth = probabilities[np.arange(len(truth)), truth * known] * known
    return _mean(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY), dtype=float), weights)


def f1(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, positive: int | None = None
) -> Measured:
    """Of one class, or else the mean over the classes that are true or predicted somewhere."""
    chosen, classes = probabilities.argmax(axis=1), max(probabilities.shape[1], truth.max() + 1)
    hits = chosen == truth
    mentions = np.bincount(truth, weights, classes) + np.bincount(chosen, weights, classes)
    counted = mentions > 0 if positive is None else np.arange(classes) == positive
    scale = counted / counted.sum() / np.where(mentions > 0, mentions, np.inf)
    parts = 2 * np.bincount(truth, weights * hits, classes) * scale
    cost = parts / np.where(mentions > 0, mentions, np.inf)
    return Measured(parts.sum(), weights * (2 * hits * scale[truth] - cost[truth] - cost[chosen]))


def roc_auc(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, positive: int | None = None
) -> Measured:
    return _against_the_rest(_roc_auc, probabilities, truth, weights, positive)


def average_precision(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, positive: int | None = None
) -> Measured:
    return _against_the_rest(_average_precision, probabilities, truth, weights, positive)


def rmse(predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Measured:
    square, influence = _mean((predicted - truth) ** 2, weights)
    return Measured(np.sqrt(square), influence / (2 * np.sqrt(square) or 1))


def mae(predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Measured:
    return _mean(np.abs(predicted - truth), weights)


def r2(predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Measured:
    if not np.ptp(truth):  # a constant target leaves nothing to explain
        return Measured(0.0, np.zeros(len(truth)))
    errors = _mean((predicted - truth) ** 2, weights)
    spread = _mean((truth - np.average(truth, weights=weights)) ** 2, weights)
    left = errors.score / spread.score
    return Measured(1 - left, (left * spread.influence - errors.influence) / spread.score)


def _mean(values: np.ndarray, weights: np.ndarray) -> Measured:
    total = weights.sum()
    mean = (values * weights).sum() / total
    return Measured(mean, weights * (values - mean) / total)


def _against_the_rest(
    measure: Callable[[np.ndarray, np.ndarray, np.ndarray], Measured],
    probabilities: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray,
    positive: int | None,
) -> Measured:
    """One class against all others, or the mean of that over the classes. NaN without both."""
    present = np.flatnonzero(np.bincount(truth))
    labels = [c for c in present if c < probabilities.shape[1] and positive in (None, c)]
    if len(present) < 2 or not labels:
        return Measured(np.nan, np.zeros(len(truth)))
    score, influence = 0.0, np.zeros(len(truth))
    for label in labels:
        own = measure(np.ascontiguousarray(probabilities[:, label]), truth == label, weights)
        score, influence = score + own.score, influence + own.influence
    return Measured(score / len(labels), influence / len(labels))


def _roc_auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Measured:
    """The chance that a positive row outscores a negative one, with DeLong's influences."""
    # Only the positives are sorted, so that many classes cost little more than two.
    levels, level = np.unique(scores[positive], return_inverse=True)
    shares = weights / np.where(positive, weights[positive].sum(), weights[~positive].sum())
    below = np.searchsorted(levels, scores)
    reached = below + (levels.take(below, mode="clip") == scores)
    positives = np.append(0, np.bincount(level, shares[positive]).cumsum())
    wins = 1 - (positives[below] + positives[reached]) / 2
    negatives = sum(np.bincount(at, shares * ~positive, len(levels) + 1) for at in (below, reached))
    wins[positive] = np.cumsum(negatives)[level] / 2
    score = (shares[positive] * wins[positive]).sum()
    return Measured(score, shares * (wins - score))


def _average_precision(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> Measured:
    """The mean, over positive rows, of the precision among the rows that score as high."""
    levels, level = np.unique(scores[positive], return_inverse=True)
    reached = np.searchsorted(levels, scores, side="right")
    found = np.bincount(level, weights[positive])
    flagged = np.bincount(reached, weights)[:0:-1].cumsum()[::-1]
    precision = found[::-1].cumsum()[::-1] / flagged
    score = (found * precision).sum() / found.sum()
    gain = np.append(0, np.cumsum(found / flagged))
    dilution = np.append(0, np.cumsum(found * precision / flagged))
    slopes = positive * (precision[reached - 1] - score + gain[reached]) - dilution[reached]
    return Measured(score, weights * slopes / found.sum())
