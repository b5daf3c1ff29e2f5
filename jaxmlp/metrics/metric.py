"""A metric, with all that training, choosing and printing need to know about it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jaxmlp.errors import InputError, unknown
from jaxmlp.metrics import measures
from jaxmlp.metrics.measures import Measured

MetricFunction = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]
CLASSES, NUMBERS = "classification", "regression"


@dataclass(frozen=True)
class Metric:
    """`function(predictions, truth, weights)` scores one model.

    Predictions are probabilities (rows, classes) or numbers (rows,) in the user's units. Truth is
    class indices or numbers. Weights are always given, and are positive.
    """

    name: str
    function: Callable[..., Any]
    task: str
    higher_is_better: bool
    label: str = ""
    loss: str = ""  # the training loss that suits it
    thresholded: bool = False  # whether to fit a threshold, or class offsets, for it
    is_proportion: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)
    takes_positive: bool = False
    positive: int | None = None  # without one: the rarer of two classes, or the mean over more

    def __post_init__(self) -> None:
        usual = "cross_entropy" if self.task == CLASSES else "squared"
        object.__setattr__(self, "label", self.label or self.name.replace("_", " "))
        object.__setattr__(self, "loss", self.loss or usual)

    @property
    def sign(self) -> int:
        """What to multiply a score by, for higher to be better."""
        return 1 if self.higher_is_better else -1

    @property
    def smooth(self) -> "Metric":
        """What a blend should minimise for this metric's sake: log loss, RMSE or MAE."""
        return METRICS[{"cross_entropy": "log_loss", "absolute": "mae"}.get(self.loss, "rmse")]

    @property
    def judges_labels(self) -> bool:
        """Whether it scores the class that is chosen, and not the probabilities."""
        return self.thresholded or self.name == "accuracy"

    @property
    def is_built_in(self) -> bool:
        return self.name in METRICS and self.function is METRICS[self.name].function

    def score(
        self, predictions: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """The scores of predictions that may have leading axes, such as one for the seeds."""
        leading = predictions.shape[: -2 if self.task == CLASSES else -1]
        scores = [self.measure(predictions[i], truth, weights).score for i in np.ndindex(leading)]
        return np.reshape(scores, leading)

    def measure(
        self, predictions: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None
    ) -> Measured:
        """One model's score, NaN if it diverged, and for a built-in metric each row's influence."""
        weights = np.ones(len(truth)) if weights is None else np.asarray(weights, float)
        influence = np.zeros(len(truth))
        if not np.isfinite(predictions).all() or not weights.any():
            return Measured(np.nan, influence)
        present = slice(None) if weights.all() else weights > 0
        rows = predictions[present], truth[present], weights[present]
        if not self.is_built_in:
            return Measured(self._call(*rows), influence)
        positive = self.positive
        if self.takes_positive and positive is None and predictions.shape[1] == 2:
            positive = rarer_class(truth, weights)
        score, influence[present] = self.function(*rows, *[positive] * self.takes_positive)
        return Measured(float(score), influence)

    def clip(self, interval: tuple[float, float]) -> tuple[float, float]:
        """An interval without the part that no score can reach, as few seeds' often has."""
        low, high = np.clip(interval, *self.bounds)
        return float(low), float(high)

    def show(self, value: float | None) -> str:
        """A score as people read it."""
        if value is None or np.isnan(value):
            return "–"
        if self.is_proportion:
            return f"{value:.2%}"
        if self.bounds[1] == 1 and value > -1e3:  # on a scale up to 1, places matter, not digits
            return f"{value:z.4f}"
        return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:#.4g}"

    def _call(self, *rows: np.ndarray) -> float:
        # Copies, since the same arrays go on to rank other models.
        try:
            return float(self.function(*(np.array(array) for array in rows)))
        except Exception as error:
            raise InputError(
                f"The metric {self.name} must take (predictions, truth, weights) and give a "
                f"number. With predictions of shape {rows[0].shape} it raised {error!r}."
            ) from error


def _share(function: Callable[..., Measured], label: str = "", **facts: Any) -> Metric:
    return Metric(function.__name__, function, CLASSES, True, label, bounds=(0, 1), **facts)


METRICS = {
    metric.name: metric
    for metric in (
        _share(measures.accuracy, is_proportion=True),
        _share(measures.balanced_accuracy, is_proportion=True, thresholded=True),
        Metric("log_loss", measures.log_loss, CLASSES, False, bounds=(0, np.inf)),
        _share(measures.roc_auc, "ROC-AUC", takes_positive=True),
        _share(measures.average_precision, takes_positive=True),
        _share(measures.f1, "F1", takes_positive=True, thresholded=True),
        Metric("rmse", measures.rmse, NUMBERS, False, "RMSE", bounds=(0, np.inf)),
        Metric("mae", measures.mae, NUMBERS, False, "MAE", "absolute", bounds=(0, np.inf)),
        Metric("r2", measures.r2, NUMBERS, True, "R²", bounds=(-np.inf, 1)),
    )
}


def find_metric(
    metric: str | MetricFunction | Metric | None,
    task: str,
    positive: int | None = None,
    classes: int = 2,
) -> Metric:
    """A metric by its name, from a function, or the task's default: accuracy or RMSE.

    `positive` is a class index. A function is tried on made-up rows with as many `classes` as the
    data has, to learn whether higher is better.
    """
    suited = [name for name, known in METRICS.items() if known.task == task]
    if callable(metric):
        metric = _from_function(metric, task, classes)
    elif not isinstance(metric, Metric):
        if metric is not None and metric not in METRICS:
            raise unknown("metric", metric, METRICS)
        metric = METRICS[metric or suited[0]]
    if metric.name in METRICS and not metric.is_built_in:  # results know a metric by its name
        metric = replace(metric, name=f"own_{metric.name}")
    if metric.task != task:
        raise InputError(f"The metric {metric.name} does not suit {task}; use {', '.join(suited)}.")
    if positive is not None and task != CLASSES:
        raise InputError("A positive class suits classification, and this is regression.")
    return metric if positive is None else replace(metric, positive=positive)


def metrics_like(metric: Metric) -> dict[str, Metric]:
    """Every built-in metric of `metric`'s task, with its positive class, and `metric` itself."""
    suited = [known for known in METRICS.values() if known.task == metric.task]
    return {m.name: replace(m, positive=metric.positive) for m in suited} | {metric.name: metric}


def rarer_class(truth: np.ndarray, weights: np.ndarray | None = None) -> int:
    """Which of two classes has less weight; the second if they are level."""
    first, second = np.bincount(truth, weights, 2)[:2]
    return int(second <= first)


def _from_function(function: MetricFunction, task: str, classes: int) -> Metric:
    name = getattr(function, "__name__", "score").replace("<lambda>", "score")
    metric = Metric(name, function, task, True)
    truth: np.ndarray
    if task == CLASSES:
        truth = np.arange(max(2 * classes, 100)) % classes
        # Nearly perfect: a probability of exactly 0 would break a logarithm.
        good = np.full((len(truth), classes), 0.01 / classes, np.float32)
        good[np.arange(len(truth)), truth] += 0.99
    else:
        truth = np.arange(1.0, 101.0)
        good = truth + 0.01
    poor = good[np.random.default_rng(0).permutation(len(truth))]
    lead = metric.score(good, truth) - metric.score(poor, truth)
    if not abs(lead) > 0:
        raise InputError(
            f"The metric {name} scores good and poor predictions alike, so say which way is "
            f"better: metric=jaxmlp.Metric({name!r}, function, {task!r}, higher_is_better=True)."
        )
    return replace(metric, higher_is_better=bool(lead > 0))
