"""A trained model: the seeds of one configuration, or a blend of several."""

from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Encoding, as_dataset, read_rows
from jaxmlp.data.schema.conform import as_typed
from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.metrics import find_metric
from jaxmlp.models import storage
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.evaluation import Evaluation, evaluate
from jaxmlp.models.part import Part
from jaxmlp.models.predictions import Prediction, tabulate
from jaxmlp.nets.inference import BLOCK
from jaxmlp.nets.parameters import Params
from jaxmlp.training.hardware import usable_cores

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
SLAB_VALUES = 2**22  # inputs and outputs that one thread holds at a time


class History(NamedTuple):
    """Learning curves: for each monitored set, (seeds, evaluations). NaN after an early stop.

    Both are as training saw them, so for regression they are in standardised units unless
    `scale=False`. The error is the 0/1 loss, or the mean absolute error.
    """

    epochs: np.ndarray
    loss: dict[str, np.ndarray]
    error: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """Trained networks, whose predictions it averages. In a blend the average is weighted."""

    parts: tuple[Part, ...]  # those of the heaviest configuration first
    calibration: Calibration = field(default_factory=Calibration)
    diverged: int = 0  # seeds that are left out
    history: History | None = None  # not saved

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __repr__(self) -> str:
        what = self.config if len(self.blend) == 1 else f"{len(self.blend)} configurations"
        return f"<Ensemble: {len(self):,} networks of {what}>"

    @property
    def config(self) -> Config:
        """The configuration; in a blend, the one of most weight."""
        return self.parts[0].config

    @property
    def params(self) -> Params:
        """The first part's parameters, each with the networks on its first axis."""
        return self.parts[0].variables["params"]

    @property
    def encoding(self) -> Encoding:
        """The first part's. All parts have the same columns and classes."""
        return self.parts[0].encoding

    @property
    def blend(self) -> dict[Config, float]:
        """Each configuration's weight."""
        weights: dict[Config, float] = defaultdict(float)
        for part in self.parts:
            weights[part.config] += part.weight
        return dict(weights)

    @property
    def member_weights(self) -> np.ndarray:
        """Each network's share, in the order of `predict_members`."""
        return np.concatenate([np.full(len(part), part.weight / len(part)) for part in self.parts])

    @property
    def classes(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        labels = self.encoding.classes
        if labels is None:
            raise InputError("A regression model has no classes or probabilities.")
        return np.array(labels, None if len(set(map(type, labels))) == 1 else object)

    def only(self, config: Config) -> "Ensemble":
        """A blend's networks of one configuration."""
        parts, total = [part for part in self.parts if part.config == config], self.blend[config]
        return Ensemble(tuple(replace(part, weight=part.weight / total) for part in parts))

    def predict(self, x: Any) -> np.ndarray:
        """A label or a number for each row of an array or a DataFrame."""
        return self.predict_all(x).values

    def predict_proba(self, x: Any) -> np.ndarray:
        """Class probabilities, as (rows, classes)."""
        if (probabilities := self.predict_all(x).probabilities) is None:
            raise InputError("A regression model has no probabilities.")
        return probabilities

    def predict_all(self, x: Any) -> Prediction:
        """Predictions with their probabilities and the networks' disagreement."""
        weights, classifies = self.member_weights, self.encoding.classes is not None

        def summarise(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            mean = np.einsum("m,m...->...", weights, members)
            if classifies:
                return mean, np.einsum("m,mr->r", weights, members.argmax(-1) != mean.argmax(-1))
            return mean, np.sqrt(np.einsum("m,mr->r", weights, np.square(members - mean)))

        mean, disagreement = map(np.concatenate, zip(*self._by_slab(x, summarise), strict=True))
        if not classifies:
            return Prediction(mean, None, disagreement)
        probabilities = self.calibration.apply(mean)
        chosen = self.calibration.tilt(probabilities).argmax(axis=-1)
        return Prediction(self.classes[chosen], probabilities, disagreement)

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
        rows = read_rows(
            source, self.encoding, text_encoding=encoding, decimal=decimal, dates=dates
        )
        return tabulate(self.predict_all(rows.x), rows, self.encoding, source)

    def predict_members(self, x: Any) -> np.ndarray:
        """Each network's probabilities (networks, rows, classes), or numbers (networks, rows)."""
        return np.concatenate(self._by_slab(x, lambda members: members), axis=1)

    def evaluate(self, data: Any, metric: Any = None) -> Evaluation:
        """Scores with their intervals on labelled rows: a Dataset or an (x, y) pair."""
        if hasattr(metric, "__len__") and not isinstance(metric, str):
            raise InputError("evaluate takes the rows as one argument: evaluate((x, y)).")
        rows = as_dataset(data, like=self.encoding)
        chosen = find_metric(metric, rows.task, classes=len(self.encoding.classes or ()))
        return evaluate(self.predict_members(rows.x), rows, chosen)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a safetensors file that holds the weights and the encoding, and no code."""
        storage.write(user_path(path), storage.Saved(self.parts, self.calibration, self.diverged))

    def _by_slab(self, x: Any, summarise: Callable[[np.ndarray], T]) -> list[T]:
        """`summarise` of all networks' predictions, for one slab of rows after another."""
        typed = as_typed(x, self.encoding.schema)
        if not len(typed):
            raise InputError("There are no rows to predict.")
        activations = [part.config.activation for part in self.parts]
        by_encoding = defaultdict(list)
        for part in self.parts:
            by_encoding[id(part.encoding)].append(part)
        row_values = self.encoding.width + len(self) * len(self.encoding.classes or [None])
        slab = BLOCK * int(np.clip(SLAB_VALUES // (BLOCK * row_values), 1, 32))

        def predict(start: int) -> T:
            rows, predictions = getattr(typed, "iloc", typed)[start : start + slab], {}
            for parts in by_encoding.values():
                features = parts[0].encoding.features(rows)
                predictions |= {part: part.predict(features, activations) for part in parts}
            return summarise(np.concatenate([predictions[part] for part in self.parts]))

        if len(typed) <= slab:
            return [predict(0)]
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(predict, range(0, len(typed), slab)))


def load(path: str | PathLike[str], network: Any = None) -> Ensemble:
    """The model in a run folder, or in a file that `Ensemble.save` wrote.

    A file holds no code, so one that was trained with your own Flax module or `Network` needs it
    again as `network`; a blend of several needs a list of them.
    """
    place = user_path(path)
    return Ensemble(*storage.read(place / storage.FILE_NAME if place.is_dir() else place, network))
