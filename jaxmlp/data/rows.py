"""Reading the rows that a trained model is to predict."""

from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data.arrays import as_dataset, as_target
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode.encoding import Encoding
from jaxmlp.data.loading import Options, as_table_source, find_arrays
from jaxmlp.data.matrix import as_matrix
from jaxmlp.data.schema import Conventions
from jaxmlp.errors import InputError


class Rows(NamedTuple):
    x: Any  # for `Encoding.features`
    labelled: tuple[np.ndarray, Dataset] | None  # the rows that have a target, and their indices
    notes: tuple[str, ...] = ()  # on lines that were skipped and cells that were not understood
    index: Any = None
    unusual: Any = None


def read_rows(
    source: Any,
    encoding: Encoding,
    *,
    text_encoding: str = "utf-8",
    decimal: str | None = None,
    dates: str | None = None,
) -> Rows:
    """Every row of `source` in order, read as the model's training data was.

    A folder of IDX files gives its test images if it has any. `decimal` and `dates` are as in
    `read`, for a file in spellings that the training data did not have.
    """
    arrays = (source, None) if isinstance(source, np.ndarray) else None
    arrays = arrays or find_arrays(source, ("test", "train"))
    if arrays is None or not encoding.schema.array:
        from jaxmlp.data.tables.familiar import read_table_rows

        options = Options(encoding=text_encoding, conventions=Conventions((), decimal, dates))
        return read_table_rows(as_table_source(source, arrays), encoding, options)
    x = as_matrix(arrays[0], len(encoding.schema.names), encoding.schema.names)
    if not len(x):
        raise InputError("There are no rows to predict.")
    if arrays[1] is None:
        return Rows(x, None)
    values, missing = as_target(arrays[1])
    if len(values) != len(x):
        raise InputError(f"x has {len(x):,} rows and y has {len(values):,}.")
    rows = np.flatnonzero(~missing)
    if not len(rows):
        return Rows(x, None)
    return Rows(x, (rows, as_dataset((x[rows], values[rows]), like=encoding)))
