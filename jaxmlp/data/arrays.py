"""Datasets from arrays, lists, series and frames."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmlp.data.dataset import Dataset, Label, Task
from jaxmlp.data.matrix import as_array, as_matrix, holds_text
from jaxmlp.data.sources import is_frame
from jaxmlp.data.targets import check_task, index_labels, infer_task
from jaxmlp.errors import InputError

if TYPE_CHECKING:
    from jaxmlp.data.encode.encoding import Encoding

_SMALLEST_IMAGE = 64  # pixels, for rows of bytes that arrive already flattened


def as_dataset(
    data: Any,
    *,
    task: Task | None = None,
    weights: Any = None,
    like: "Dataset | Encoding | None" = None,
) -> Dataset:
    """A Dataset from a Dataset or an `(x, y)` pair, with every row that it was given.

    As in `read`, a frame's IDs, counters and free text are left out, and its date order is noted.

    `like` supplies the task, the columns and the class indices. A label that it has never seen
    gets an index from `len(like.classes)` upwards, so no prediction can equal it.
    """
    check_task(task)
    if like is not None:
        if task not in (None, like.task):
            raise InputError(f"The task is {like.task}, as in training, not {task}.")
        task = like.task
    if not isinstance(data, Dataset):
        dataset = _from_pair(data, task, like)
    elif like is None and task in (None, data.task):
        dataset = data
    else:
        y = data.y
        typed = _from_pair((data.x, y), task, like or data)
        dataset = replace(
            data, x=typed.x, codes=typed.codes, classes=typed.classes, schema=typed.schema
        )
    if weights is not None:
        dataset = replace(dataset, weights=_as_weights(weights, len(dataset)))
    return dataset


def as_target(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """One target per row, and a mask of the rows that lack theirs."""
    values = np.array(y, object) if isinstance(y, list | tuple) else as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    elif values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        names = np.array(list(y.columns) if is_frame(y) else range(values.shape[1]))
        values = names[values.argmax(axis=1)]
    if values.ndim != 1 or values.dtype.kind in "cmMV":
        raise InputError(
            "y must hold one label or number per row, or one-hot rows; "
            f"got {values.dtype} of shape {values.shape}."
        )
    if values.dtype.kind == "S":
        values = np.char.decode(values)
    if values.dtype == object:
        return values, np.array([_is_missing(value) for value in values], bool)
    return values, values == "" if values.dtype.kind == "U" else values != values


def plain_values(values: np.ndarray) -> np.ndarray:
    """An array of objects as numbers or booleans if it holds nothing else, otherwise as text."""
    if values.dtype != object:
        return values
    narrowed = np.array(values.tolist())
    return narrowed if narrowed.dtype.kind in "biuf" else values.astype(str)


def _from_pair(data: Any, task: Task | None, like: "Dataset | Encoding | None") -> Dataset:
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise InputError(f"Expected a Dataset or an (x, y) pair, got {type(data).__name__}.")
    x, y = data
    values, missing = as_target(y)
    if missing.any():
        raise InputError(
            f"y is missing (NaN) in {missing.sum():,} rows, first in row {missing.argmax() + 1}. "
            "jaxmlp.data.read leaves such rows out."
        )
    schema = like.schema if like is not None and like.schema and not like.schema.array else None
    images, times = False, None
    if schema or (like is None and (is_frame(x) or holds_text(x))):
        from jaxmlp.data.tables.features import type_frame, type_like
        from jaxmlp.data.tables.order import feature_times

        features, schema = (type_like(x, schema), schema) if schema else type_frame(x)
        times = feature_times(features, schema)
    else:
        if like is None or isinstance(like, Dataset):
            features = as_matrix(x, None if like is None else like.x.shape[1])
        else:
            features = as_matrix(x, len(like.schema.names), like.schema.names)
        images = like.images if like is not None else _are_images(features, np.ndim(x))
    if len(features) != len(values) or not len(values):
        raise InputError(f"x has {len(features):,} rows and y has {len(values):,}.")
    values = plain_values(values)
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError(f"y is infinite in row {np.isinf(values).argmax() + 1}.")
    task = task_of(y, task) or infer_task(values)[0]
    known = like.classes if like is not None else None
    y_typed, classes = type_target(values, task, known or ())
    name = y.columns[0] if is_frame(y) and y.shape[1] == 1 else getattr(y, "name", None)
    target = like.target if like is not None else name if isinstance(name, str) else "y"
    return Dataset(features, y_typed, classes, target, times=times, images=images, schema=schema)


def task_of(y: Any, asked: Task | None) -> Task | None:
    """The task asked for, or the one that a one-hot target implies."""
    if not is_one_hot(y):
        return asked
    if asked == "regression":
        raise InputError("y is one-hot, so it holds classes; regression needs one number a row.")
    return "classification"


def is_one_hot(y: Any) -> bool:
    """Whether a target that `as_target` accepts is one-hot."""
    return np.ndim(y) == 2 and np.shape(y)[1] > 1


def type_target(
    values: np.ndarray, task: Task, known: tuple[Label, ...]
) -> tuple[np.ndarray, tuple[Label, ...] | None]:
    """A Dataset's `y` and `classes`."""
    if task == "regression":
        try:
            numbers = values.astype(np.float64)
        except ValueError as error:
            raise InputError(f"Regression needs a target of numbers: {error}.") from error
        if not np.isfinite(numbers).all():
            raise InputError(f"y is not finite in row {np.isfinite(numbers).argmin() + 1}.")
        return numbers, None
    labels, rows = np.unique(values, return_inverse=True)
    indices, classes = index_labels(labels.tolist(), known)
    return indices[rows], classes


def _is_missing(value: Any) -> bool:
    try:
        return bool(value is None or value != value or value == "")
    except TypeError:  # pandas' NA has no truth value
        return True


def _are_images(matrix: np.ndarray, rank: int) -> bool:
    """Bytes that never reach the brighter half of their range are counts or flags, not pixels."""
    shaped = rank > 2 or matrix.shape[1] >= _SMALLEST_IMAGE
    return bool(matrix.dtype == np.uint8 and shaped and matrix.max(initial=0) > 127)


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
