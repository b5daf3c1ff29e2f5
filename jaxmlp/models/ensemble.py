"""The seeds of one configuration, trained."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Encoding, as_dataset
from jaxmlp.errors import InputError
from jaxmlp.metrics import find_metric, interpret
from jaxmlp.models import storage
from jaxmlp.models.evaluation import Evaluation, evaluate
from jaxmlp.nets.inference import score_blocks
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import Params

if TYPE_CHECKING:
    import pandas as pd


class History(NamedTuple):
    """Learning curves: for each monitored set, (seeds, evaluations). NaN after an early stop.

    Both are as training saw them, so for regression they are in standardised units unless
    `scale=False`. The error is the 0/1 loss, or the mean absolute error.
    """

    epochs: np.ndarray
    loss: dict[str, np.ndarray]
    error: dict[str, np.ndarray]


class Prediction(NamedTuple):
    values: np.ndarray  # the user's labels, or numbers in the user's units
    probabilities: np.ndarray | None  # (rows, classes)
    disagreement: np.ndarray  # the share of members that dissent, or their standard deviation


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Members that differ only in their seed. Predictions average them."""

    config: Config
    params: Params = field(repr=False)  # members first
    encoding: Encoding
    network: Network = field(default=Network(), repr=False)
    diverged: int = 0  # seeds that are left out
    history: History | None = field(default=None, repr=False)  # not saved

    def __len__(self) -> int:
        return len(next(iter(self.params.values())))

    @property
    def classes(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        labels = self.encoding.classes
        if labels is None:
            raise InputError("A regression model has no classes or probabilities.")
        return np.array(labels, None if len(set(map(type, labels))) == 1 else object)

    def predict(self, x: Any) -> np.ndarray:
        """A label or a number for each row of an array or a DataFrame."""
        return self.predict_all(x).values

    def predict_proba(self, x: Any) -> np.ndarray:
        """Class probabilities, as (rows, classes)."""
        if (probabilities := self.predict_all(x).probabilities) is None:
            raise InputError("A regression model has no probabilities.")
        return probabilities

    def predict_all(self, x: Any) -> Prediction:
        """Predictions with their probabilities and the members' disagreement."""
        means, disagreements = [], []
        for members in self._blocks(x):
            means.append(members.mean(axis=0))
            if self.encoding.classes is None:
                disagreements.append(members.std(axis=0))
            else:
                disagreements.append((members.argmax(-1) != means[-1].argmax(-1)).mean(axis=0))
        mean, disagreement = np.concatenate(means), np.concatenate(disagreements)
        if self.encoding.classes is None:
            return Prediction(mean, None, disagreement)
        return Prediction(self.classes[mean.argmax(axis=-1)], mean, disagreement)

    def predict_table(
        self,
        source: Any,
        encoding: str = "utf-8",
        *,
        decimal: str | None = None,
        dates: str | None = None,
    ) -> "pd.DataFrame":
        """What `jaxmlp predict` writes, for a file, a DataFrame or an array.

        The columns are `prediction`, `probability_LABEL` for each class, and `disagreement`. If
        any rows have the target, `attrs["scores"]` holds the ensemble's scores on them. If any
        lines were skipped, `attrs["notes"]` says which. The other arguments are as in `read`.
        """
        from jaxmlp.models.predictions import tabulate

        return tabulate(self, source, text_encoding=encoding, decimal=decimal, dates=dates)

    def predict_members(self, x: Any) -> np.ndarray:
        """Each member's probabilities (members, rows, classes), or its numbers (members, rows)."""
        return np.concatenate(list(self._blocks(x)), axis=1)

    def evaluate(self, data: Any, metric: str | None = None) -> Evaluation:
        """Scores with their intervals on labelled rows: a Dataset or an (x, y) pair."""
        chosen = find_metric(metric, self.encoding.task)
        rows = as_dataset(data, like=self.encoding)
        return evaluate(self.predict_members(rows.x), rows, chosen)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a safetensors file that holds the weights and the encoding, and no code."""
        if self.network.apply is not Network.apply:
            raise InputError("A network with its own `apply` is code, and cannot be saved.")
        storage.write(
            Path(path), storage.Saved(self.config, self.params, self.encoding, self.diverged)
        )

    def _blocks(self, x: Any) -> Iterator[np.ndarray]:
        features = self.encoding.features(x)
        if not len(features):
            raise InputError("There are no rows to predict.")
        blocks = score_blocks(
            self.network.apply,
            len(self.config.hidden),
            (self.config.activation,),
            np.zeros(len(self), np.int32),
            self.params,
            features,
            np.arange(len(features)),
        )
        for scores in blocks:
            if not np.isfinite(scores).all():
                raise InputError("A row lies so far from the training data that it overflows.")
            yield interpret(scores, self.encoding)


def load(path: str | PathLike[str]) -> Ensemble:
    """The model in a run folder, or in a file that `Ensemble.save` wrote."""
    file = Path(path) / storage.FILE_NAME if Path(path).is_dir() else Path(path)
    return Ensemble(**storage.read(file)._asdict())
