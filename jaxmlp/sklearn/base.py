"""What all the estimators share."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from jaxmlp.data import as_typed
from jaxmlp.models.ensemble import Ensemble
from jaxmlp.models.predictions import Prediction


class EnsembleEstimator(BaseEstimator):
    random_state: Any
    ensemble_: Ensemble

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return check_random_state(self.random_state).randint(2**31 - 1)

    def _validated(self, X: Any, *y: Any, **options: Any) -> Any:
        return validate_data(
            self,
            X,
            *y,
            accept_sparse="csr",
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan",
            **options,
        )

    def _predicted(self, X: Any) -> Prediction:
        """Without the notes on rows that are unlike training: estimators are silent."""
        check_is_fitted(self, "ensemble_")
        typed = as_typed(self._validated(X, reset=False), self.ensemble_.encoding.schema)
        return self.ensemble_.predict_typed(typed)
