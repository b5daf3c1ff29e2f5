"""Where a model errs on labelled rows, as the few numbers that the report plots."""

from typing import Any

import numpy as np

from jaxmlp.data import Dataset
from jaxmlp.metrics import rarer_class
from jaxmlp.models.calibration import Calibration
from jaxmlp.stats import wilson_interval

MOST_PLOTTED_ROWS = 2000
MOST_CONFUSED = 100  # classes in a confusion matrix, which grows with their square
MOST_MISTAKES = 5
MOST_CURVES, CURVE_POINTS = 6, 200
BIN_EDGES = 0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 0.99
FEWEST_IN_BIN = 10


def diagnose(
    predictions: np.ndarray, rows: Dataset, calibration: Calibration, positive: int | None
) -> dict[str, Any]:
    """For numbers `scatter`; for classes `confusion`, `mistakes`, `curves` and `reliability`."""
    present = rows.present()
    predictions, truth = predictions[present], rows.codes[present]
    if rows.classes is None:
        shown = np.sort(np.random.default_rng(0).permutation(len(truth))[:MOST_PLOTTED_ROWS])
        return {
            "scatter": {"true": truth[shown].tolist(), "predicted": predictions[shown].tolist()}
        }

    labels, classes = list(rows.classes), predictions.shape[1]
    weights = np.ones(len(truth)) if rows.weights is None else rows.weights[present]
    chosen = calibration.tilt(predictions).argmax(axis=1)
    detail: dict[str, Any] = {"mistakes": commonest_mistakes(truth, chosen, labels)}
    if len(labels) <= MOST_CONFUSED:
        counts = np.zeros((len(labels),) * 2, int)
        np.add.at(counts, (truth, chosen), 1)
        detail["confusion"] = {"labels": labels, "counts": counts.tolist()}

    if positive is None and classes == 2:
        positive = rarer_class(truth, weights)
    if positive is None:  # the classes that are recalled worst
        sizes = np.bincount(truth, minlength=classes)[:classes]
        recalls = np.bincount(truth, truth == chosen, classes)[:classes] / np.maximum(sizes, 1)
        drawn = sorted(np.argsort(np.where(sizes, recalls, 2), kind="stable")[:MOST_CURVES])
        claimed, happened = predictions.max(axis=1), predictions.argmax(axis=1) == truth
    else:
        drawn, claimed, happened = [positive], predictions[:, positive], truth == positive
    detail["curves"] = [
        {"label": labels[c]} | _curves(predictions[:, c], truth == c, chosen == c, weights)
        for c in drawn
        if 0 < (truth == c).sum() < len(truth)
    ]
    about = None if positive is None else labels[positive]
    return detail | {"reliability": {"label": about} | _reliability(claimed, happened, weights)}


def commonest_mistakes(truth: np.ndarray, chosen: np.ndarray, labels: list[Any]) -> list[dict]:
    wrong, sizes = truth != chosen, np.bincount(truth)
    pairs, counts = np.unique(
        truth[wrong] * np.int64(len(labels)) + chosen[wrong], return_counts=True
    )
    first = np.argsort(-counts, kind="stable")[:MOST_MISTAKES]
    return [
        {
            "true": labels[true],
            "predicted": labels[predicted],
            "rows": int(n),
            "of": int(sizes[true]),
        }
        for true, predicted, n in zip(
            *np.divmod(pairs[first], len(labels)), counts[first], strict=True
        )
    ]


def _curves(
    scores: np.ndarray, positive: np.ndarray, flagged: np.ndarray, weights: np.ndarray
) -> dict[str, Any]:
    """The rates as the threshold falls, and under `chosen` those of the model's own decisions."""
    level = np.unique(-scores, return_inverse=True)[1]
    hits, alarms = (np.bincount(level, weights * side).cumsum() for side in (positive, ~positive))

    def rates(true: np.ndarray, false: np.ndarray) -> dict[str, Any]:
        return {
            "recall": np.round(true / hits[-1], 4).tolist(),
            "false_positive_rate": np.round(false / alarms[-1], 4).tolist(),
            "precision": np.round(true / np.maximum(true + false, 1e-300), 4).tolist(),
        }

    # Evenly along the ROC curve, which keeps its corner however rare the positives are.
    travelled = hits / hits[-1] + alarms / alarms[-1]
    kept = np.unique(np.searchsorted(travelled, np.linspace(0, 2, CURVE_POINTS)))
    chosen = rates(*(weights[flagged & side].sum() for side in (positive, ~positive)))
    return rates(hits[kept], alarms[kept]) | {"chosen": chosen}


def _reliability(claimed: np.ndarray, happened: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """In bins of probability, the mean probability and how often the event came true."""
    bins = np.searchsorted(BIN_EDGES, claimed, side="right")
    points, pending = [], np.zeros(len(bins), bool)
    for number in range(len(BIN_EDGES) + 1):  # a thin bin joins the next
        pending |= bins == number
        left = (bins > number).sum()
        if pending.any() and (not left or min(pending.sum(), left) >= FEWEST_IN_BIN):
            shares = weights[pending] / weights[pending].sum()
            observed = min(shares @ happened[pending], 1)
            interval = wilson_interval(observed, 1 / (shares @ shares))
            points.append((shares @ claimed[pending], observed, *interval))
            pending[:] = False
    columns = np.round(points, 4).T.tolist()
    return dict(zip(("predicted", "observed", "low", "high"), columns, strict=True))
