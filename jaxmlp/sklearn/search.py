"""`jaxmlp.search` as scikit-learn estimators that take a raw table."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from jaxmlp.api.search import search
from jaxmlp.data import Dataset, Task, as_dataset
from jaxmlp.data.loading import load
from jaxmlp.data.options import Options
from jaxmlp.errors import InputError
from jaxmlp.progress import announce
from jaxmlp.sklearn.base import EnsembleEstimator


@dataclass(repr=False, eq=False)
class _Search(EnsembleEstimator):
    grid: Any = None
    _: KW_ONLY
    metric: Any = None
    seeds: int | None = None
    trials: int | None = None
    time_limit: float | None = None
    blend: bool | None = None
    race: bool = False
    network: Any = None
    group: str | None = None
    time: str | None = None
    keep: Any = ()
    random_state: Any = 0
    verbose: bool = False

    def _validated(self, X: Any, *y: Any, **options: Any) -> Any:
        """A frame keeps its text, dates and categories."""
        if not hasattr(X, "columns"):
            return super()._validated(X, *y, **options)
        if not len(X):
            raise InputError("The table has no rows.")
        validate_data(self, X, *y, reset=options.get("reset", True), skip_check_array=True)
        if not y:
            return X
        targets = check_array(column_or_1d(*y, warn=True), ensure_2d=False, dtype=None)
        check_consistent_length(X, targets)
        return X, targets

    def _rows(self, X: Any, y: np.ndarray, task: Task, weights: Any, groups: Any) -> Dataset:
        keep = (self.keep,) if isinstance(self.keep, str) else tuple(self.keep)
        group = self.group if groups is None else "none"
        rows, used = load((X, y), Options(task=task, group=group, time=self.time, keep=keep))
        if groups is not None:
            check_consistent_length(y, groups)
            rows = replace(rows, groups=np.unique(groups, return_inverse=True)[1][used])
        if weights is not None and not used.all():
            check_consistent_length(y, weights)
            weights = np.asarray(weights)[used]
        return as_dataset(rows, weights=weights)

    def _search(self, rows: Dataset, positive: Any = None) -> None:
        if self.verbose:
            announce("\n".join(rows.notes))
        self.result_ = search(
            rows,
            self.grid,
            metric=self.metric,
            positive=positive,
            seeds=self.seeds,
            seed=self._seed(),
            race=self.race,
            trials=self.trials,
            time_limit=self.time_limit,
            blend=self.blend,
            network=self.network,
            progress=bool(self.verbose),
        )
        self.ensemble_ = self.result_.ensemble


@dataclass(repr=False, eq=False)
class SearchClassifier(ClassifierMixin, _Search):
    """A search for the best network, or blend of networks, on a table as it comes.

    Text, categories, dates and missing values need no preparing. Columns that cannot help on new
    rows, such as IDs and copies of the target, are left out.

    Args:
        group: A column whose values stay on one side of every fold, or "none". By default inferred.
        time: A column that puts the rows in order, or "none". By default inferred.
        keep: Columns to use whatever they look like.
        random_state: What folds and seeds derive from: an int, a RandomState, or None for new ones.
        verbose: Whether to show how the table was read, and progress.

    The other arguments are those of `jaxmlp.search`.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        result_: The `jaxmlp.SearchResult`. Its `data["notes"]` say how the table was read.
        ensemble_: The `jaxmlp.Ensemble` that predicts.
    """

    _: KW_ONLY
    positive: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search on rows and their labels. Rows of one group stay on one side of every fold."""
        X, y = self._validated(X, y, ensure_min_samples=2)
        check_classification_targets(y)
        # As indices, labels stay apart that a file would be read as one, such as "1" and "1.0".
        classes, indices = np.unique(y, return_inverse=True)
        rows = self._rows(X, indices, "classification", sample_weight, groups)
        codes = rows.y.astype(np.int32)
        self._search(replace(rows, codes=codes, classes=tuple(classes.tolist())), self.positive)
        self.classes_ = classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label: the likeliest, unless the metric called for a threshold."""
        return self._predicted(X).values.astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, as (rows, classes)."""
        return self._predicted(X).scored


@dataclass(repr=False, eq=False)
class SearchRegressor(RegressorMixin, _Search):
    """`SearchClassifier` for a target that is a number."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search on rows and their targets. Rows of one group stay on one side of every fold."""
        X, y = self._validated(X, y, ensure_min_samples=2, y_numeric=True)
        self._search(self._rows(X, y.astype(np.float64), "regression", sample_weight, groups))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The model's prediction for each row."""
        return self._predicted(X).values
