"""Scores on labelled rows, with their intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxmlp.data import Dataset
from jaxmlp.metrics import METRICS, Metric
from jaxmlp.stats import Interval, bootstrap_interval, confidence_interval, wilson_interval

MOST_PLOTTED_ROWS = 2000
PERIODS = 10


@dataclass(frozen=True)
class Evaluation:
    """`mean` is what one network scores; `ensemble` is the score of their averaged prediction."""

    metric: str
    scores: list[float]  # one per seed
    mean: float
    interval: Interval | None  # over seeds, on these rows
    interval_normal: Interval | None  # the same with 1.96 for Student's t
    interval_with_rows: Interval  # over seeds and rows: what to expect on new data
    ensemble: float
    metrics: dict[str, dict[str, float]]  # the mean and ensemble under every metric of the task
    # The ensemble's confusion {labels, counts[true][predicted]}, or a scatter {true, predicted}.
    detail: dict[str, Any]


def evaluate(predicted: np.ndarray, rows: Dataset, metric: Metric) -> Evaluation:
    """Judge the members' predictions, as `Ensemble.predict_members` gives them."""
    together = predicted.mean(axis=0)

    def scores_under(metric: Metric) -> list[float]:
        return [
            float(metric.score(own, rows.codes, rows.weights)) for own in (*predicted, together)
        ]

    scores = {m.name: scores_under(m) for m in METRICS.values() if m.task == rows.task}
    *members, ensemble = scores[metric.name]
    return Evaluation(
        metric.name,
        members,
        float(np.mean(members)),
        confidence_interval(members),
        confidence_interval(members, method="normal"),
        _interval_with_rows(predicted, rows, metric, members),
        ensemble,
        {name: {"mean": float(np.mean(s[:-1])), "ensemble": s[-1]} for name, s in scores.items()},
        _detail(together, rows),
    )


def _interval_with_rows(
    predicted: np.ndarray, rows: Dataset, metric: Metric, scores: list[float]
) -> Interval:
    """The bootstrap's interval, widened where few seeds or few errors make it too narrow."""
    present = rows.present()
    terms = metric.terms(predicted, rows.codes, rows.weights)[:, present]
    groups = None if rows.groups is None else rows.groups[present]
    intervals = [bootstrap_interval(terms, metric.combine, groups), confidence_interval(scores)]
    if rows.times is not None:  # neighbours in time err alike, so whole periods are redrawn too
        times = rows.times[present]
        periods = np.searchsorted(np.sort(times), times) * PERIODS // len(times)
        intervals.append(bootstrap_interval(terms, metric.combine, periods))
    if metric.is_proportion:
        y, shares = (
            rows.codes[present],
            (np.ones(len(rows)) if rows.weights is None else rows.weights)[present],
        )
        if metric.name == "balanced_accuracy":
            shares = shares / np.bincount(y, shares)[y]
        intervals.append(
            wilson_interval(float(np.mean(scores)), shares.sum() ** 2 / (shares**2).sum())
        )
    lows, highs = zip(*filter(None, intervals), strict=True)
    return metric.clip((min(lows), max(highs)))


def _detail(together: np.ndarray, rows: Dataset) -> dict[str, Any]:
    if rows.classes is None:
        shown = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_PLOTTED_ROWS])
        return {
            "scatter": {"true": rows.codes[shown].tolist(), "predicted": together[shown].tolist()}
        }
    counts = np.zeros((len(rows.classes),) * 2, int)
    np.add.at(counts, (rows.codes, together.argmax(axis=-1)), 1)
    return {"confusion": {"labels": list(rows.classes), "counts": counts.tolist()}}
