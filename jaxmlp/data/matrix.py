"""Features that come as a matrix of numbers."""

import math
from typing import Any

import numpy as np

from jaxmlp.data.schema import Schema
from jaxmlp.data.sources import is_frame
from jaxmlp.errors import InputError


def holds_text(x: Any) -> bool:
    """Whether an array or list has anything but numbers, and so must be read as a table."""
    values = as_array(x)
    if values.ndim != 2 or values.dtype.kind not in "OUSM":
        return False
    try:
        values.astype(np.float64)
    except (TypeError, ValueError):
        return True
    return values.dtype.kind == "M"


def as_matrix(x: Any, width: int | None = None, names: tuple[str, ...] = ()) -> np.ndarray:
    """`x` as (rows, columns), with images flattened, or a frame's `names`. NaN means missing."""
    if names and is_frame(x):
        from jaxmlp.data.tables.features import type_like

        x = type_like(x, Schema(names, dict.fromkeys(names, "number")))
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


def as_array(x: Any) -> np.ndarray:
    """`x` as a dense array, with NaN for what it masks."""
    if np.ma.is_masked(x):
        return x.astype(float if x.dtype.kind in "biuf" else object).filled(np.nan)
    try:
        return np.asarray(x.toarray() if hasattr(x, "toarray") else x)
    except ValueError as error:
        raise InputError(f"The rows of x differ in length: {error}") from error


def as_typed(x: Any, schema: Schema) -> Any:
    """Rows as a Dataset with this schema would hold them."""
    if schema.array:
        return as_matrix(x, len(schema.names), schema.names)
    from jaxmlp.data.tables.features import type_like

    return type_like(x, schema)
