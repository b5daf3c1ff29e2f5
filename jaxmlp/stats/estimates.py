"""A score together with its two kinds of luck: which rows were drawn, and which seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxmlp.metrics import Metric

MOST_BLOCKS = 1000
MOST_JACKKNIFED = 40  # blocks, when a metric is called once without each


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray  # of each block of rows; the squares sum to the rows' variance
    seed_variance: float = 0.0
    seeds: int = 1
    degrees: float = np.inf  # the most degrees of freedom that the rows can give
    is_root: bool = False  # of a mean square


class Sample:
    """Labelled rows in independent blocks. Estimates from one sample are paired, block by block.

    Rows with equal `clusters` (a group or a period) stay together. Beyond `MOST_BLOCKS`, clusters
    are dealt into blocks at random, which keeps them independent and bounds the cost.
    """

    def __init__(
        self,
        truth: np.ndarray,
        weights: np.ndarray | None = None,
        clusters: np.ndarray | None = None,
    ):
        self.truth = truth
        self.weights = np.ones(len(truth)) if weights is None else np.asarray(weights, float)
        present = np.flatnonzero(self.weights)
        units = np.arange(len(present))
        if clusters is not None:
            units = np.unique(clusters[present], return_inverse=True)[1]
        self.clusters = int(units.max()) + 1
        self.blocks = np.zeros(len(truth), int)
        self.blocks[present] = np.random.default_rng(0).permutation(self.clusters)[units]
        self.blocks %= MOST_BLOCKS

    def estimate(self, predictions: np.ndarray, metric: Metric) -> Estimate:
        """One fixed model's score."""
        score, influence = metric.measure(predictions, self.truth, self.weights)
        degrees = self._degrees(metric)
        # A derivative understates what one row does to R², or to the F1 of a few positives.
        jumps = metric.name == "r2" or (metric.name == "f1" and degrees < MOST_JACKKNIFED)
        if metric.is_built_in and not jumps:
            shares = np.bincount(self.blocks, self.weights) / self.weights.sum()
            shifts = np.bincount(self.blocks, influence) / np.where(shares < 1, 1 - shares, 1)
        else:
            blocks = self.blocks % MOST_JACKKNIFED
            without = (self.weights * (blocks != block) for block in range(blocks.max() + 1))
            shifts = score - np.array([metric.score(predictions, self.truth, w) for w in without])
        # Each shift is about what leaving a block out would change, so this is the jackknife.
        influence = (shifts - shifts.mean()) * np.sqrt(1 - 1 / len(shifts))
        return Estimate(score, influence, degrees=degrees, is_root=metric.name == "rmse")

    def estimate_mean(self, members: np.ndarray, metric: Metric) -> Estimate:
        """The mean score of models that differ in their seed, given seeds first."""
        return mean_of([self.estimate(predictions, metric) for predictions in members])

    def _degrees(self, metric: Metric) -> float:
        """A score about one class, or one against another, rests on the blocks that hold it."""
        if not metric.takes_positive and metric.name != "balanced_accuracy":
            return np.inf
        blocks, truth = self.blocks[self.weights > 0], self.truth[self.weights > 0]
        if metric.takes_positive and metric.positive is not None:
            positive = truth == metric.positive
            sides = [positive, ~positive] if metric.name == "roc_auc" else [positive]
        elif np.count_nonzero(np.bincount(truth)) <= 2:
            sides = [truth == truth[0], truth != truth[0]]
        else:
            return np.inf
        return max(min(len(np.unique(blocks[side])) for side in sides) - 1, 0)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The mean over seeds."""
    scores, seeds = [own.value for own in estimates], len(estimates)
    return estimates[0]._replace(
        value=float(np.mean(scores)),
        influence=np.mean([own.influence for own in estimates], axis=0),
        seed_variance=float(np.var(scores, ddof=1)) / seeds if seeds > 1 else 0.0,
        seeds=seeds,
    )
