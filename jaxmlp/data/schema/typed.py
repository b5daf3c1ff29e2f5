"""Any source as typed columns: for training rows, and then for rows like them."""

from dataclasses import replace
from typing import Any

import numpy as np

from jaxmlp.data.matrix import Arrays, as_matrix, is_frame, target_name
from jaxmlp.data.options import Options
from jaxmlp.data.schema.record import Label, Schema, Typed
from jaxmlp.data.schema.target import ASKED, array_target
from jaxmlp.data.sources.opening import open_source
from jaxmlp.errors import InputError

_SMALLEST_IMAGE = 64  # pixels, for rows of bytes that arrive already flattened


def infer_schema(source: Any, options: Options) -> Typed:
    """The target, if there is one, and every other column that the user did not drop."""
    opened = open_source(source, options, ("train",), tabular=bool(options.missing))
    if not isinstance(opened, Arrays):
        from jaxmlp.data.schema import tables

        return tables.infer_schema(opened, options)
    x, y = opened
    matrix, name = as_matrix(x), target_name(y) or "y"
    if options.target not in (None, "y", name):
        raise InputError(f"--target {options.target} names a table's column; here it is y.")
    task, reason = options.task, ASKED
    if task is None and x.ndim > 2 and getattr(y, "dtype", None) == np.uint8:
        task, reason = "classification", "it labels images"
    target = None if y is None else array_target(y, len(matrix), name, task, None, reason)
    # Bytes that never reach the brighter half of their range are counts or flags, not pixels.
    shaped = x.ndim > 2 or matrix.shape[1] >= _SMALLEST_IMAGE
    images = bool(matrix.dtype == np.uint8 and shaped and matrix.max(initial=0) > 127)
    size = " × ".join(map(str, x.shape[1:])) or "1"
    what = f"images of {size} pixels" if images else f"rows of {size} numbers"
    schema, notes = Schema.of_array(matrix.shape[1]), [f"Read {len(matrix):,} {what}."]
    columns = {} if images else schema.columns(matrix)
    return Typed(schema, columns, target, np.arange(len(matrix)), notes, matrix, images)


def apply_schema(
    source: Any, schema: Schema, name: str, classes: tuple[Label, ...] | None, options: Options
) -> Typed:
    """The features of `schema`; and its target, groups and times as far as the source has them."""
    options = replace(
        options,
        task="regression" if classes is None else "classification",
        familiar=(*schema.names, name, *name.split(",")) if name else schema.names,
        missing=schema.conventions.missing,
        usual_decimal=schema.conventions.decimal,
        header=None,
    )
    opened = open_source(source, options, ("test", "train"), tabular=not schema.array)
    if not isinstance(opened, Arrays):
        from jaxmlp.data.schema import tables

        return tables.apply_schema(opened, schema, name, classes, options)
    matrix, y = as_matrix(opened.x, len(schema.names)), opened.y
    target = None if y is None else array_target(y, len(matrix), name, options.task, classes)
    columns = dict(zip(schema.names, matrix.T, strict=True))
    return Typed(schema, columns, target, np.arange(len(matrix)), [], matrix)


def as_typed(x: Any, schema: Schema) -> Any:
    """An array, a list of rows or a frame, in the form that a Dataset of this schema holds."""
    if schema.array and not is_frame(x):
        return as_matrix(x, len(schema.names))
    from jaxmlp.data.schema import tables

    if not schema.array and tables.is_typed(x, schema):
        return x
    return apply_schema((x, None), schema, "", None, Options(keep_blanks=True)).features()
