"""Columns that would teach a network nothing, or only where a row stands in the file."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid)$|^(?i:id)[\W_]|[a-z]I[Dd]$|^Unnamed: \d+$|^__index_level_\d+__$"
)
_FEW = 10  # values that make a category, whatever the column is called
_LONGEST_CYCLE = 60  # counting that restarts this soon is minutes, hours, days or weeks


def select(columns: dict[str, Any], keep: Collection[str] = ()) -> dict[str, str]:
    """The columns to leave out, with reasons. A lone counter is taken for the x of a curve."""
    reasons = {c: _why_left_out(c, pd.Series(v, copy=False)) for c, v in columns.items()}
    dropped = {column: why for column, why in reasons.items() if why and column not in keep}
    return {} if list(reasons.values()) == ["a row counter"] else dropped


def _why_left_out(name: str, column: pd.Series) -> str | None:
    values = column.dropna()
    if values.empty:
        return "empty"
    if isinstance(column.dtype, pd.CategoricalDtype):
        counts = values.value_counts()
        counts = counts[counts > 0]
        if len(counts) > 1:
            return _judge_text(name, counts)
    elif values.min() != values.max():
        numbers = values.to_numpy()
        whole = numbers.dtype == np.float64 and np.array_equal(numbers, np.round(numbers))
        return _judge_whole_numbers(name, numbers) if whole else None
    return "constant" if len(values) == len(column) else None


def _judge_text(name: str, counts: pd.Series) -> str | None:
    """`counts` is sorted, the commonest value first."""
    rows, distinct = counts.sum(), len(counts)
    wordy = np.mean([text.count(" ") + 1 for text in counts.index[:1000]]) >= 4
    if wordy and distinct >= 5 and (counts == 1).mean() >= 1 / 3:
        return "free text"
    if distinct > _FEW and _ID_NAME.search(name):
        return _an_id(distinct, rows)
    if distinct > _FEW and (counts == 1).sum() > 0.8 * rows:
        return "an ID: nearly every row has its own value"
    if counts.iloc[:100].sum() < 0.05 * rows:
        return f"{distinct:,} different values, none of them common"
    return None


def _judge_whole_numbers(name: str, numbers: np.ndarray) -> str | None:
    distinct = len(pd.unique(numbers))
    unique = distinct == len(numbers)
    if distinct < _FEW or (numbers.min() > 1000 and "year" in name.lower()):
        return None
    steps = np.diff(numbers)
    by_ones = max((steps == 1).mean(), (steps == -1).mean())
    if by_ones >= 0.9 and (distinct > _LONGEST_CYCLE or distinct >= 0.9 * len(numbers)):
        return "a row counter"
    if unique and (steps > 0).all() and np.median(steps) <= 2:
        return "a row counter"
    if distinct > _FEW and _ID_NAME.search(name):
        return _an_id(distinct, len(numbers))
    # Measurements that crowd so few values would repeat by chance.
    if unique and distinct >= 30 and np.ptp(numbers) < distinct**2 / 20:
        return "an ID: every row has its own number"
    return None


def _an_id(distinct: int, rows: int) -> str:
    return "an ID" if distinct == rows else "an ID; it repeats, so consider --group"
