"""Columns that arrive with a type, as from Parquet or a DataFrame."""

from typing import Any

import numpy as np
import pyarrow as pa

from jaxmlp.data.schema.record import Kind
from jaxmlp.data.sources.cells import as_text


def factorise(column: Any) -> tuple[np.ndarray, list[Any]]:
    """Each row's index into the column's distinct values, -1 for null, and those values."""
    if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
        column = pa.array([None if v is None else str(v) for v in column.to_pylist()], pa.string())
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    encoded = column.dictionary_encode()
    return encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy(), encoded.dictionary.to_pylist()


def text_of(column: Any) -> Any:
    """Any column as a text file would hold it."""
    if column.type == pa.string():
        return column
    codes, distinct = factorise(column)
    return pa.array([*map(as_text, distinct), None], pa.string()).take(codes % (len(distinct) + 1))


def native_kind(dtype: Any) -> Kind:
    types = pa.types
    if types.is_integer(dtype) or types.is_floating(dtype) or types.is_decimal(dtype):
        return "number"
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return "date"
    if types.is_time(dtype) or types.is_duration(dtype):
        return "time"
    return "boolean" if types.is_boolean(dtype) else "category"


def native_values(column: Any) -> np.ndarray:
    """Numbers as they are; dates and times as seconds."""
    kind, per_unit = native_kind(column.type), 1
    if kind in ("date", "time"):
        clock = pa.time64("us") if pa.types.is_time(column.type) else pa.duration("us")
        column = column.cast(pa.timestamp("us") if kind == "date" else clock, safe=False)
        column, per_unit = column.cast(pa.int64()), 1_000_000
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) / per_unit
