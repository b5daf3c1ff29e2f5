"""The encoded rows, and which of them each fold trains on, watches and scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np

from jaxmlp.data import Dataset, Encoding, holdout
from jaxmlp.metrics import Metric, interpret
from jaxmlp.training.member import Rows

# Curves come from samples of these sizes, which keeps them to a few percent of the work.
TRAIN_SAMPLE, VALIDATION_SAMPLE = 1000, 2000
STOPPING_SHARE = 0.1


@dataclass(frozen=True)
class Fold:
    """Indices into the corpus, all encoded by an encoding that saw only `train`."""

    encoding: Encoding
    train: np.ndarray
    stopping: np.ndarray  # the slice of `train` that early stopping watches and does not fit
    scored: np.ndarray
    truth: np.ndarray  # the scored rows' targets, in the user's units
    monitors: dict[str, np.ndarray]

    def fitted(self, stops_early: bool) -> np.ndarray:
        return np.setdiff1d(self.train, self.stopping, True) if stops_early else self.train

    def watched(self, stops_early: bool) -> dict[str, np.ndarray]:
        return self.monitors | {"stopping": self.stopping} if stops_early else self.monitors


@dataclass(frozen=True)
class Corpus:
    """All that a pack needs of the data. Folds lie one after another, so they pack like seeds."""

    rows: Rows
    folds: list[Fold]
    metric: Metric | None  # None: nothing is scored, and the weights are what is wanted
    _placed: dict[Any, Rows] = field(default_factory=dict)

    @property
    def classifies(self) -> bool:
        return self.folds[0].encoding.classes is not None

    def sizes(self, hidden: tuple[int, ...]) -> tuple[int, ...]:
        """The layer sizes, inputs and outputs included, of a network for these rows."""
        return self.rows.x.shape[1], *hidden, len(self.folds[0].encoding.classes or [None])

    def placed(self, device: Any) -> Rows:
        """The rows on a device, copied there once."""
        if device not in self._placed:
            self._placed[device] = jax.device_put(self.rows, device)
        return self._placed[device]

    def score(self, fold: Fold, scores: np.ndarray) -> np.ndarray:
        """The metric, for members' scores (members, rows, outputs) on a fold's scored rows."""
        assert self.metric is not None
        predicted = interpret(scores, fold.encoding)
        return self.metric.score(predicted, fold.truth, self.rows.weights[fold.scored])

    def __reduce__(self) -> tuple[Any, ...]:
        return Corpus, (self.rows, self.folds, self.metric)  # devices do not travel


def corpus_to_rank(
    data: Dataset,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
    metric: Metric,
    scale: bool,
    stops_early: bool,
    seed: int,
) -> Corpus:
    """One fold for each (training rows, validation rows) of `data`."""
    parts, folds = [], []
    for number, (train, validation) in enumerate(splits):
        training, offset = data.take(train), number * len(data)
        encoding = Encoding.fit(training, scale)
        parts.append(_encode(data, encoding))
        monitors = {
            "train": offset + _sample(train, TRAIN_SAMPLE),
            "validation": offset + _sample(validation, VALIDATION_SAMPLE),
        }
        stopping = offset + train[_stopping(training, stops_early, seed)]
        truth = data.codes[validation]
        folds.append(Fold(encoding, offset + train, stopping, offset + validation, truth, monitors))
    return Corpus(_joined(parts), folds, metric)


def corpus_to_fit(
    data: Dataset, monitored: Mapping[str, Dataset], scale: bool, stops_early: bool, seed: int
) -> Corpus:
    """One fold that trains on all of `data`, and takes curves on the `monitored` sets."""
    encoding, train = Encoding.fit(data, scale), data.present()
    parts, monitors = [_encode(data, encoding)], {"train": _sample(train, TRAIN_SAMPLE)}
    for name, rows in monitored.items():
        monitors[name] = sum(len(part.y) for part in parts) + np.arange(len(rows))
        parts.append(_encode(rows, encoding))
    fold = Fold(
        encoding, train, _stopping(data, stops_early, seed), train[:0], data.codes[:0], monitors
    )
    return Corpus(_joined(parts), [fold], None)


def _encode(data: Dataset, encoding: Encoding) -> Rows:
    weights = np.ones(len(data)) if data.weights is None else data.weights
    weights = weights / weights[data.present()].mean()
    return Rows(encoding.features(data.x), encoding.targets(data.codes), weights.astype(np.float32))


def _joined(parts: list[Rows]) -> Rows:
    """One table. Where folds found different columns, the narrower ones get columns of zeros."""
    if len(parts) == 1:
        return parts[0]
    width = max(part.x.shape[1] for part in parts)
    parts = [p._replace(x=np.pad(p.x, [(0, 0), (0, width - p.x.shape[1])])) for p in parts]
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _sample(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def _stopping(data: Dataset, wanted: bool, seed: int) -> np.ndarray:
    return holdout(data, STOPPING_SHARE, seed)[1] if wanted else np.empty(0, int)
