"""Typing an array: a table whose columns are all numbers."""

import numpy as np

from jaxmlp.data.matrix import Arrays, as_matrix, target_name
from jaxmlp.data.options import Options
from jaxmlp.data.schema.record import Label, Schema
from jaxmlp.data.schema.target import array_target
from jaxmlp.data.schema.typed import Typed
from jaxmlp.errors import InputError

_SMALLEST_IMAGE = 64  # pixels, for rows of bytes that arrive already flattened


def infer_schema(arrays: Arrays, options: Options) -> Typed:
    matrix, name = as_matrix(arrays.x), target_name(arrays.y) or "y"
    if options.target not in (None, "y", name):
        raise InputError(f"--target {options.target} names a table's column; here it is y.")
    # Bytes that never reach the brighter half of their range are counts or flags, not pixels.
    shaped = arrays.x.ndim > 2 or matrix.shape[1] >= _SMALLEST_IMAGE
    images = bool(matrix.dtype == np.uint8 and shaped and matrix.max(initial=0) > 127)
    labels_images = arrays.x.ndim > 2 and getattr(arrays.y, "dtype", None) == np.uint8
    task = options.task or ("classification" if labels_images else None)
    target = array_target(arrays.y, len(matrix), name, task, None)
    if task != options.task:
        target = target._replace(reason="it labels images")
    size = " × ".join(map(str, arrays.x.shape[1:])) or "1"
    what = f"images of {size} pixels" if images else f"rows of {size} numbers"
    schema, notes = Schema.of_array(matrix.shape[1]), [f"Read {len(matrix):,} {what}."]
    columns = {} if images else schema.columns(matrix)
    return Typed(schema, columns, name, target, np.arange(len(matrix)), notes, matrix, images)


def apply_schema(
    arrays: Arrays, schema: Schema, name: str, classes: tuple[Label, ...] | None
) -> Typed:
    matrix, target = as_matrix(arrays.x, len(schema.names)), None
    if arrays.y is not None:
        task = "regression" if classes is None else "classification"
        target = array_target(arrays.y, len(matrix), name, task, classes)
    columns = dict(zip(schema.names, matrix.T, strict=True))
    return Typed(schema, columns, name, target, np.arange(len(matrix)), [], matrix)
