"""Scores on labelled rows, with their intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxmlp.data import Dataset
from jaxmlp.metrics import Metric, metrics_like
from jaxmlp.stats import Interval, Sample, confidence_interval, score_interval

MOST_PLOTTED_ROWS = 2000


@dataclass(frozen=True)
class Evaluation:
    """`mean` is what one network scores; `ensemble` is the score of their averaged prediction."""

    metric: str
    scores: list[float]  # one per seed
    mean: float
    interval: Interval | None  # over seeds, on these rows
    interval_normal: Interval | None  # the same with 1.96 for Student's t
    interval_with_rows: Interval | None  # over seeds and rows: what to expect on new data
    ensemble: float
    metrics: dict[str, dict[str, float]]  # the mean and ensemble under every metric of the task
    # The ensemble's confusion {labels, counts[true][predicted]}, or a scatter {true, predicted}.
    detail: dict[str, Any]


def evaluate(predicted: np.ndarray, rows: Dataset, metric: Metric) -> Evaluation:
    """Judge the members' predictions, as `Ensemble.predict_members` gives them."""
    together = predicted.mean(axis=0)
    sample = Sample(rows.codes, rows.weights, rows.clusters())

    def scores_under(metric: Metric) -> list[float]:
        return [
            float(metric.score(own, rows.codes, rows.weights)) for own in (*predicted, together)
        ]

    scores = {name: scores_under(m) for name, m in metrics_like(metric).items()}
    *members, ensemble = scores[metric.name]
    return Evaluation(
        metric.name,
        members,
        float(np.mean(members)),
        confidence_interval(members),
        confidence_interval(members, method="normal"),
        score_interval(sample.estimate_mean(predicted, metric), sample, metric),
        ensemble,
        {name: {"mean": float(np.mean(s[:-1])), "ensemble": s[-1]} for name, s in scores.items()},
        _detail(together, rows),
    )


def _detail(together: np.ndarray, rows: Dataset) -> dict[str, Any]:
    if rows.classes is None:
        shown = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_PLOTTED_ROWS])
        return {
            "scatter": {"true": rows.codes[shown].tolist(), "predicted": together[shown].tolist()}
        }
    counts = np.zeros((len(rows.classes),) * 2, int)
    np.add.at(counts, (rows.codes, together.argmax(axis=-1)), 1)
    return {"confusion": {"labels": list(rows.classes), "counts": counts.tolist()}}
