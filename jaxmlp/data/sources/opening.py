"""Telling which kind of source the user gave, and opening it."""

from pathlib import Path
from typing import Any

import numpy as np

from jaxmlp.data import idx
from jaxmlp.data.matrix import Arrays, as_array, holds_text, is_frame, is_one_hot
from jaxmlp.data.options import Options
from jaxmlp.data.sources.files import PARQUET, as_path, parquet_parts, read_npz, suffix
from jaxmlp.data.sources.table import Table
from jaxmlp.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".json", ".jsonl", ".npy", ".zip", ".h5", ".hdf5", ".feather", ".mat", ".pdf")


def open_source(
    source: Any, options: Options, parts: tuple[str, ...], tabular: bool
) -> Table | Arrays:
    """Any source. A folder of IDX files gives the first of `parts`, and arrays become a table if
    they hold more than numbers or if it must be `tabular`."""
    path = as_path(source)
    if path is not None:
        source = _find_arrays(path, parts)
        if source is None:
            return _open_file(path, options)
    if is_frame(source) or isinstance(source, np.ndarray):
        source = source, None
    if not isinstance(source, tuple | list) or len(source) != 2:
        raise InputError(
            f"Expected a path, a data frame or an (x, y) pair, got {type(source).__name__}."
        )
    x, y = source
    if options.task == "regression" and y is not None and is_one_hot(y):
        raise InputError("y is one-hot, so it holds classes; regression needs one number a row.")
    if not (tabular or is_frame(x) or holds_text(x)):
        return Arrays(as_array(x), y)
    from jaxmlp.data.sources.frames import read_pair

    return read_pair(x, y, options)


def read_cells(source: Any, names: tuple[str, ...] = ()) -> Any:
    """A table as a pandas DataFrame, neither typed nor audited. A text file's cells stay text,
    with "" for blanks. `names` that the header may have help to find it."""
    table = open_source(source, Options(familiar=names), ("test", "train"), tabular=True)
    assert isinstance(table, Table)
    import pandas as pd

    return pd.DataFrame({name: column.to_pandas() for name, column in table.columns.items()})


def _find_arrays(path: Path, parts: tuple[str, ...]) -> tuple[Any, Any] | None:
    if idx.is_idx(path) and not path.is_dir():
        return idx.read_idx(path), None
    if not path.is_dir():
        return read_npz(path) if suffix(path) == ".npz" else None
    for part in parts:
        if arrays := idx.read_part(path, part):
            return arrays
    if not parquet_parts(path):
        raise InputError(
            f"The folder {path} has no IDX file such as train-images-idx3-ubyte.gz, "
            "and no Parquet file."
        )
    return None


def _open_file(path: Path, options: Options) -> Table:
    from jaxmlp.data.sources import frames, layout, sheets, text

    if path.is_dir() or suffix(path) in PARQUET:
        return frames.read_parquet(path)
    if suffix(path) == ".arff":
        return frames.read_arff(path, options.encoding)
    if suffix(path) in _UNREAD:
        raise InputError(
            f"Cannot read {suffix(path)} files such as {path}. Save the data as CSV, Parquet, "
            "xlsx, or with numpy.savez('data.npz', x=x, y=y)."
        )
    read = sheets.read_sheet if suffix(path) in _WORKBOOKS else text.read_text
    return layout.find_table(read(path, options), options, path.name)
