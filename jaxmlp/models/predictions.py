"""A model's predictions, and the table that `jaxmlp predict` makes of them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

PROBABILITY = "probability_"


class Prediction(NamedTuple):
    values: np.ndarray  # the user's labels, or numbers in the user's units
    probabilities: np.ndarray | None  # (rows, classes)
    disagreement: np.ndarray  # the share of networks that dissent, or their standard deviation

    @property
    def scored(self) -> np.ndarray:
        """What a metric takes: the probabilities, or the numbers."""
        return self.values if self.probabilities is None else self.probabilities

    def table(self, classes: tuple[Any, ...] | None, index: Any = None) -> "pd.DataFrame":
        """With a probability for each of `classes`, if they are given."""
        import pandas as pd

        columns = {"prediction": self.values}
        if classes and self.probabilities is not None:
            names = (f"{PROBABILITY}{label}" for label in classes)
            columns |= dict(zip(names, self.probabilities.T, strict=True))
        return pd.DataFrame(columns | {"disagreement": self.disagreement}, index)
