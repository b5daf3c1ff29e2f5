"""Seed ensembles as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass, field, make_dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from jaxmlp.config import AXES, Config
from jaxmlp.data import Dataset, Schema, as_dataset
from jaxmlp.data.matrix import as_matrix
from jaxmlp.models.fitting import fit_folds
from jaxmlp.sklearn.base import EnsembleEstimator
from jaxmlp.training.folds import Folds

_OWN_DEFAULTS = {"weight_decay": None, "dropout": 0.1, "input_noise": 0.1}

# scikit-learn wants every parameter in the signature, so the axes' declarations become fields.
_Axes: Any = make_dataclass(
    "_Axes",
    [
        (name, Any, field(default=_OWN_DEFAULTS.get(name, axis.default), kw_only=name != "hidden"))
        for name, axis in AXES.items()
        if name != "label_smoothing"
    ],
    repr=False,
    eq=False,
)


@dataclass(repr=False, eq=False)
class _SeedEnsemble(_Axes, EnsembleEstimator):
    _: KW_ONLY
    seeds: int = 10
    random_state: Any = 0

    def _train(self, rows: Dataset, sample_weight: Any) -> Self:
        rows = as_dataset(rows, weights=sample_weight)
        settings = {name: value for name, value in self.get_params().items() if name in AXES}
        if self.weight_decay is None:
            # Fewer rows need more; SGD's decay is an L2 penalty, and acts far more strongly.
            adam = Config(optimizer=self.optimizer).optimizer != "sgd"
            settings["weight_decay"] = min(1, 1000 / len(rows.present())) if adam else 1e-4
        names = tuple(getattr(self, "feature_names_in_", ()))
        target = "y"
        while target in names:
            target += "_"
        rows = replace(rows, target=target, schema=Schema.of_array(rows.x.shape[1], names))
        # With every column in its place, cross-validation's similar fits share one program.
        folds = Folds(rows, fixed_width=True)
        self.ensemble_ = fit_folds(folds, Config(**settings), self.seeds, self._seed())
        return self


@dataclass(repr=False, eq=False)
class MLPClassifier(ClassifierMixin, _SeedEnsemble):
    """Networks that differ in their seed, trained at once, with their probabilities averaged.

    Features are standardised and missing ones (NaN) imputed, so it needs no scaler before it.

    Args:
        weight_decay: By default 1,000 / rows, at most 1; with SGD, 1e-4.
        seeds: How many networks to train.
        random_state: What their seeds derive from: an int, a RandomState, or None for new ones.

    The other arguments are the fields of `jaxmlp.Config`.

    Attributes:
        classes_: The labels, in the order of `predict_proba`'s columns.
        ensemble_: The `jaxmlp.Ensemble`, with its learning curves, disagreement and `save`.
    """

    _: KW_ONLY
    label_smoothing: float = 0.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on rows of numbers and their labels. Only the weights' ratios matter."""
        X, y = self._validated(X, y, ensure_min_samples=2)
        check_classification_targets(y)
        classes, indices = np.unique(y, return_inverse=True)
        rows = Dataset(as_matrix(X), indices.astype(np.int32), tuple(classes.tolist()))
        self._train(rows, sample_weight).classes_ = classes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest label."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The networks' mean probabilities, as (rows, classes)."""
        return self._predicted(X).scored


@dataclass(repr=False, eq=False)
class MLPRegressor(RegressorMixin, _SeedEnsemble):
    """Networks that differ in their seed, trained at once, with their predictions averaged.

    Features and the target are standardised and missing features (NaN) imputed; predictions are
    in the target's own units. The arguments and `ensemble_` are as in `MLPClassifier`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on rows of numbers and one number for each. Only the weights' ratios matter."""
        X, y = self._validated(X, y, ensure_min_samples=2, y_numeric=True)
        return self._train(Dataset(as_matrix(X), y.astype(np.float64), None), sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """The networks' mean prediction for each row."""
        return self._predicted(X).values
