"""Named columns, from a file of any format or from memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data.matrix import as_array
from jaxmlp.data.notes import count
from jaxmlp.data.schema import column_name
from jaxmlp.data.sources import read_bytes, suffix
from jaxmlp.data.tables.cells import Grid, as_text, read_sheet, read_text
from jaxmlp.data.tables.head import Hints
from jaxmlp.data.tables.layout import find_layout
from jaxmlp.data.tables.spelling import fold
from jaxmlp.errors import InputError, unknown

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".json", ".jsonl", ".npy", ".zip", ".h5", ".hdf5", ".feather", ".mat", ".arff", ".pdf")


@dataclass
class Table:
    columns: dict[str, Any]  # Arrow arrays: trimmed text, or the types that the source had
    rows: np.ndarray  # the number by which the user knows each row
    origin: str
    named: bool = True
    decimal: str | None = None  # where the format fixes it
    notes: list[str] = field(default_factory=list)
    blanks: int = 0  # empty last columns, left out of a table without names

    def match(self, names: Iterable[str]) -> dict[str, str]:
        """For each name, its column or else the only one whose name is as good as it."""
        names = list(names)
        similar: dict[str, list[str]] = {}
        for column in self.columns.keys() - set(names):
            similar.setdefault(fold(column), []).append(column)
        options = {n: [n] if n in self.columns else similar.get(fold(n), []) for n in names}
        return {name: columns[0] for name, columns in options.items() if len(columns) == 1}

    def find(self, reference: str | int, role: str) -> str:
        """The column that a name, or else a position from 1, refers to."""
        if name := self.match([str(reference)]).get(str(reference)):
            return name
        if str(reference).isdecimal() and 1 <= int(reference) <= len(self.columns):
            return list(self.columns)[int(reference) - 1]
        raise unknown(role, reference, self.columns)

    def with_names(self, *layouts: Sequence[str]) -> "Table":
        """The columns named by position, after the first layout that has their number."""
        for width in range(len(self.columns) + self.blanks, len(self.columns) - 1, -1):
            for names in layouts:
                if len(names) == width:
                    blank = pa.nulls(len(self.rows), pa.string())
                    columns = [*self.columns.values(), *[blank] * self.blanks]
                    return replace(self, columns=dict(zip(names, columns, strict=False)))
        widths = " or ".join(map(str, sorted({len(names) for names in layouts})))
        raise InputError(
            f"{self.origin} has {len(self.columns)} columns and no names to match them by; "
            f"expected {widths} columns."
        )


def open_table(source: Any, encoding: str = "utf-8", hints: Hints | None = None) -> Table:
    """A path, a DataFrame, an array or a list of rows as a Table."""
    if not isinstance(source, Path):
        return _from_memory(source)
    if suffix(source) in (".parquet", ".pq"):
        return _from_parquet(source)
    if suffix(source) in _UNREAD:
        raise InputError(
            f"Cannot read {suffix(source)} files such as {source}. Save the data as CSV, Parquet, "
            "xlsx, or with numpy.savez('data.npz', x=x, y=y)."
        )
    hints = hints or Hints()
    grid = (
        read_sheet(source)
        if suffix(source) in _WORKBOOKS
        else read_text(source, encoding, hints.decimal)
    )
    return _from_grid(grid, hints, source.name)


def as_arrow(series: pd.Series) -> Any:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    elif isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    try:
        return _tidy(pa.array(series, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):  # objects of several types
        return pa.array(series.map(as_text).where(series.notna()), pa.string(), from_pandas=True)


def _from_grid(grid: Grid, hints: Hints, origin: str) -> Table:
    layout = find_layout(grid, hints, origin)
    rows, header = layout.rows, layout.header
    columns = grid.columns
    for index, column in enumerate(columns):
        unbroken = rows[-1] - rows[0] + 1 == len(rows)
        columns[index] = column[rows[0] : rows[-1] + 1] if unbroken else column.take(rows)
    used = [
        index
        for index, column in enumerate(columns)
        if (header and header[index]) or pc.any(pc.not_equal(column, "")).as_py()
    ]
    if header is None:
        used = list(range(0 if hints.familiar else used[0], used[-1] + 1))
    names = _distinct([header[index] if header else "" for index in used])
    form = grid.form if header else f"{grid.form}, no header"
    return Table(
        {name: columns[index] for name, index in zip(names, used, strict=True)},
        rows + 1,
        origin,
        named=header is not None,
        decimal=grid.decimal,
        notes=[_summary(origin, len(rows), len(names), form), *layout.notes],
        blanks=len(columns) - 1 - used[-1],
    )


def _from_parquet(path: Path) -> Table:
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is truncated, damaged or not Parquet: {error}") from error
    # pandas stores its index last, where it would pass for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    pairs = sorted(zip(table.column_names, table, strict=True), key=lambda p: p[0] not in index)
    names, columns = [name for name, _ in pairs], [_tidy(column) for _, column in pairs]
    return _table(names, columns, len(table), path.name, named=True)


def _from_memory(source: Any) -> Table:
    if not isinstance(source, pd.DataFrame | list | tuple):
        source = as_array(source)
        if source.ndim == 0:
            raise InputError("Expected a DataFrame or rows of values.")
        source = source.reshape(len(source), -1) if source.size else source
    frame = pd.DataFrame(source)
    dated = [
        level
        for level, name in enumerate(frame.index.names)
        if isinstance(frame.index.get_level_values(level), pd.DatetimeIndex | pd.PeriodIndex)
        and name not in frame.columns
    ]
    if dated:  # these dates may order the rows
        frame = frame.reset_index(dated, allow_duplicates=True)
    labelled = isinstance(source, pd.DataFrame) or any(isinstance(n, str) for n in frame.columns)
    names = [str(name) if labelled else "" for name in frame.columns]
    columns = [as_arrow(series) for _, series in frame.items()]
    named = any(isinstance(name, str) for name in frame.columns)
    return _table(names, columns, len(frame), "the table", named)


def _table(names: list[str], columns: list[Any], rows: int, origin: str, named: bool) -> Table:
    if not rows or not columns:
        raise InputError(f"There are {rows:,} rows and {len(columns)} columns in {origin}.")
    by_name = dict(zip(_distinct(names), columns, strict=True))
    notes = [_summary(origin, rows, len(columns), "")]
    return Table(by_name, np.arange(1, rows + 1), origin, named, notes=notes)


def _tidy(column: Any) -> Any:
    if pa.types.is_null(column.type) or column.type in (pa.large_string(), pa.string_view()):
        column = column.cast(pa.string())
    return pc.utf8_trim_whitespace(column) if column.type == pa.string() else column


def _distinct(names: list[str]) -> list[str]:
    """Names for the nameless, and a number for each repeat."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        base = " ".join(name.split()) or column_name(index)
        name, repeat = base, 1
        while name in taken:
            repeat += 1
            name = f"{base} ({repeat})"
        taken[name] = None
    return list(taken)


def _summary(origin: str, rows: int, columns: int, form: str) -> str:
    return f"Read {origin}: {count(rows, 'row')}, {count(columns, 'column')}{form and ', '}{form}."
