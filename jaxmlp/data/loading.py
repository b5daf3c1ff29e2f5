"""The one path from any source to a Dataset: open it, type it, audit it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data.audit import order
from jaxmlp.data.audit.drift import find_drift, on_foreign_labels, require_pixels
from jaxmlp.data.audit.training import audit, labelled_rows, on_missing_targets
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode.encoding import Encoding
from jaxmlp.data.options import Options, Task
from jaxmlp.data.schema.record import Schema, Target, Typed
from jaxmlp.data.schema.target import array_target
from jaxmlp.data.schema.typed import apply_schema, as_typed, infer_schema
from jaxmlp.data.sources.files import as_path
from jaxmlp.errors import InputError

Like = Dataset | Encoding


class Rows(NamedTuple):
    """Rows to predict."""

    x: Any  # for `Encoding.features`
    labelled: tuple[np.ndarray, Dataset] | None  # which rows have a target, and those rows
    notes: tuple[str, ...]  # on what was skipped, not understood, or unlike training
    index: Any  # the frame's index or the file's row numbers
    unusual: np.ndarray | None  # for each row, the names of its columns that are unlike training


def as_dataset(
    data: Any, *, task: Task | None = None, weights: Any = None, like: Like | None = None
) -> Dataset:
    """A Dataset from a Dataset or an `(x, y)` pair, checked as by `read` but not split.

    `like` supplies the task, the columns and the class indices; `data` may then be any source. A
    label that it has never seen gets an index from `len(like.classes)` upwards, so no prediction
    can equal it.
    """
    if like is None and not isinstance(data, Dataset | tuple | list):
        raise InputError(f"Expected a Dataset or an (x, y) pair, got {type(data).__name__}.")
    if like is not None and task not in (None, like.task):
        raise InputError(f"The task is {like.task}, as in training, not {task}.")
    options = Options(task=task)
    dataset, rows = load(data, options) if like is None else load_like(data, like, options)
    if weights is None:
        return dataset
    return replace(dataset, weights=_as_weights(weights, len(rows))[rows])


def read_rows(
    source: Any,
    encoding: Encoding,
    *,
    text_encoding: str = "utf-8",
    decimal: str | None = None,
    dates: str | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
) -> Rows:
    """Every row of `source` in order, read as the model's training data was.

    A folder of IDX files gives its test images if it has any. The options are those of `read`.
    """
    options = Options(encoding=text_encoding, decimal=decimal, dates=dates, keep_blanks=True)
    typed = _type_like(source, encoding, replace(options, separator=separator, sheet=sheet))
    if not len(typed.index):
        raise InputError("There are no rows to predict.")
    drift = find_drift(typed.columns, encoding.profiles)
    notes, target, labelled = typed.notes + drift.notes, typed.target, None
    if target is not None and target.present.any():
        if foreign := on_foreign_labels(target.codes, target.classes, encoding.classes):
            notes.append(f"No scores: {foreign}")
        else:
            labelled = np.flatnonzero(target.present), _labelled(typed, target, encoding)
    return Rows(typed.features(), labelled, tuple(notes), typed.index, drift.unusual)


def load(source: Any, options: Options) -> tuple[Dataset, np.ndarray]:
    """The rows to learn from, and a mask of them among the source's."""
    if isinstance(source, Dataset):
        return _relabelled(source, options.task or source.task, None), np.ones(len(source), bool)
    paired = isinstance(source, tuple | list) and len(source) == 2 and source[1] is not None
    if isinstance(source, tuple | list | np.ndarray) and not paired:
        raise _no_targets(source)  # or else the last column of x would pass for the target
    typed = infer_schema(source, options)
    if typed.target is None:
        raise _no_targets(source)
    return audit(typed, typed.target, options)


def load_like(source: Any, like: Like, options: Options) -> tuple[Dataset, np.ndarray]:
    """Rows to score a model of `like` on, and a mask of them among the source's."""
    if isinstance(source, Dataset):
        schema, dataset = _schema_of(like), _relabelled(source, like.task, like.classes)
        x = as_typed(source.x, schema)
        x = x if schema.array else x[list(schema.kinds)]
        dataset = replace(dataset, x=x, schema=like.schema, images=like.images)
        rows = np.ones(len(source), bool)
    else:
        typed = _type_like(source, like, options)
        if typed.target is None:
            origin = as_path(source) or "The table"
            lacks = InputError(f"{origin} lacks the target {like.target!r}.")
            raise _no_targets(source) if typed.schema.array else lacks
        rows = typed.target.present
        if not rows.any():
            raise InputError(f"The target {like.target!r} is missing in every row.")
        encoding = like if isinstance(like, Encoding) else Encoding.fit(like)
        drift = find_drift(typed.columns, encoding.profiles)
        notes = (*typed.notes, *on_missing_targets(typed.target), *drift.notes)
        dataset = replace(_labelled(typed, typed.target, like), notes=notes)
    if foreign := on_foreign_labels(dataset.codes, dataset.classes, like.classes):
        raise InputError(f"No row to score has a label that a model could predict: {foreign}")
    return dataset, rows


def _type_like(source: Any, like: Like, options: Options) -> Typed:
    typed = apply_schema(source, _schema_of(like), like.target, like.classes, options)
    if like.images and typed.matrix is not None:
        require_pixels(typed.matrix)
    return typed


def _labelled(typed: Typed, target: Target, like: Like) -> Dataset:
    """The rows that have a target, with their times if they have those."""
    clock, times = typed.schema.time, None
    if clock and all(isinstance(typed.columns.get(name), np.ndarray) for name in clock):
        times = order.fill_times(order.times_of(clock, typed.columns))
        times = None if np.isnan(times).any() else times
    dataset = labelled_rows(typed, target, target.present, times)
    return replace(dataset, target=like.target, images=like.images, schema=like.schema)


def _relabelled(dataset: Dataset, task: str | None, known: Any) -> Dataset:
    if task == dataset.task and (dataset.classes or ())[: len(known or ())] == (known or ()):
        return dataset
    target = array_target(dataset.y, len(dataset), dataset.target, task, known)
    return replace(dataset, codes=target.codes, classes=target.classes)


def _schema_of(like: Any) -> Schema:
    return like.schema or Schema.of_array(like.x.shape[1])


def _no_targets(source: Any) -> InputError:
    return InputError(
        f"{as_path(source) or 'The data'} has features but no targets. Give an (x, y) pair. An "
        ".npz needs an array y; IDX images need their labels beside them "
        "(train-labels-idx1-ubyte), and the folder given as the data."
    )


def _as_weights(weights: Any, rows: int) -> np.ndarray:
    try:
        values = np.array(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Sample weights must be numbers: {error}.") from error
    if values.shape not in ((), (rows,)):
        raise InputError(f"Expected {rows:,} sample weights, got the shape {values.shape}.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise InputError("Sample weights must be finite and not negative.")
    if not values.any():
        raise InputError("Sample weights must not all be zero.")
    return np.broadcast_to(values, rows).copy()
