"""Reading the rows that a trained model is to predict."""

from typing import Any

import numpy as np

from jaxmlp.data.arrays import as_dataset, as_target
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encoding import Encoding
from jaxmlp.data.loading import Options, as_table_source, find_arrays
from jaxmlp.data.matrix import as_matrix
from jaxmlp.data.schema import Conventions
from jaxmlp.errors import InputError

Labelled = tuple[np.ndarray, Dataset] | None


def read_rows(
    source: Any,
    encoding: Encoding,
    *,
    text_encoding: str = "utf-8",
    decimal: str | None = None,
    dates: str | None = None,
) -> tuple[Any, Labelled]:
    """Every row of `source` in order, read as the model's training data was.

    Returns `x` for `encoding.features`, and, if any row has a target, those rows' indices with
    their Dataset. A folder of IDX files gives its test images if it has any. `decimal` and
    `dates` are as in `read`, for a file in spellings that the training data did not have.
    """
    arrays = (source, None) if isinstance(source, np.ndarray) else None
    arrays = arrays or find_arrays(source, ("test", "train"))
    if arrays is None or encoding.schema is not None:
        from jaxmlp.data.tables.familiar import read_table_rows

        options = Options(encoding=text_encoding, conventions=Conventions((), decimal, dates))
        return read_table_rows(as_table_source(source, arrays), encoding, options)
    x = as_matrix(arrays[0], encoding.inputs)
    if not len(x):
        raise InputError("There are no rows to predict.")
    if arrays[1] is None:
        return x, None
    values, missing = as_target(arrays[1])
    if len(values) != len(x):
        raise InputError(f"x has {len(x):,} rows and y has {len(values):,}.")
    rows = np.flatnonzero(~missing)
    return x, (rows, as_dataset((x[rows], values[rows]), like=encoding)) if len(rows) else None
