"""Metrics, each a function of sums over rows, so that weights and the bootstrap serve them all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jaxmlp.data import Encoding
from jaxmlp.errors import InputError, unknown

SMALLEST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Metric:
    """Predictions are class probabilities (..., rows, classes) or numbers (..., rows)."""

    name: str
    label: str
    task: str
    higher_is_better: bool
    row_terms: Callable[[np.ndarray, np.ndarray], list[np.ndarray]]
    combine: Callable[[np.ndarray], np.ndarray]

    @property
    def is_proportion(self) -> bool:
        return self.name.endswith("accuracy")

    def terms(self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """Each row's weighted contribution, as (..., rows, terms)."""
        terms = np.stack(np.broadcast_arrays(*self.row_terms(predicted, y)), axis=-1, dtype=float)
        return terms if weights is None else terms * weights[:, None]

    def score(
        self, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        return self.combine(self.terms(predicted, y, weights).sum(axis=-2))

    def clip(self, interval: tuple[float, float]) -> tuple[float, float]:
        """An interval without the part that no score can reach, as few seeds' often has."""
        lowest = -np.inf if self.name == "r2" else 0
        low, high = np.clip(interval, lowest, 1 if self.higher_is_better else np.inf)
        return float(low), float(high)

    def show(self, value: float | None) -> str:
        """A score as people read it."""
        if value is None or np.isnan(value):
            return "–"
        if self.is_proportion:
            return f"{value:.2%}"
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:#.4g}"


def interpret(scores: np.ndarray, encoding: Encoding) -> np.ndarray:
    """Scores (..., rows, outputs) as probabilities, or as numbers in the user's units."""
    if encoding.classes is None:
        return encoding.restore(scores[..., 0])
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True), dtype=float)
    return odds / odds.sum(axis=-1, keepdims=True)


def _hits(probabilities: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [probabilities.argmax(axis=-1) == y, np.ones(len(y))]


def _hits_by_class(probabilities: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    hits, members = probabilities.argmax(axis=-1) == y, [y == label for label in np.unique(y)]
    return [hits & member for member in members] + members


def _surprise(probabilities: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    of_truth = (probabilities * (np.arange(probabilities.shape[-1]) == y[:, None])).sum(axis=-1)
    return [-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)), np.ones(len(y))]


def _squares(predicted: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    centred = y - y.mean()
    return [(predicted - y) ** 2, np.ones(len(y)), centred, centred**2]


def _distances(predicted: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    return [np.abs(predicted - y), np.ones(len(y))]


def _mean(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / sums[..., 1]


def _mean_recall(sums: np.ndarray) -> np.ndarray:
    hits, rows = np.split(sums, 2, axis=-1)
    return (hits / np.where(rows > 0, rows, 1)).sum(axis=-1) / (rows > 0).sum(axis=-1)


def _explained(sums: np.ndarray) -> np.ndarray:
    residual, rows, total, squares = np.moveaxis(sums, -1, 0)
    spread = squares - total**2 / rows
    varies = spread > 1e-12 * squares  # a constant target leaves nothing to explain
    return np.where(varies, 1 - residual / np.where(varies, spread, 1), 0)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "classification", True, _hits, _mean),
        Metric(
            "balanced_accuracy",
            "balanced accuracy",
            "classification",
            True,
            _hits_by_class,
            _mean_recall,
        ),
        Metric("log_loss", "log loss", "classification", False, _surprise, _mean),
        Metric("rmse", "RMSE", "regression", False, _squares, lambda sums: np.sqrt(_mean(sums))),
        Metric("mae", "MAE", "regression", False, _distances, _mean),
        Metric("r2", "R²", "regression", True, _squares, _explained),
    )
}


def find_metric(name: str | None, task: str) -> Metric:
    """The named metric, or the task's default: accuracy or RMSE."""
    suited = [metric.name for metric in METRICS.values() if metric.task == task]
    if name is not None and name not in METRICS:
        raise unknown("metric", name, METRICS)
    if name is not None and name not in suited:
        raise InputError(f"The metric {name} does not suit {task}; use {' or '.join(suited)}.")
    return METRICS[name or suited[0]]
