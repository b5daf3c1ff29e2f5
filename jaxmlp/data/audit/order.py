"""Whether the rows are in time order."""

from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data import names
from jaxmlp.data.schema.record import DAY, Kind, as_numbers

_FEWEST_TIMES = 10
_FEWEST_PERIODS = 6  # of a panel
_SHORTEST_SERIES = 4


class Order(NamedTuple):
    columns: tuple[str, ...]  # a date, perhaps with its time of day
    within: str | None = None  # the column that names each series, if the dates start again


def find_order(columns: dict[str, Any], kinds: dict[str, Kind]) -> Order | None:
    """The date that the rows are sorted by, throughout or within each value of another column."""
    numbers = [name for name in columns if kinds[name] == "number"]
    dates = [name for name in columns if kinds[name] == "date"]
    dates += [name for name in numbers if names.is_date(name) or _is_unix_time(name, columns[name])]
    clocks = [
        c for name in dates for c in dict.fromkeys([with_clock(name, columns, kinds), (name,)])
    ]
    for clock in clocks:
        if in_order(times_of(clock, columns)):
            return Order(clock)
    # A sorted `year` or `day` may be any feature; one that starts again for each shop is a time.
    clocks += [(name,) for name in numbers if names.is_period(name)]
    timed = {name for clock in clocks for name in clock}
    others = {name: column for name, column in columns.items() if name not in timed}
    for clock in clocks:
        if series := _find_series(times_of(clock, columns), others):
            return Order(clock, series)
    return None


def with_clock(name: str, columns: dict[str, Any], kinds: dict[str, Kind]) -> tuple[str, ...]:
    """The column, and the table's one time of day if the column holds bare dates."""
    clocks = [other for other in columns if kinds[other] == "time"]
    if kinds[name] == "date" and len(clocks) == 1:
        clock, seconds = as_numbers(columns[clocks[0]]), as_numbers(columns[name])
        if not (seconds % DAY > 0).any() and not (clock >= DAY).any():
            return name, clocks[0]
    return (name,)


def times_of(clock: tuple[str, ...], columns: dict[str, Any]) -> np.ndarray:
    first, *others = (as_numbers(columns[name]) for name in clock)
    return first + sum(np.nan_to_num(seconds) for seconds in others)


def in_order(times: np.ndarray) -> bool:
    """Whether times rise or fall through the table, a few slips aside."""
    rising = _rising(times)
    known = rising[~np.isnan(rising)]
    if not _are_enough(times, _FEWEST_TIMES) or (np.diff(known) >= 0).mean() < 0.9:
        return False
    # Blocks that each start again from the beginning rise at most steps, yet are not in order.
    displacement = np.abs(np.argsort(known, kind="stable") - np.arange(len(known))).mean()
    return bool(displacement <= 0.02 * len(known))


def fill_times(times: np.ndarray) -> np.ndarray:
    """A row with no time takes its neighbour's."""
    known = np.flatnonzero(~np.isnan(times))
    before = np.searchsorted(known, np.arange(len(times)), side="right") - 1
    return times[known[np.maximum(before, 0)]] if len(known) else times


def _find_series(times: np.ndarray, columns: dict[str, Any]) -> str | None:
    """A column that changes seldom, and wherever time goes back."""
    steps = np.diff(_rising(fill_times(times)))
    restarts, longest = steps < 0, len(times) / _SHORTEST_SERIES
    if not 0 < restarts.sum() <= min(longest, (steps > 0).sum() / 2):
        return None
    if not _are_enough(times, _FEWEST_PERIODS):
        return None
    for name, column in columns.items():
        values = getattr(column, "codes", column)
        changes = values[1:] != values[:-1]
        if changes.sum() <= longest and changes[restarts].mean() >= 0.9:
            return name
    return None


def _rising(times: np.ndarray) -> np.ndarray:
    return times if np.nansum(np.sign(np.diff(times))) >= 0 else -times


def _is_unix_time(name: str, column: np.ndarray) -> bool:
    """Seconds, or thousandths of them, from 2001 to 2033."""
    first = float(column[0])
    return (1e9 < first < 2e9 or 1e12 < first < 2e12) and names.is_instant(name)


def _are_enough(times: np.ndarray, fewest: int) -> bool:
    known = times[~np.isnan(times)]
    return len(known) >= 0.9 * len(times) and len(np.unique(known)) >= fewest
