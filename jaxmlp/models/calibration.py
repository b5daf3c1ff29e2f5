"""What held-out predictions teach about a model's outputs: how far to trust and where to cut."""

from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from jaxmlp.metrics import METRICS, Metric, rarer_class
from jaxmlp.metrics.measures import SMALLEST_PROBABILITY
from jaxmlp.models.conformal import Conformal, fit_conformal
from jaxmlp.stats import Sample, difference

MOST_VALUES = 1_000_000  # probabilities that a temperature is fitted on
MOST_SHARPENING = 5.0
THRESHOLDS = 60
STRENGTHS = 0.0, 0.25, 0.5, 0.75, 1.0, 1.25


class Calibration(msgspec.Struct, frozen=True):
    """Saved with a model. The default changes nothing."""

    temperature: float = 1.0
    offsets: tuple[float, ...] | None = None  # added to the log probabilities to choose a class
    conformal: Conformal | None = None
    positive: int | None = None  # the class that F1, ROC-AUC and a threshold are about

    def apply(self, predictions: np.ndarray) -> np.ndarray:
        """Calibrated probabilities (..., rows, classes). Numbers stay as they are."""
        if self.temperature == 1:
            return predictions
        odds = np.maximum(predictions, SMALLEST_PROBABILITY, dtype=float)
        odds **= 1 / self.temperature  # in place: with thousands of classes, a copy is large
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds

    def tilt(self, probabilities: np.ndarray) -> np.ndarray:
        """Calibrated probabilities, reweighted so that the largest is the class to predict."""
        if self.offsets is None:
            return probabilities
        odds = np.maximum(probabilities, SMALLEST_PROBABILITY, dtype=float)
        odds *= _softmax(np.array(self.offsets))
        odds /= odds.sum(axis=-1, keepdims=True)
        return odds

    def choose(self, uncalibrated: np.ndarray) -> np.ndarray:
        """The class to predict, from a network's own probabilities."""
        tilted = uncalibrated if self.offsets is None else self.tilt(self.apply(uncalibrated))
        return tilted.argmax(axis=-1)

    def for_metric(self, predictions: np.ndarray, metric: Metric) -> np.ndarray:
        """What `metric` should score, from calibrated predictions."""
        return self.tilt(predictions) if metric.judges_labels else predictions

    @property
    def threshold(self) -> float | None:
        """The probability above which the positive class, one of two, is predicted."""
        if self.offsets is None or len(self.offsets) != 2 or self.positive is None:
            return None
        return float(_softmax(np.array(self.offsets))[1 - self.positive])

    def facts(self) -> dict[str, Any]:
        """What results.json says of a classifier's calibration."""
        return {name: getattr(self, name) for name in ("temperature", "threshold")} | {
            "offsets": self.offsets and list(self.offsets)
        }


def fit_calibration(
    predictions: np.ndarray,
    truth: np.ndarray,
    weights: np.ndarray | None,
    metric: Metric,
    features: np.ndarray | None = None,
) -> Calibration:
    """From one held-out prediction for each row: (rows, classes) or (rows,).

    `features` are those rows' encoded inputs, on which a prediction interval's width may depend.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    if predictions.ndim == 1:
        return Calibration(conformal=fit_conformal(predictions, truth, weights, features))
    temperature = fit_temperature(predictions, truth, weights)
    offsets = fit_offsets(Calibration(temperature).apply(predictions), truth, weights, metric)
    return Calibration(temperature, offsets, positive=metric.positive)


def fit_temperature(probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> float:
    """The temperature of least log loss, or 1 unless that gains more than a standard error."""
    rows = np.flatnonzero((truth < probabilities.shape[1]) & (weights > 0))
    rows = np.random.default_rng(0).permutation(rows)[: MOST_VALUES // probabilities.shape[1]]
    if len(rows) < 2:
        return 1.0
    logs, truth, weights = _log(probabilities[rows]), truth[rows], weights[rows]
    # One imagined row with a random label keeps rows without a mistake from implying certainty.
    doubt = 1 / (len(rows) + 1)
    wanted = (1 - doubt) * logs[np.arange(len(rows)), truth] + doubt * logs.mean(axis=1)
    sharpness = 1.0
    for _ in range(20):  # Newton's method, on a convex function of 1 / temperature
        tempered = _softmax(sharpness * logs)
        mean = (tempered * logs).sum(axis=1)
        curvature = weights @ ((tempered * logs**2).sum(axis=1) - mean**2)
        step = np.clip(weights @ (wanted - mean) / (curvature + 1e-12), -sharpness / 3, sharpness)
        sharpness = np.clip(sharpness + step, 1 / MOST_SHARPENING, MOST_SHARPENING)
        if abs(step) < 1e-3:
            break
    sample, loss = Sample(truth, weights), METRICS["log_loss"]
    gain = difference(*(sample.estimate(_softmax(s * logs), loss) for s in (1, sharpness)))
    return float(1 / sharpness) if gain.value > gain.error else 1.0


def fit_offsets(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray | None, metric: Metric
) -> tuple[float, ...] | None:
    """The class offsets that serve `metric` best, or None if it has no threshold to fit."""
    if not metric.thresholded:
        return None
    classes = probabilities.shape[1]
    weights = (np.ones(len(truth)) if weights is None else weights) * (truth < classes)
    probabilities, truth, weights = (a[weights > 0] for a in (probabilities, truth, weights))
    if len(np.unique(truth)) < 2:
        return None
    if classes == 2 or (metric.takes_positive and metric.positive is not None):
        positive = rarer_class(truth, weights) if metric.positive is None else metric.positive
        cut = _fit_cut(probabilities, truth, weights, metric, positive)
        return tuple(-cut if label == positive else 0.0 for label in range(classes))
    # Dividing by each class's share is best for balanced accuracy; other metrics want less of it.
    rarity = -_log(np.average(probabilities, axis=0, weights=weights) + 1 / len(truth))
    scores = [metric.score(probabilities * np.exp(s * rarity), truth, weights) for s in STRENGTHS]
    return tuple((STRENGTHS[np.argmax(metric.sign * np.array(scores))] * rarity).tolist())


def _fit_cut(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray, metric: Metric, positive: int
) -> float:
    """The lead in log probability at which to predict `positive`.

    With few positives, the cut that scores best on these very rows follows their noise. So the
    rows are relabelled by a smooth curve, and the raw best is taken only if it is clearly better.
    """
    logs = _log(probabilities)
    lead, is_positive = logs[:, positive] - np.delete(logs, positive, 1).max(1), truth == positive
    if not is_positive.any():
        return 0.0
    yes = min(positive, 1)  # its index once all the other classes count as one
    levels = np.linspace(0, 1, THRESHOLDS // 2)
    cuts = np.unique([np.quantile(lead[side], levels) for side in (is_positive, ~is_positive)])
    cuts = np.union1d((cuts[1:] + cuts[:-1]) / 2, np.linspace(cuts[0], cuts[-1], THRESHOLDS))

    def decided(cut: float) -> np.ndarray:
        return np.eye(2, dtype=np.float32)[np.where(lead > cut, yes, 1 - yes)]

    def best(labels: np.ndarray, shares: np.ndarray, copies: int) -> float:
        scores = [two.score(np.tile(decided(cut), (copies, 1)), labels, shares) for cut in cuts]
        winners = cuts[metric.sign * np.array(scores) >= np.max(metric.sign * np.array(scores))]
        return float(winners[len(winners) // 2])

    two, labels = replace(metric, positive=yes), np.where(is_positive, yes, 1 - yes)
    chance = _logistic_fit(lead, is_positive, weights)
    soft = np.concatenate([weights * (1 - chance), weights * chance])
    smooth, raw = best(np.repeat([1 - yes, yes], len(lead)), soft, 2), best(labels, weights, 1)
    sample = Sample(labels, weights)
    gain = difference(*(sample.estimate(decided(cut), two) for cut in (raw, smooth)))
    return raw if gain.p_value < 0.01 else smooth


def _logistic_fit(lead: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Platt's scaling: each row's chance of being positive, as a logistic curve in `lead`."""
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    wanted = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    design = np.column_stack([lead - lead.mean(), np.ones(len(lead))])
    coefficients = np.zeros(2)
    for _ in range(30):
        chance = (1 + np.tanh(design @ coefficients / 2)) / 2
        hessian = design.T @ (design * (weights * chance * (1 - chance))[:, None])
        step = np.linalg.lstsq(hessian, design.T @ (weights * (wanted - chance)))[0]
        coefficients += step
        if np.abs(step).max() < 1e-4:
            break
    return chance


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, SMALLEST_PROBABILITY), dtype=float)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
