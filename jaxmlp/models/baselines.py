"""What an MLP has to beat: a constant guess, a linear model and gradient boosting."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data import Dataset, Encoding, as_dataset
from jaxmlp.data.splits import Split
from jaxmlp.metrics import Metric
from jaxmlp.models.calibration import Calibration, fit_offsets

MOST_VALUES = 10_000_000  # rows × inputs: larger tables are sampled
MOST_CLASSES, MOST_BOOSTED_CLASSES = 100, 30  # a round of boosting grows a tree for each class
# From this many classes on, half the rounds at twice the rate score as the defaults do.
MANY_CLASSES = 5
FEWER_ROUNDS = {"max_iter": 50, "learning_rate": 0.2, "l2_regularization": 0.1, "max_features": 0.5}
MOST_LEVELS = 255  # of a category in scikit-learn's boosting
PENALTIES = 100.0, 10.0, 1.0, 0.1, 0.01
CHOOSING_ROWS, SCORING_ROWS = 3000, 500


class Baseline(NamedTuple):
    predictions: np.ndarray  # for the test rows
    calibration: Calibration = Calibration()


def predict_baselines(
    rows: Dataset, splits: Sequence[Split], test: Dataset, metric: Metric
) -> dict[str, Baseline]:
    """Fit each to `rows`, as suits `metric`, and predict `test`. Images get none.

    `splits` of `rows` choose the linear model's penalty and any threshold, as they do the MLP's.
    """
    if rows.images:
        return {}
    classes = len(rows.classes or ())
    constant = _best_constant(rows, metric)
    baselines = {"constant": Baseline(np.broadcast_to(constant, (len(test), *constant.shape)))}
    if metric.name == "f1" and metric.positive is not None:  # only a positive guess scores at all
        offsets = tuple(100.0 * (label == metric.positive) for label in range(classes))
        baselines["constant"] = baselines["constant"]._replace(calibration=Calibration(1, offsets))
    if classes > MOST_CLASSES:
        return baselines

    from threadpoolctl import threadpool_limits

    problem = _Problem(rows, splits, test)
    baselines["linear"] = problem.solve(_linear(problem, metric), metric)
    if classes <= MOST_BOOSTED_CLASSES:
        make = _boosting(problem, metric, problem.merge_levels())
        # The search has the other cores, and threads that wait for a busy core waste theirs.
        with threadpool_limits(1, "openmp"):
            baselines["boosting"] = problem.solve(make, metric)
    return baselines


class _Problem:
    """Encoded rows, which any scikit-learn model can be fitted to."""

    def __init__(self, rows: Dataset, splits: Sequence[Split], test: Dataset):
        kept, most = rows.present(), MOST_VALUES // rows.x.shape[1]
        encoding = None
        while encoding is None or len(kept) > most:  # the encoding may widen the rows
            kept = _sample(kept, most, rows)
            sample = rows.take(kept)
            encoding = Encoding.fit(sample)
            most = max(MOST_VALUES // encoding.width, CHOOSING_ROWS)
        self.rows, self.encoding, self.classes = sample, encoding, len(rows.classes or ())
        self.x, self.y = encoding.training_features(sample), encoding.targets(sample.codes)
        self.test = encoding.features(as_dataset(test, like=encoding).x)
        self.weights = None if sample.weights is None else sample.weights / sample.weights.mean()
        latest_first = [_within(kept, split) for split in reversed(splits)]
        usable = [(own, held) for own, held in latest_first if len(held) and self._varies(own)]
        enough = np.searchsorted(np.cumsum([len(held) for _, held in usable]), SCORING_ROWS)
        self.splits = usable[: enough + 1]

    def merge_levels(self) -> np.ndarray:
        """Turn each category's one-hot inputs into one of level numbers, and mark those inputs."""
        sources, is_flag = self.encoding.sources, np.isin(self.x, (0, 1)).all(axis=0)
        groups = [np.flatnonzero(is_flag & (sources == source)) for source in np.unique(sources)]
        groups = [inputs for inputs in groups if 2 < len(inputs) < MOST_LEVELS]
        others = np.delete(np.arange(len(sources)), [i for inputs in groups for i in inputs])

        def merged(x: np.ndarray) -> np.ndarray:
            levels = (x[:, inputs] @ np.arange(1, len(inputs) + 1) for inputs in groups)
            return np.column_stack([x[:, others], *levels])

        self.x, self.test = merged(self.x), merged(self.test)
        return np.arange(self.x.shape[1]) >= len(others)

    def solve(self, make: Callable[[], Any], metric: Metric) -> Baseline:
        predictions = self.predict(self.fit(make()), self.test)
        if not metric.thresholded or not self.splits:
            return Baseline(predictions)
        parts = [self.predict(self.fit(make(), own), self.x[held]) for own, held in self.splits]
        held = np.concatenate([held for _, held in self.splits])
        offsets = fit_offsets(np.concatenate(parts), self.y[held], self.weights_of(held), metric)
        return Baseline(predictions, Calibration(offsets=offsets))

    def fit(self, model: Any, rows: Any = slice(None)) -> Any:
        return model.fit(self.x[rows], self.y[rows], sample_weight=self.weights_of(rows))

    def weights_of(self, rows: Any) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def predict(self, model: Any, features: np.ndarray) -> np.ndarray:
        if not self.classes:
            return self.encoding.restore(model.predict(features))
        probabilities = np.zeros((len(features), self.classes))
        probabilities[:, model.classes_] = model.predict_proba(features)
        return probabilities

    def _varies(self, rows: np.ndarray) -> bool:
        return len(np.unique(self.y[rows])) > 1


def _linear(problem: _Problem, metric: Metric) -> Callable[[], Any]:
    """Ridge or logistic regression, at the penalty that does best on held-out rows."""
    from sklearn.linear_model import LogisticRegression, Ridge

    def make(penalty: float) -> Any:
        if not problem.classes:
            return Ridge(penalty)
        model = LogisticRegression(tol=1e-3, max_iter=1000)
        has_alpha = "alpha" in model.get_params()  # scikit-learn 1.10 puts it in the place of C
        return model.set_params(**{"alpha": penalty} if has_alpha else {"C": 1 / penalty})

    def loss(penalty: float) -> float:
        total = 0.0
        for own, held in problem.splits:
            model = problem.fit(make(penalty), _sample(own, CHOOSING_ROWS, problem.rows))
            predictions = problem.predict(model, problem.x[held])
            truth, weights = problem.rows.codes[held], problem.weights_of(held)
            total += float(metric.smooth.score(predictions, truth, weights))
        return total

    losses: list[float] = []
    for penalty in PENALTIES:  # strongest first, until it stops helping: weak ones are slow
        losses.append(loss(penalty))
        if losses[-1] > 0.998 * min(losses[:-1], default=np.inf):
            break
    return lambda: make(PENALTIES[np.argmin(losses)] if problem.splits else 1.0)


def _boosting(problem: _Problem, metric: Metric, categories: np.ndarray) -> Callable[[], Any]:
    """scikit-learn's defaults, with the loss that suits the metric."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    settings: dict[str, Any] = {"random_state": 0, "categorical_features": categories}
    if not problem.classes:
        loss = "absolute_error" if metric.loss == "absolute" else "squared_error"
        return lambda: HistGradientBoostingRegressor(loss, **settings)
    if problem.classes >= MANY_CLASSES:
        settings |= FEWER_ROUNDS
    if np.unique(problem.y, return_counts=True)[1].min() < 20:  # too few to split some off
        settings["early_stopping"] = False
    return lambda: HistGradientBoostingClassifier(**settings)


def _best_constant(rows: Dataset, metric: Metric) -> np.ndarray:
    """The classes' shares, the mean, or for the absolute error the median."""
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    if rows.classes is not None:
        return np.bincount(rows.codes, weights, len(rows.classes)) / weights.sum()
    if metric.loss == "absolute":
        return np.quantile(rows.codes, 0.5, weights=weights, method="inverted_cdf")
    return np.average(rows.codes, weights=weights)


def _sample(indices: np.ndarray, most: int, rows: Dataset) -> np.ndarray:
    """At most `most` of the `indices` into `rows`, with every class among them."""
    drawn = np.random.default_rng(0).permutation(indices)
    firsts = np.unique(rows.codes[drawn], return_index=True)[1] if rows.classes else [0]
    return np.sort(np.append(drawn[firsts], np.delete(drawn, firsts))[:most])


def _within(kept: np.ndarray, split: Split) -> Split:
    """A split's rows, as positions among `kept`."""
    own, held = (np.flatnonzero(np.isin(kept, side)) for side in split)
    return own, held
