"""A model's predictions, and the table that `jaxmlp predict` makes of them."""

from typing import Any, NamedTuple

import numpy as np

PROBABILITY = "probability_"


class Prediction(NamedTuple):
    values: np.ndarray  # the user's labels, or numbers in the user's units
    probabilities: np.ndarray | None  # (rows, classes)
    disagreement: np.ndarray  # the share of networks that dissent, or their standard deviation

    @property
    def scored(self) -> np.ndarray:
        """What a metric takes: the probabilities, or the numbers."""
        return self.values if self.probabilities is None else self.probabilities

    def columns(self, classes: tuple[Any, ...] | None) -> dict[str, np.ndarray]:
        """With a probability for each of `classes`, if they are given."""
        columns = {"prediction": self.values}
        if classes and self.probabilities is not None:
            names = (f"{PROBABILITY}{label}" for label in classes)
            columns |= dict(zip(names, self.probabilities.T, strict=True))
        return columns | {"disagreement": self.disagreement}
