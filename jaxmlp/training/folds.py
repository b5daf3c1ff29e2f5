"""The encoded rows, and which of them each fold trains on, watches and scores."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Dataset, Encoding, holdout
from jaxmlp.data.splits import Split
from jaxmlp.metrics import Metric
from jaxmlp.nets.architecture import Dimensions
from jaxmlp.nets.outputs import dimensions_of, targets_for
from jaxmlp.training.program import EncodedRows

# Curves come from samples of these sizes, which keeps them to a few percent of the work.
TRAIN_SAMPLE, VALIDATION_SAMPLE = 1000, 2000
STOPPING_SHARE = 0.1
ROW_STEP = 256  # data that differs by a few rows is padded to one size, and shares programs
FEWEST_VALUES = 2**20  # and so is all small data of one width
ALIGNMENT = 64  # bytes; JAX takes an array that is aligned so without copying it


class Variant(NamedTuple):
    """What a configuration asks of the encoding."""

    numbers: Any
    log_link: bool

    @classmethod
    def of(cls, config: Config) -> "Variant":
        return cls(config.numbers, config.loss == "poisson")


@dataclass(frozen=True)
class Fold:
    """Indices into the encoded rows, all encoded by an encoding that saw only `train`."""

    encoding: Encoding
    train: np.ndarray
    stopping: np.ndarray  # the slice of `train` that early stopping watches and does not fit
    held_out: np.ndarray
    truth: np.ndarray  # the held-out rows' class indices, or numbers in the user's units
    monitors: dict[str, np.ndarray]

    def fitted(self, stops_early: bool) -> np.ndarray:
        return np.setdiff1d(self.train, self.stopping, True) if stops_early else self.train

    def watched(self, stops_early: bool) -> dict[str, np.ndarray]:
        return self.monitors | {"stopping": self.stopping} if stops_early else self.monitors


@dataclass(frozen=True)
class EncodedFolds:
    """All that a pack needs of the data. Folds lie one after another, so they pack like seeds."""

    rows: EncodedRows
    folds: list[Fold]
    metric: Metric | None  # None where no rows are held out
    shuffled: dict[Any, Any] = field(default_factory=dict)  # epochs that packs share
    _placed: dict[Any, Any] = field(default_factory=dict)

    def placed(self, device: Any) -> Any:
        """The features on a device, put there once."""
        if device not in self._placed:
            self._placed[device] = jax.device_put(self.rows.x, device)
        return self._placed[device]

    def __reduce__(self) -> tuple[Any, ...]:
        return EncodedFolds, (self.rows, self.folds, self.metric)  # caches do not travel


@dataclass(eq=False)
class Folds:
    """Rows and their splits, encoded in each way that a configuration asks for.

    Without splits there is one fold, which trains on all the rows and holds none out.
    """

    data: Dataset
    splits: Sequence[Split] = ()
    metric: Metric | None = None
    scale: bool = True
    stopping_seed: int | None = None  # None if nothing stops early
    monitored: Mapping[str, Dataset] = field(default_factory=dict)
    fixed_width: bool = False
    _variants: dict[Variant, EncodedFolds] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.splits) or 1

    @cached_property
    def held_out(self) -> list[np.ndarray]:
        """Each fold's held-out rows of `data`, shuffled so that any first part is a sample."""
        rng = np.random.default_rng(0)
        return [rng.permutation(rows) for _, rows in self.splits] or [np.empty(0, int)]

    @cached_property
    def layout(self) -> Encoding:
        """The columns, levels and width, which all folds share."""
        # Nothing is learnt from pixels but which ones vary, so they can have their refit's width.
        are_pixels = self.data.images and self.scale
        rows = self._training(0) if len(self) == 1 and not are_pixels else self.data
        return Encoding.fit(rows, self.scale, fixed_width=self.fixed_width)

    @property
    def dimensions(self) -> Dimensions:
        return dimensions_of(self.layout)

    @cached_property
    def digest(self) -> str:
        """Of all that a member's training depends on here."""
        digest = hashlib.sha256(f"{self.data.fingerprint()} {self.scale}".encode())
        for split in self.splits:
            for rows in split:
                digest.update(f" {len(rows)} ".encode() + rows.astype(np.int64).tobytes())
        return digest.hexdigest()

    def encoded(self, variant: Variant) -> EncodedFolds:
        if variant not in self._variants:
            self._variants[variant] = self._encode(variant)
        return self._variants[variant]

    def _training(self, fold: int) -> Dataset:
        rows = self.splits[fold][0] if self.splits else self.data.present()
        return self.data if len(rows) == len(self.data) else self.data.take(rows)

    def _encode(self, variant: Variant) -> EncodedFolds:
        held = [self.data.take(rows) for rows in self.held_out]
        trained = sum(len(rows) for rows, _ in self.splits) or len(self.data.present())
        others = sum(map(len, [*held, *self.monitored.values()]))
        table = _Table(trained + others, self.layout, variant.log_link)
        folds = []
        for number, validation in enumerate(held):
            training, encoding = self._training(number), self.layout
            if len(self) > 1 or variant.numbers != "standard":
                encoding = Encoding.fit(training, self.scale, variant.numbers, like=self.layout)
            train = table.add(training, encoding, is_training=True)
            monitors = {"train": _sample(train, TRAIN_SAMPLE)}
            held_out = train[:0]
            if len(validation):
                held_out = table.add(validation, encoding)
                monitors["validation"] = held_out[:VALIDATION_SAMPLE]
            for name, rows in self.monitored.items():
                monitors[name] = table.add(rows, encoding)
            stopping = train[:0]
            if self.stopping_seed is not None:
                stopping = train[holdout(training, STOPPING_SHARE, self.stopping_seed)[1]]
            folds.append(Fold(encoding, train, stopping, held_out, validation.codes, monitors))
        return EncodedFolds(table.rows, folds, self.metric)


class _Table:
    """Encoded rows, filled one set after another."""

    def __init__(self, rows: int, layout: Encoding, log_link: bool) -> None:
        rows = max(rows, FEWEST_VALUES // layout.width)
        rows += -rows % ROW_STEP
        space = np.zeros(rows * layout.width + ALIGNMENT, np.float32)
        x = space[-space.ctypes.data % ALIGNMENT // space.itemsize :][: rows * layout.width]
        y = np.zeros(rows, np.int32 if layout.classes else np.float32)
        self.rows = EncodedRows(x.reshape(rows, -1), y, np.zeros(rows, np.float32))
        self.log_link, self.filled = log_link, 0

    def add(self, data: Dataset, encoding: Encoding, is_training: bool = False) -> np.ndarray:
        """Append the rows, and give their indices."""
        part = slice(self.filled, self.filled + len(data))
        weights = np.ones(len(data)) if data.weights is None else data.weights
        if is_training:
            encoding.training_features(data, self.rows.x[part])
        else:
            encoding.features(data.x, self.rows.x[part])
        self.rows.y[part] = targets_for(data.codes, encoding, self.log_link)
        self.rows.weights[part] = weights / weights[data.present()].mean()
        self.filled = part.stop
        return np.arange(part.start, part.stop)


def _sample(rows: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
