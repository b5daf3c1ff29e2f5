"""Tables whose columns come with types: data frames, pairs, Parquet and ARFF."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data import limits
from jaxmlp.data.matrix import as_array, as_target, is_frame, is_one_hot, target_name
from jaxmlp.data.names import is_id
from jaxmlp.data.options import Options
from jaxmlp.data.sources.cells import as_text
from jaxmlp.data.sources.files import parquet_parts, read_bytes
from jaxmlp.data.sources.table import Table
from jaxmlp.errors import InputError


def read_pair(x: Any, y: Any, options: Options) -> Table:
    """A frame, an array or a list of rows, with its target if `y` is not None."""
    if is_frame(x) and not isinstance(x, pd.DataFrame):
        table = _from_arrow(pa.table(x), "the table")
        table.index = np.arange(len(table.rows))
    else:
        table = _from_pandas(x, options)
    if y is None:
        return table
    values, missing = as_target(y, len(table.rows))
    if isinstance(x, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame):
        _require_aligned(x.index, y.index)
    series = pd.Series(values[~missing], np.flatnonzero(~missing))
    if is_one_hot(y) or isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        series = series.astype("category")
    rows = pa.array(np.cumsum(~missing) - 1, mask=missing)
    table.y, table.y_name = _as_arrow(series).take(rows), target_name(y)
    return table


def read_parquet(path: Path) -> Table:
    """A Parquet file, or a folder of its parts."""
    import pyarrow.dataset
    import pyarrow.parquet

    try:
        if path.is_dir():
            parts = list(map(str, parquet_parts(path)))
            folder = pyarrow.dataset.dataset(
                parts, partitioning="hive", partition_base_dir=str(path)
            )
            stored = [part.physical_schema for part in folder.get_fragments()]
            if any(set(schema.names) != set(stored[0].names) for schema in stored):
                raise InputError(f"The Parquet files in {path} differ in their columns. Name one.")
            rows, names, read = folder.count_rows(), stored[0].names, folder.to_table
        else:
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path)))
            rows, names, read = file.metadata.num_rows, file.schema_arrow.names, file.read
        limits.require_within(rows, limits.ROWS, "rows", path)
        table = read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is truncated, damaged or not Parquet: {error}") from error
    return _from_arrow(table, path.name, set(table.column_names) - set(names))


def read_arff(path: Path, encoding: str) -> Table:
    from scipy.io import arff

    content = read_bytes(path)
    try:
        rows, header = arff.loadarff(io.StringIO(content.decode(encoding).lstrip("\ufeff")))
    except (OSError, ValueError, LookupError, NotImplementedError, StopIteration) as error:
        raise InputError(f"SciPy cannot read {path} as ARFF ({error}). Save it as CSV.") from error

    def column(values: np.ndarray) -> Any:
        if values.dtype.kind != "S":
            return _as_arrow(pd.Series(values))
        return pa.array(np.char.decode(values), mask=values == b"?").dictionary_encode()

    columns = [column(rows[name]) for name in header.names()]
    return Table.of(header.names(), columns, np.arange(1, len(rows) + 1), path.name)


def _from_arrow(table: pa.Table, origin: str, partitions: Any = ()) -> Table:
    # An index and a folder's partitions are stored last, where they would pass for the target.
    first = [*(table.schema.pandas_metadata or {}).get("index_columns", []), *partitions]
    pairs = sorted(zip(table.column_names, table, strict=True), key=lambda p: p[0] not in first)
    names, columns = [name for name, _ in pairs], [_tidy(column) for _, column in pairs]
    return Table.of(names, columns, np.arange(1, len(table) + 1), origin)


def _from_pandas(source: Any, options: Options) -> Table:
    if not isinstance(source, pd.DataFrame | list | tuple):
        source = as_array(source)
        if source.ndim == 0:
            raise InputError("Expected a data frame or rows of values.")
        source = source.reshape(len(source), -1) if source.size else source
    frame = pd.DataFrame(source)
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    wanted = [n for n, level in enumerate(levels) if _is_needed(level, frame, options)]
    if wanted:
        frame = frame.reset_index(wanted, allow_duplicates=True)
    named = any(isinstance(name, str) for name in frame.columns)
    names = [str(n) if named or isinstance(source, pd.DataFrame) else "" for n in frame.columns]
    columns = [_as_arrow(series) for _, series in frame.items()]
    rows = np.arange(1, len(frame) + 1)
    return Table.of(names, columns, rows, "the table", index=index, named=named)


def _is_needed(level: pd.Index, frame: pd.DataFrame, options: Options) -> bool:
    """Whether a level of the index was asked for, or may order or group the rows."""
    if level.name in frame.columns:
        return False
    recurs = isinstance(level.name, str) and is_id(level.name) and level.has_duplicates
    dated = isinstance(level, pd.DatetimeIndex | pd.PeriodIndex)
    return level.name in options.names or dated or (recurs and not options.familiar)


def _require_aligned(x_index: pd.Index, y_index: pd.Index) -> None:
    if not x_index.equals(y_index) and x_index.isin(y_index).all() and y_index.isin(x_index).all():
        raise InputError(
            "The indexes of x and y hold the same labels in different orders. To pair the rows by "
            "label, pass y.loc[x.index]; to pair them by position, y.to_numpy()."
        )


def _as_arrow(series: pd.Series) -> Any:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    elif isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    try:
        return _tidy(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):  # objects of several types
        texts = series.astype(object).map(as_text).where(series.notna())
        return pa.array(texts, pa.string(), from_pandas=True)


def _tidy(column: Any) -> Any:
    texts = (pa.null(), pa.large_string(), pa.string_view())
    if pa.types.is_dictionary(column.type) and column.type.value_type in texts:
        return column.cast(pa.dictionary(pa.int32(), pa.string()))
    column = column.cast(pa.string()) if column.type in texts else column
    return pc.utf8_trim_whitespace(column) if column.type == pa.string() else column
