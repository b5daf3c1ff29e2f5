"""Scores on labelled rows, with their intervals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jaxmlp.data import Dataset
from jaxmlp.metrics import Metric, metrics_like
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.diagnostics import diagnose
from jaxmlp.stats import Estimate, Interval, Sample, confidence_interval, mean_of, score_interval

PERIODS = 10
MOST_RANKED_CLASSES = 100  # beyond that, ROC-AUC and average precision only when asked for


@dataclass(frozen=True)
class Evaluation:
    """`ensemble` is the whole model's score, and `mean` what one of its members scores.

    A member is one network or, in a blend, the blend of one network of each configuration.
    """

    metric: str
    scores: list[float]  # one per member
    mean: float
    interval: Interval | None  # of the mean over seeds, on these rows
    interval_normal: Interval | None  # the same with 1.96 for Student's t
    interval_with_rows: Interval | None  # of the mean over seeds and rows
    ensemble: float
    metrics: dict[str, dict[str, float]]  # the mean and ensemble under every metric of the task
    detail: dict[str, Any] = field(repr=False)  # what the report plots: see `diagnose`
    ensemble_interval: Interval | None = None  # over rows: what to expect of it on new data
    seed_errors: dict[str, float] = field(default_factory=dict)  # of the mean, for every metric


def evaluate(
    together: np.ndarray,
    members: Iterable[np.ndarray],
    rows: Dataset,
    metric: Metric,
    calibration: Calibration,
) -> Evaluation:
    """Judge a model's calibrated predictions, and its members' uncalibrated ones."""
    sample = sample_of(rows)

    def judged(predictions: np.ndarray) -> tuple[Estimate, dict[str, float]]:
        estimate = sample.estimate(calibration.for_metric(predictions, metric), metric)
        return estimate, scores_of(predictions, calibration, rows, metric)

    whole, ensemble = judged(together)
    estimates, alone = zip(*(judged(calibration.apply(own)) for own in members), strict=True)
    mean, by_metric = mean_of(estimates), {name: [own[name] for own in alone] for name in ensemble}
    scores = by_metric[metric.name]
    defined = np.isfinite(scores).all()  # ROC-AUC is not, on rows of one class
    return Evaluation(
        metric=metric.name,
        scores=scores,
        mean=mean.value,
        interval=confidence_interval(scores) if defined else None,
        interval_normal=confidence_interval(scores, method="normal") if defined else None,
        interval_with_rows=score_interval(mean, sample, metric),
        ensemble=whole.value,
        metrics={
            n: {"mean": float(np.mean(s)), "ensemble": ensemble[n]} for n, s in by_metric.items()
        },
        detail=diagnose(together, rows, calibration, metric.positive),
        ensemble_interval=score_interval(whole, sample, metric),
        seed_errors={
            n: float(np.std(s) / np.sqrt(max(len(s) - 1, 1))) for n, s in by_metric.items()
        },
    )


def scores_of(
    predictions: np.ndarray, calibration: Calibration, rows: Dataset, metric: Metric
) -> dict[str, float]:
    """The scores of calibrated predictions under every metric of the task."""
    labels, truth = calibration.tilt(predictions), rows.codes
    return {
        name: float(each.score(labels if each.judges_labels else predictions, truth, rows.weights))
        for name, each in _reported(metric, rows).items()
    }


def _reported(metric: Metric, rows: Dataset) -> dict[str, Metric]:
    """The metrics to give beside the chosen one."""
    few = len(rows.classes or ()) <= MOST_RANKED_CLASSES
    return {
        name: each
        for name, each in metrics_like(metric).items()
        if few or name == metric.name or name not in ("roc_auc", "average_precision")
    }


def sample_of(rows: Dataset) -> Sample:
    return Sample(rows.codes, rows.weights, independent_units(rows))


def independent_units(rows: Dataset, among: Any = slice(None)) -> np.ndarray:
    """The rows' clusters. Neighbours in time err alike, so times are merged into a few periods."""
    clusters = rows.clusters(among)
    if rows.times is None:
        return clusters
    return np.searchsorted(np.sort(clusters), clusters) * PERIODS // len(clusters)
