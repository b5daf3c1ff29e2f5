"""Features and targets that come as arrays."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.errors import InputError


class Arrays(NamedTuple):
    x: np.ndarray
    y: Any  # as the user gave it, or None


def is_frame(value: object) -> bool:
    """Whether `value` is a data frame of any library, without importing one to find out."""
    # Another thread may be halfway through importing pandas.
    if isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        return True
    kind = type(value)
    return hasattr(kind, "__arrow_c_stream__") and any(
        hasattr(kind, a) for a in ("columns", "schema")
    )


def holds_text(x: Any) -> bool:
    """Whether an array or list has anything but numbers, and so must be read as a table."""
    values = np.empty(0) if hasattr(x, "toarray") else as_array(x)
    if values.ndim != 2 or values.dtype.kind not in "OUSM":
        return False
    try:
        values.astype(np.float64)
    except (TypeError, ValueError):
        return True
    return values.dtype.kind == "M"


def as_array(x: Any) -> np.ndarray:
    """`x` as a dense array, with NaN for what it masks."""
    if np.ma.is_masked(x):
        return x.astype(float if x.dtype.kind in "biuf" else object).filled(np.nan)
    try:
        return np.asarray(x.toarray() if hasattr(x, "toarray") else x)
    except ValueError as error:
        raise InputError(f"The rows of x differ in length: {error}") from error


def as_matrix(x: Any, width: int | None = None) -> np.ndarray:
    """`x` as (rows, columns), with images flattened. NaN means missing."""
    values = as_array(x)
    if values.ndim == 0 or values.dtype.kind in "cmM":
        raise InputError(f"x must be rows of real numbers; got {values.dtype} {values.shape}.")
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"x must hold numbers: {error}.") from error
    matrix = values.reshape(len(values), math.prod(values.shape[1:]))
    if not matrix.shape[1] or width not in (None, matrix.shape[1]):
        raise InputError(
            f"x has {matrix.shape[1]:,} features per row (shape {values.shape}); "
            f"expected {width or 'at least 1'}."
        )
    if matrix.dtype.kind == "f" and np.isinf(matrix).any():
        row, column = np.argwhere(np.isinf(matrix))[0] + 1
        raise InputError(f"x has an infinite value in row {row}, column {column}.")
    return matrix


def as_target(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """One target for each of the rows, and a mask of those that lack theirs."""
    values = np.array(y, object) if isinstance(y, list | tuple) else as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    elif values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all():
        values = np.array(_names(y) or range(values.shape[1]))[values.argmax(axis=1)]
    if values.ndim != 1 or values.dtype.kind in "cmMV":
        raise InputError(
            "y must hold one label or number per row, or one-hot rows; "
            f"got {values.dtype} of shape {values.shape}."
        )
    if len(values) != rows or not rows:
        raise InputError(f"x has {rows:,} rows and y has {len(values):,}.")
    if values.dtype.kind == "S":
        values = np.char.decode(values)
    if values.dtype == object:
        return values, np.array([_is_missing(value) for value in values], bool)
    return values, values == "" if values.dtype.kind == "U" else values != values


def is_one_hot(y: Any) -> bool:
    """Whether a target that `as_target` accepts is one-hot."""
    return np.ndim(y) == 2 and np.shape(y)[1] > 1


def target_name(y: Any) -> str | None:
    name = _names(y)[0] if len(_names(y)) == 1 else getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def _names(y: Any) -> list[Any]:
    if not is_frame(y):
        return []
    return list(y.column_names if hasattr(type(y), "column_names") else y.columns)


def _is_missing(value: Any) -> bool:
    try:
        return bool(value is None or value != value or value == "")
    except TypeError:  # pandas' NA has no truth value
        return True
