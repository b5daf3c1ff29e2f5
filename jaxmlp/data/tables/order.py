"""The groups and times that a table's rows are split by."""

from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.data.schema import Kind, Schema
from jaxmlp.data.tables.dates import DATE_NAME, DAY

_FEWEST_TIMES = 10


def as_numbers(column: Any) -> np.ndarray:
    """A typed column as float64: dates as seconds since 1970, times as seconds."""
    values = np.asarray(column)
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    return values / np.timedelta64(1, "s") if values.dtype.kind == "m" else values


def with_clock(name: str, columns: dict[str, Any], kinds: dict[str, Kind]) -> tuple[str, ...]:
    """The column, and the table's one time of day if the column holds bare dates."""
    clocks = [other for other in columns if kinds[other] == "time"]
    if kinds[name] == "date" and len(clocks) == 1:
        clock, seconds = as_numbers(columns[clocks[0]]), as_numbers(columns[name])
        if not (seconds % DAY > 0).any() and not (clock >= DAY).any():
            return name, clocks[0]
    return (name,)


def times_of(names: tuple[str, ...], columns: Any) -> np.ndarray:
    first, *clock = (as_numbers(columns[name]) for name in names)
    return first + sum(np.nan_to_num(seconds) for seconds in clock)


def find_time(columns: dict[str, Any], kinds: dict[str, Kind]) -> tuple[str, ...]:
    """The date that the rows are sorted by, if there is one."""
    for name in columns:
        if kinds[name] == "date" or (kinds[name] == "number" and DATE_NAME.search(name)):
            for names in (with_clock(name, columns, kinds), (name,)):
                if in_order(times_of(names, columns)):
                    return names
    return ()


def in_order(times: np.ndarray) -> bool:
    """Whether times rise or fall through the table, a few slips aside."""
    known = times[~np.isnan(times)]
    if len(known) < 0.9 * len(times) or len(pd.unique(known)) < _FEWEST_TIMES:
        return False
    steps = np.sign(np.diff(known))
    rising = known if steps.sum() >= 0 else known[::-1]
    # Blocks that each start again from the beginning rise at most steps, yet are not in order.
    displacement = np.abs(np.argsort(rising, kind="stable") - np.arange(len(rising))).mean()
    return bool((np.diff(rising) >= 0).mean() >= 0.9 and displacement <= 0.02 * len(rising))


def fill_times(times: np.ndarray) -> np.ndarray:
    """A row with no time takes its neighbour's."""
    return pd.Series(times).ffill().bfill().to_numpy()


def feature_times(x: pd.DataFrame, schema: Schema) -> np.ndarray | None:
    """The rows' times, if the columns that give them are features and not all blank."""
    if not schema.time or not set(schema.time) <= set(x.columns) or x[schema.time[0]].isna().all():
        return None
    return fill_times(times_of(schema.time, x))


def groups_of(column: pd.Categorical) -> np.ndarray:
    """A number for each value that is the same in any file. Blanks form one group."""
    numbers = pd.util.hash_array(column.categories.to_numpy(object))
    return np.append(numbers, np.uint64(0))[column.codes]
