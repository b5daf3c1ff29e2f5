"""Labelled rows, typed but not yet encoded."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from jaxmlp.data.schema import Schema
from jaxmlp.errors import InputError

Task = Literal["classification", "regression"]
Label = str | int | float | bool

_BLOCK = 1 << 16  # words hashed at a time, to stay in the cache


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows and their targets. Make one with `read` or `as_dataset`.

    Rows read like others keep those others' class indices. Labels new to them come last in
    `classes`, at indices that a model trained on the others can never predict.
    """

    x: Any  # a 2-D array, or a DataFrame of float64, category, datetime and timedelta columns
    y: np.ndarray  # int32 indices into `classes`, or float64
    classes: tuple[Label, ...] | None
    target: str = "y"
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None  # equal for rows that must stay on one side of a split
    times: np.ndarray | None = None  # numbers that put the rows in order
    images: bool = False  # whether x holds pixels from 0 to 255
    schema: Schema | None = None  # for a DataFrame

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows, {self.x.shape[1]:,} columns, {self.task}>"

    def take(self, rows: Any) -> "Dataset":
        """The rows that an index array, a mask or a slice picks."""
        x = self.x[rows] if self.schema is None else self.x.iloc[rows].reset_index(drop=True)
        extras = {name: a[rows] for name, a in self._extras().items() if a is not None}
        return replace(self, x=x, y=self.y[rows], **extras)  # type: ignore[arg-type]

    def concat(self, other: "Dataset") -> "Dataset":
        """These rows, then `other`'s. Groups and times are kept where both have them."""
        if self._form() != other._form():
            raise InputError(f"Cannot join {self} and {other}: their tasks or columns differ.")
        y, classes = other.y, self.classes
        if classes is not None and other.classes is not None:
            classes += tuple(label for label in other.classes if label not in classes)
            y = np.array([classes.index(label) for label in other.classes], np.int32)[y]
        if self.schema is None:
            x = np.concatenate([self.x, other.x])
        else:
            import pandas as pd

            texts = {name: "category" for name, k in self.schema.kinds.items() if k == "category"}
            x = pd.concat([self.x, other.x], ignore_index=True).astype(texts)
        weights = None
        if self.weights is not None or other.weights is not None:
            weights = _join(
                *(np.ones(len(d)) if d.weights is None else d.weights for d in (self, other))
            )
        return replace(
            self,
            x=x,
            y=np.concatenate([self.y, y]),
            classes=classes,
            weights=weights,
            groups=_join(self.groups, other.groups),
            times=_join(self.times, other.times),
        )

    def present(self) -> np.ndarray:
        """The indices of the rows that count: all but those of weight zero."""
        return np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)

    def row_hashes(self) -> np.ndarray:
        """A 64-bit hash of each row with its target. Copies share theirs."""
        if self.schema is None:
            features = _hash_rows(self.x)
        else:
            import pandas as pd

            features = pd.util.hash_pandas_object(self.x, index=False).to_numpy()
        return _hash_rows(np.column_stack([features, _hash_rows(self.y[:, None])]))

    def fingerprint(self) -> str:
        """A digest of all that affects results, and of nothing about the file's format."""
        extras = {name: a for name, a in self._extras().items() if a is not None}
        facts = [self._form(), self.classes, self.target, self.images, list(extras)]
        digest = hashlib.sha256(json.dumps(facts).encode())
        for array in (self.row_hashes(), *extras.values()):
            digest.update((array.astype(str) if array.dtype == object else array).tobytes())
        return digest.hexdigest()

    def _extras(self) -> dict[str, np.ndarray | None]:
        return {"weights": self.weights, "groups": self.groups, "times": self.times}

    def _form(self) -> tuple[Task, object]:
        return self.task, self.x.shape[1] if self.schema is None else self.schema.kinds


def _join(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    return None if first is None or second is None else np.concatenate([first, second])


def _hash_rows(matrix: np.ndarray) -> np.ndarray:
    """Sum each row's 64-bit words, each salted by its place and mixed as in SplitMix64."""
    size = matrix.shape[1] * matrix.itemsize
    salts = np.arange(1, (size + 7) // 8 + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashes = np.empty(len(matrix), np.uint64)
    step = _BLOCK // len(salts) + 1
    for start in range(0, len(matrix), step):
        block = np.ascontiguousarray(matrix[start : start + step]).view(np.uint8)
        words = np.pad(block, ((0, 0), (0, -size % 8))).view(np.uint64) + salts
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            words ^= words >> np.uint64(shift)
            words *= np.uint64(factor)
        hashes[start : start + step] = (words ^ (words >> np.uint64(31))).sum(axis=1)
    return hashes
