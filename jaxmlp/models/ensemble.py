"""A trained model: the seeds of one configuration, or a blend of several."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Dataset, Encoding, as_dataset, as_typed, read_rows
from jaxmlp.data.audit.drift import find_drift
from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.metrics import Metric, find_metric
from jaxmlp.models import storage
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.conformal import Conformal
from jaxmlp.models.evaluation import Evaluation, evaluate, scores_of
from jaxmlp.models.part import Part
from jaxmlp.models.predictions import Prediction
from jaxmlp.nets.inference import BLOCK
from jaxmlp.nets.parameters import Params
from jaxmlp.progress import announce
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
        return self.predict_typed(self._checked(x))

    def predict_typed(self, x: Any) -> Prediction:
        """`predict_all` for the `x` of a Dataset, whose checks are behind it."""
        return self._prediction(self._by_slab(x, self._summarise))

    def predict_interval(self, x: Any, coverage: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """Each row's low and high end, between which a share `coverage` of outcomes will fall."""
        conformal, typed = self._conformal(coverage), self._checked(x)
        values = self.predict_typed(typed).values
        return conformal.interval(values, self.encoding.features(typed), coverage)

    def predict_table(
        self,
        source: Any,
        encoding: str = "utf-8",
        *,
        coverage: float | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        separator: str | None = None,
        sheet: str | int | None = None,
    ) -> "pd.DataFrame":
        """What `jaxmlp predict` writes, for a file, a DataFrame or an array.

        The columns are `prediction`, `probability_LABEL` for each class and `disagreement`; with a
        `coverage`, `low` and `high`; and if any rows are unlike training, `unusual`. If any rows
        have the target, `attrs["scores"]` holds the model's scores on them. `attrs["notes"]` says
        what was skipped or is unlike training. The other arguments are as in `read`.
        """
        import pandas as pd

        conformal = None if coverage is None else self._conformal(coverage)
        formats: dict[str, Any] = {"decimal": decimal, "dates": dates, "separator": separator}
        rows = read_rows(source, self._reader, text_encoding=encoding, sheet=sheet, **formats)
        prediction = self.predict_typed(rows.x)
        index = rows.index if isinstance(source, pd.DataFrame) else None
        table = pd.DataFrame(prediction.columns(self.encoding.classes), index)
        if conformal and coverage:
            features = self.encoding.features(rows.x)
            table["low"], table["high"] = conformal.interval(prediction.values, features, coverage)
        if rows.unusual is not None:
            table["unusual"] = rows.unusual
        if rows.notes:
            table.attrs["notes"] = list(rows.notes)
        if rows.labelled:
            indices, truth = rows.labelled
            scored, metric = prediction.scored[indices], self._metric(None)
            table.attrs["scored_rows"] = len(indices)
            table.attrs["scores"] = scores_of(scored, self.calibration, truth, metric)
        return table

    def predict_members(self, x: Any) -> np.ndarray:
        """Each network's probabilities (networks, rows, classes), or numbers (networks, rows).

        They are the networks' own, before any calibration.
        """
        return np.concatenate(self._by_slab(self._checked(x), lambda members: members), axis=1)

    def evaluate(self, data: Any, metric: Any = None) -> Evaluation:
        """Scores with their intervals on labelled rows: a Dataset or an (x, y) pair."""
        if hasattr(metric, "__len__") and not isinstance(metric, str):
            raise InputError("evaluate takes the rows as one argument: evaluate((x, y)).")
        chosen, rows = self._metric(metric), as_dataset(data, like=self._reader)
        if rows.notes and not isinstance(data, Dataset):
            announce("\n".join(rows.notes))
        return self.judge(rows, chosen)[0]

    def judge(self, rows: Dataset, metric: Metric) -> tuple[Evaluation, Prediction]:
        """`evaluate` for rows like training's, with the predictions that were scored."""
        mixes, precision = self._mixes(), np.float32 if self.encoding.classes else np.float64

        def summarise(members: np.ndarray) -> tuple[np.ndarray, ...]:
            by_seed = [self._combine(mix[mix > 0], members[mix > 0]) for mix in mixes]
            return *self._summarise(members), np.array(by_seed, precision)

        slabs = self._by_slab(rows.x, summarise)
        prediction = self._prediction(slabs)
        mixed = [slab[2] for slab in slabs]
        del slabs  # their means are copied, and with many classes large
        by_seed = (np.concatenate([slab[seed] for slab in mixed]) for seed in range(len(mixes)))
        return evaluate(prediction.scored, by_seed, rows, metric, self.calibration), prediction

    def save(self, path: str | PathLike[str]) -> None:
        """Write a safetensors file that holds the weights and the encoding, and no code."""
        storage.write(user_path(path), storage.Saved(self.parts, self.calibration, self.diverged))

    @cached_property
    def _reader(self) -> Encoding:
        return self.encoding.for_reading({id(p.encoding): p.encoding for p in self.parts}.values())

    def _metric(self, metric: Any) -> Metric:
        classes = len(self.encoding.classes or ())
        return find_metric(metric, self.encoding.task, self.calibration.positive, classes)

    def _conformal(self, coverage: float) -> Conformal:
        if self.encoding.classes is not None:
            raise InputError("Intervals suit regression. This model gives class probabilities.")
        if self.calibration.conformal is None:
            raise InputError(
                "This model has no held-out residuals to make intervals from: it came from `fit`, "
                "or from jaxmlp 0.1.0. A search keeps them, even with one configuration."
            )
        self.calibration.conformal.require_supported(coverage)
        return self.calibration.conformal

    def _checked(self, x: Any) -> Any:
        """Typed rows, after saying how they are unlike training."""
        typed, profiles = as_typed(x, self.encoding.schema), self._reader.profiles
        if not len(typed):
            raise InputError("There are no rows to predict.")
        if profiles and (notes := find_drift(self.encoding.schema.columns(typed), profiles).notes):
            announce("\n".join(notes))
        return typed

    def _combine(self, weights: np.ndarray, members: np.ndarray) -> np.ndarray:
        return np.einsum("m,m...->...", weights, members)

    def _mixes(self) -> np.ndarray:
        """For each seed, the weights of the model made of one network of each configuration."""
        owners = [part.config for part in self.parts for _ in range(len(part))]
        places = {c: [i for i, owner in enumerate(owners) if owner == c] for c in self.blend}
        mixes = np.zeros((max(map(len, places.values())), len(self)))
        for config, weight in self.blend.items():
            mixes[np.arange(len(mixes)), np.resize(places[config], len(mixes))] = weight
        return mixes / mixes.sum(axis=1, keepdims=True)

    def _summarise(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The calibrated mean, and the networks' disagreement."""
        weights = self.member_weights
        mean, choose = self._combine(weights, members), self.calibration.choose
        if self.encoding.classes is None:
            return mean, np.sqrt(np.einsum("m,mr->r", weights, np.square(members - mean)))
        dissent = np.array([choose(member) for member in members]) != choose(mean)
        return self.calibration.apply(mean), np.einsum("m,mr->r", weights, dissent)

    def _prediction(self, slabs: Sequence[tuple[np.ndarray, ...]]) -> Prediction:
        mean, disagreement = (np.concatenate([slab[i] for slab in slabs]) for i in range(2))
        if self.encoding.classes is None:
            return Prediction(mean, None, disagreement)
        return Prediction(self.classes[self.calibration.tilt(mean).argmax(-1)], mean, disagreement)

    def _by_slab(self, typed: Any, summarise: Callable[[np.ndarray], T]) -> list[T]:
        """`summarise` of all networks' predictions, for one slab of rows after another."""
        activations = [part.config.activation for part in self.parts]
        by_encoding = defaultdict(list)
        for part in self.parts:
            by_encoding[id(part.encoding)].append(part)
        row_values = self.encoding.width + len(self) * len(self.encoding.classes or [None])
        slab = BLOCK * int(np.clip(SLAB_VALUES // (BLOCK * row_values), 1, 32))

        def predict(start: int) -> T:
            rows = getattr(typed, "iloc", typed)[start : start + slab]
            predictions: dict[Part, np.ndarray] = {}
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
