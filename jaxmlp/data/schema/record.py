"""What was learnt about a table by reading it, and its rows once they are typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from jaxmlp.data.sources.cells import column_name

Label = str | int | float | bool
Kind = Literal["number", "boolean", "category", "date", "time"]

DAY = 86_400


@dataclass(frozen=True)
class Conventions:
    """How a table spells its values. None stands for "not known"."""

    missing: tuple[str, ...] = ()  # besides the usual markers
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"
    units: dict[str, str] = field(default_factory=dict)  # column: what follows each number
    currencies: dict[str, str] = field(default_factory=dict)  # column: its symbol


@dataclass(frozen=True)
class Schema:
    """The columns of the table that rows came from."""

    names: tuple[str, ...]  # all of them in order, by which a file with no header is read
    kinds: dict[str, Kind]  # the features
    conventions: Conventions = field(default_factory=Conventions)
    target: str | None = None  # if it is among the names
    untidy: tuple[str, ...] = ()  # features in which stray words count as missing
    group: str | None = None
    time: tuple[str, ...] = ()  # a column, or a date and its time of day
    dropped: dict[str, str] = field(default_factory=dict)  # column: reason
    sentinels: dict[str, tuple[float, ...]] = field(default_factory=dict)  # codes for "missing"
    array: bool = False  # whether rows are held as a matrix, with dropped columns in their places

    @classmethod
    def of_array(cls, width: int, names: Sequence[str] = ()) -> "Schema":
        """An array is a table of numbers."""
        names = tuple(names) or tuple(map(column_name, range(width)))
        return cls(names, dict.fromkeys(names, "number"), array=True)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns other than the target, used or not."""
        return tuple(name for name in self.names if name != self.target)

    def positions(self) -> list[int]:
        """Where the features are among the inputs."""
        return [place for place, name in enumerate(self.inputs) if name in self.kinds]

    def columns(self, x: Any) -> dict[str, Any]:
        """The features of typed rows: each a NumPy array, or a pandas Categorical."""
        if isinstance(x, np.ndarray):
            return {name: x[:, i] for i, name in enumerate(self.inputs) if name in self.kinds}
        return {
            name: column.array if column.dtype == "category" else column.to_numpy()
            for name, column in x.items()
            if name in self.kinds
        }


class Target(NamedTuple):
    name: str
    present: np.ndarray  # a mask of the rows that have a target
    codes: np.ndarray  # for those rows
    classes: tuple[Label, ...] | None
    reason: str  # for the task


@dataclass
class Typed:
    """Rows whose columns have been typed, on their way to the audit."""

    schema: Schema
    columns: dict[str, Any]  # NumPy arrays and pandas Categoricals
    target: Target | None
    index: Any
    notes: list[str]
    matrix: np.ndarray | None = None  # of an array, whose columns are views of it
    images: bool = False
    defaulted: bool = False  # whether the target is the last column only for want of a choice
    strays: dict[str, str] = field(default_factory=dict)  # column: a note on its stray words

    def features(self, rows: Any = slice(None)) -> Any:
        """A Dataset's x."""
        if self.matrix is not None:
            return self.matrix[rows]
        import pandas as pd

        columns = {name: self.columns[name][rows] for name in self.schema.kinds}
        return pd.DataFrame(columns, self.index[rows], copy=False)


def as_numbers(column: np.ndarray) -> np.ndarray:
    """A typed column as float64: dates as seconds since 1970, times as seconds."""
    if column.dtype.kind == "M":
        column = column - np.datetime64(0, "s")
    if column.dtype.kind == "m":
        return column / np.timedelta64(1, "s")
    return np.ascontiguousarray(column, np.float64)
