"""Prediction intervals from held-out residuals, each measured against its row's usual error.

The usual error comes from a few small boosted trees, on the prediction and the features. Each half
of the rows is measured by trees grown on the other half, so no residual has shaped its own scale.
"""

from numbers import Real

import msgspec
import numpy as np

from jaxmlp.errors import InputError

MOST_RESIDUALS = 1999
MOST_GROWING_ROWS = 4000
MOST_FEATURES, MOST_COLUMNS = 500, 24  # those that are looked at, and the best of them
BINS, DEPTH, RATE, MOST_TREES, PATIENCE = 32, 3, 0.25, 40, 4
PRIOR_ROWS = 20  # of average error, added to each leaf


class Tree(msgspec.Struct, frozen=True):
    """Asks every row the same questions. Column 0 is the prediction, and the features follow."""

    columns: tuple[int, ...]
    cuts: tuple[float, ...]
    leaves: tuple[float, ...]  # added to the log of the scale

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        answers = inputs[:, self.columns] > np.array(self.cuts)
        return np.array(self.leaves)[answers @ 2 ** np.arange(len(self.cuts))]


class Conformal(msgspec.Struct, frozen=True):
    residuals: tuple[float, ...]  # scaled, in order, and evenly spaced in probability
    halves: tuple[tuple[Tree, ...], ...] = ()  # the log of the scale is their mean
    never_negative: bool = False

    def require_supported(self, coverage: float) -> None:
        count = len(self.residuals)
        if not isinstance(coverage, Real) or not 0 < coverage < 1:
            raise InputError(f"coverage must be between 0 and 1, such as 0.9, not {coverage!r}.")
        if coverage > (most := (count - 1) / (count + 1)):
            raise InputError(
                f"This model's {count:,} held-out residuals support a coverage of at most "
                f"{np.floor(most * 1000) / 1000:g}, not {coverage:g}."
            )

    def interval(
        self, predictions: np.ndarray, features: np.ndarray | None, coverage: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's low and high end. The outcome is as likely to fall below as above."""
        self.require_supported(coverage)
        count = len(self.residuals)
        ends = np.array([1 - coverage, 1 + coverage]) / 2
        below, above = np.interp(ends * (count + 1), np.arange(1, count + 1), self.residuals)
        inputs = _inputs(predictions, features)
        scale = np.exp(np.mean([_log_scale(half, inputs) for half in self.halves or [()]], axis=0))
        low, high = predictions + min(below, 0) * scale, predictions + max(above, 0) * scale
        return np.maximum(low, np.minimum(predictions, 0)) if self.never_negative else low, high


def fit_conformal(
    predictions: np.ndarray, truth: np.ndarray, weights: np.ndarray, features: np.ndarray | None
) -> Conformal:
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    residuals, inputs = (truth - predictions)[rows], _inputs(predictions, features)[rows]
    sizes, halves = np.abs(residuals), []
    if sizes.any() and len(rows) >= 4 * PRIOR_ROWS:
        sizes /= sizes.mean()
        first, second = np.array_split(np.arange(len(rows)), 2)
        for grown, held in ((first, second), (second, first)):
            own, other = grown[:MOST_GROWING_ROWS], held[:MOST_GROWING_ROWS]
            halves.append(_boost(inputs[own], sizes[own], inputs[other], sizes[other]))
            residuals[held] /= np.exp(_log_scale(halves[-1], inputs[held]))
    count = min(len(rows), MOST_RESIDUALS)
    levels = np.arange(1, count + 1) / (count + 1)
    kept = np.quantile(residuals, levels, weights=weights[rows], method="inverted_cdf")
    return Conformal(tuple(kept.tolist()), tuple(halves), bool(truth[rows].min() >= 0))


def _inputs(predictions: np.ndarray, features: np.ndarray | None) -> np.ndarray:
    others = [] if features is None else [features[:, :MOST_FEATURES]]
    return np.column_stack([predictions, *others])


def _log_scale(trees: tuple[Tree, ...], inputs: np.ndarray) -> np.ndarray:
    return sum((tree(inputs) for tree in trees), np.zeros(len(inputs)))


def _boost(
    inputs: np.ndarray, sizes: np.ndarray, held_inputs: np.ndarray, held_sizes: np.ndarray
) -> tuple[Tree, ...]:
    """Trees for the log of the mean size, for as long as the held rows' Laplace loss falls."""
    edges = np.quantile(inputs, np.arange(1, BINS) / BINS, axis=0).T
    bins = np.array([np.searchsorted(e, column) for e, column in zip(edges, inputs.T, strict=True)])
    columns = np.argsort(-_gains(bins, np.zeros(len(sizes), int), sizes).max(axis=1))[:MOST_COLUMNS]
    bins, edges = bins[columns], edges[columns]
    trees: list[Tree] = []
    held_logs, losses = np.zeros(len(held_sizes)), [held_sizes.mean()]
    while len(trees) < min(MOST_TREES, int(np.argmin(losses)) + PATIENCE):
        leaf, asked, cuts = np.zeros(len(sizes), int), [], []
        for level in range(DEPTH):
            column, edge = divmod(int(_gains(bins, leaf, sizes).argmax()), BINS - 1)
            leaf += (bins[column] > edge) * 2**level
            asked.append(int(columns[column]))
            cuts.append(float(edges[column, edge]))
        totals, counts = (np.bincount(leaf, w, 2**DEPTH) + PRIOR_ROWS for w in (sizes, None))
        leaves = RATE * np.log(totals / counts)
        trees.append(Tree(tuple(asked), tuple(cuts), tuple(leaves.tolist())))
        sizes = sizes / np.exp(leaves[leaf])
        held_logs += trees[-1](held_inputs)
        losses.append(np.mean(held_logs + held_sizes / np.exp(held_logs)))
    return tuple(trees[: np.argmin(losses)])


def _gains(bins: np.ndarray, leaf: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The likelihood, up to a constant, after splitting every leaf: (columns, edges)."""
    shape = len(bins), leaf.max() + 1, BINS
    cells = ((np.arange(len(bins))[:, None] * shape[1] + leaf) * BINS + bins).ravel()
    totals, counts = (
        np.bincount(cells, w, np.prod(shape)).reshape(shape).cumsum(axis=2)
        for w in (np.tile(sizes, len(bins)), None)
    )

    def likelihood(total: np.ndarray, count: np.ndarray) -> np.ndarray:
        return -(count + PRIOR_ROWS) * np.log((total + PRIOR_ROWS) / (count + PRIOR_ROWS))

    right = likelihood(totals[..., -1:] - totals, counts[..., -1:] - counts)
    return (likelihood(totals, counts) + right).sum(axis=1)[:, :-1]
