"""Any rows in the form that a Dataset of a given schema holds."""

from typing import Any

import numpy as np

from jaxmlp.data.matrix import as_matrix, is_frame
from jaxmlp.data.options import Options
from jaxmlp.data.schema.record import Schema


def as_typed(x: Any, schema: Schema) -> Any:
    """An array, a list of rows or a frame, whose columns are matched by name."""
    if schema.array and not is_frame(x):
        return as_matrix(x, len(schema.names))
    from jaxmlp.data.schema import tables
    from jaxmlp.data.sources.frames import read_pair

    if not schema.array and tables.is_typed(x, schema):
        return x
    options = Options(familiar=schema.names, keep_blanks=True)
    typed = tables.apply_schema(read_pair(x, None, options), schema, "", None, options)
    return typed.features(schema, np.ones(len(typed.index), bool))
