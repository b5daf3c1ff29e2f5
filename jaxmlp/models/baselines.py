"""What an MLP has to beat: a constant guess and a linear model."""

from collections.abc import Sequence

import numpy as np

from jaxmlp.data import Dataset, Encoding, as_dataset
from jaxmlp.metrics import METRICS, interpret
from jaxmlp.models.linear import fit_linear


def score_baselines(
    rows: Dataset,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    encoding: Encoding,
    test: Dataset,
) -> dict[str, dict[str, float]]:
    """Fit both to `rows`, and give their test scores as {name: {metric: score}}.

    `splits` of `rows` choose the linear model's penalty, as they chose the MLP. Images get none.
    """
    if rows.images:
        return {}
    test = as_dataset(test, like=encoding)
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    x, y, classes = encoding.features(rows.x), encoding.targets(rows.codes), len(rows.classes or ())
    model = fit_linear(x, y, weights, classes, splits)
    linear = interpret(model.scores(encoding.features(test.x)), encoding)

    scores: dict[str, dict[str, float]] = {"constant": {}, "linear": {}}
    for name, metric in METRICS.items():
        if metric.task == rows.task:
            constant = np.broadcast_to(_best_constant(rows, weights, name), linear.shape)
            scores["constant"][name] = float(metric.score(constant, test.codes, test.weights))
            scores["linear"][name] = float(metric.score(linear, test.codes, test.weights))
    return scores


def _best_constant(rows: Dataset, weights: np.ndarray, metric: str) -> np.ndarray:
    """The classes' shares, the mean, or for the absolute error the median."""
    if rows.classes is not None:
        return np.bincount(rows.codes, weights, len(rows.classes)) / weights.sum()
    if metric == "mae":
        return np.quantile(rows.codes, 0.5, weights=weights, method="inverted_cdf")
    return np.average(rows.codes, weights=weights)
