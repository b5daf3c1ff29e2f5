"""Labelled rows, typed but not yet encoded."""

import copy
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from jaxmlp.data.clusters import find_clusters, hash_columns, hash_rows
from jaxmlp.data.options import Task
from jaxmlp.data.schema.record import Label, Schema
from jaxmlp.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Rows and their targets. `read` and `as_dataset` make one and audit it; the constructor
    takes a matrix and its codes as they are.

    Rows read like others keep those others' class indices. Labels new to them come last in
    `classes`, at indices that a model trained on the others can never predict.
    """

    x: Any  # a 2-D array, or a DataFrame of float64, category, datetime and timedelta columns
    codes: np.ndarray  # int32 indices into `classes`, or the target as float64
    classes: tuple[Label, ...] | None
    target: str = "y"
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None  # equal for rows that must stay on one side of a split
    times: np.ndarray | None = None  # numbers that put the rows in order
    images: bool = False  # whether x holds pixels from 0 to 255
    schema: Schema | None = None
    index: Any = None  # the frame's index, the file's row numbers, or an array's positions
    notes: tuple[str, ...] = ()  # how the rows were read, and what the audit found

    def __post_init__(self) -> None:
        if self.index is None or len(self.index) != len(self):
            object.__setattr__(self, "index", np.arange(len(self)))

    @property
    def y(self) -> np.ndarray:
        """The user's labels or numbers."""
        if self.classes is None:
            return self.codes
        uniform = len({type(label) for label in self.classes}) == 1
        return np.array(self.classes, None if uniform else object)[self.codes]

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def is_array(self) -> bool:
        return isinstance(self.x, np.ndarray)

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"<Dataset: {len(self):,} rows, {self.x.shape[1]:,} columns, {self.task}>"

    def take(self, rows: Any) -> "Dataset":
        """The rows that an index array, a mask or a slice picks."""
        rows = rows.to_numpy() if hasattr(rows, "to_numpy") else rows  # pandas 2 refuses a Series
        x = self.x[rows] if self.is_array else self.x.iloc[rows]
        extras: dict[str, Any] = {name: values[rows] for name, values in self._extras().items()}
        return replace(self, x=x, codes=self.codes[rows], index=self.index[rows], **extras)

    def concat(self, other: "Dataset") -> "Dataset":
        """These rows, then `other`'s. Groups and times are kept where both have them."""
        if self._form() != other._form():
            raise InputError(f"Cannot join {self} and {other}: their tasks or columns differ.")
        codes, classes = other.codes, self.classes
        if classes is not None and other.classes is not None:
            classes = tuple(dict.fromkeys(classes + other.classes))
            places = {label: place for place, label in enumerate(classes)}
            codes = np.array([places[label] for label in other.classes], np.int32)[codes]
        if self.is_array:
            x, index = np.concatenate([self.x, other.x]), _join(self.index, other.index)
        else:
            import pandas as pd

            texts = dict.fromkeys(self.x.select_dtypes("category"), "category")
            x = pd.concat([self.x, other.x]).astype(texts)
            index = x.index
        weights = None
        if self.weights is not None or other.weights is not None:
            weights = _join(
                *(np.ones(len(d)) if d.weights is None else d.weights for d in (self, other))
            )
        return replace(
            self,
            x=x,
            codes=np.concatenate([self.codes, codes]),
            classes=classes,
            weights=weights,
            groups=_join(self.groups, other.groups),
            times=_join(self.times, other.times),
            index=index,
        )

    def with_notes(self, notes: Iterable[str]) -> "Dataset":
        noted = copy.copy(self)  # which keeps the rows' hashes, unlike `replace`
        object.__setattr__(noted, "notes", tuple(notes))
        return noted

    def present(self) -> np.ndarray:
        """The indices of the rows that count: all but those of weight zero."""
        return np.arange(len(self)) if self.weights is None else np.flatnonzero(self.weights)

    def clusters(self, rows: Any = slice(None)) -> np.ndarray:
        """For each row, what a split or a resample must keep whole: its group, its period, or the
        row and its copies. They are numbered from 0, in time order if there are times."""
        groups, times = (None if a is None else a[rows] for a in (self.groups, self.times))
        if groups is None and times is not None:
            return np.unique(times, return_inverse=True)[1]
        return find_clusters(self.row_hashes[rows], groups, times)

    @cached_property
    def row_hashes(self) -> np.ndarray:
        """A 64-bit hash of each row's features and target. Copies share theirs."""
        if self.schema and not self.is_array:
            return hash_columns([*self.schema.columns(self.x).values(), self.codes])
        used = self.x[:, self.schema.positions()] if self.schema and self.schema.dropped else self.x
        return hash_columns([hash_rows(used), self.codes])

    def fingerprint(self) -> str:
        """A digest of all that affects results, and of nothing about the file's format."""
        extras = self._extras()
        facts: list[Any] = [self._form(), self.classes, self.target, self.images, list(extras)]
        if self.schema and self.schema.sentinels:
            facts.append(self.schema.sentinels)
        digest = hashlib.sha256(json.dumps(facts).encode())
        for array in (self.row_hashes, *extras.values()):
            digest.update((array.astype(str) if array.dtype == object else array).tobytes())
        return digest.hexdigest()

    def _extras(self) -> dict[str, np.ndarray]:
        extras = {"weights": self.weights, "groups": self.groups, "times": self.times}
        return {name: values for name, values in extras.items() if values is not None}

    def _form(self) -> tuple[Task, object]:
        return self.task, self.x.shape[1] if self.is_array or not self.schema else self.schema.kinds


def _join(first: Any, second: Any) -> np.ndarray | None:
    return None if first is None or second is None else np.concatenate([first, second])
