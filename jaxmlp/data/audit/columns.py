"""Columns that would teach a network nothing, or only a row's place in the file."""

from typing import Any

import numpy as np

from jaxmlp.data import names
from jaxmlp.data.schema.record import Target

GLANCE = 200  # rows, enough to clear most columns
FEW = 10  # values that make a category, whatever the column is called
_LONGEST_CYCLE = 60  # counting that restarts this soon is minutes, hours, days or weeks


def useless_columns(columns: dict[str, Any], target: Target, array: bool) -> dict[str, str]:
    """The columns to leave out, with reasons. A lone counter is taken for the x of a curve.

    An `array` keeps its constant columns: the encoding knows whether they may go.
    """
    reasons = {
        name: _judge_numbers(name, column, target) or (None if array else _judge_spread(column))
        if isinstance(column, np.ndarray)
        else _judge_text(name, column)
        for name, column in columns.items()
    }
    if list(reasons.values()) == ["a row counter"]:
        return {}
    return {name: why for name, why in reasons.items() if why}


def _judge_spread(values: np.ndarray) -> str | None:
    if np.isnan(values).all():
        return "empty"
    return "constant" if (values == values[0]).all() else None


def _judge_text(name: str, column: Any) -> str | None:
    counts = np.bincount(column.codes[column.codes >= 0])
    rows, distinct, singles = counts.sum(), np.count_nonzero(counts), (counts == 1).sum()
    if distinct < 2:
        return "empty" if not rows else "constant" if rows == len(column) else None
    wordy = np.mean([text.count(" ") + 1 for text in column.categories[:1000].tolist()]) >= 4
    if wordy and distinct >= 5 and singles >= max(distinct / 3, rows / 4 if distinct > 100 else 0):
        return "free text"
    if distinct > max(FEW, rows / 2) and names.is_id(name):
        return "an ID"
    if distinct > FEW and singles > 0.8 * rows:
        return "an ID: nearly every row has its own value"
    return None


def _judge_numbers(name: str, column: np.ndarray, target: Target) -> str | None:
    """Whole numbers that count or label the rows. A dose of 1, 2, 3 is told by its name."""
    if column.dtype.kind not in "iuf" or (column[:GLANCE] % 1 > 0).any():
        return None
    first = np.unique(column[:GLANCE])
    if len(first) < FEW or (len(first) < len(column[:GLANCE]) / 4 and not names.is_id(name)):
        return None
    numbers = column[~np.isnan(column)].astype(np.float64)
    if (numbers % 1).any() or (numbers.min() > 1000 and "year" in name.lower()):
        return None
    distinct, steps = len(np.unique(numbers)), np.diff(numbers)
    unique = distinct == len(numbers)
    if not names.is_counter(name):
        counts = unique and numbers.min() in (0, 1) and numbers.max() <= len(column)
        sorts = counts and not names.is_quantity(name) and _sorts(column, target)
        return "a row counter: it sorts the classes" if sorts else None
    by_ones = max((steps == 1).mean(), (steps == -1).mean())
    if by_ones >= 0.9 and (distinct > _LONGEST_CYCLE or distinct >= 0.9 * len(numbers)):
        return "a row counter"
    if unique and (steps > 0).all() and np.median(steps) <= 2:
        return "a row counter"
    if distinct > max(FEW, len(numbers) / 2) and names.is_id(name):
        return "an ID"
    # Measurements that crowd so few values would repeat by chance.
    if unique and distinct >= 30 and np.ptp(numbers) < distinct**2 / 20:
        return "an ID: every row has its own number"
    return None


def _sorts(column: np.ndarray, target: Target) -> bool:
    """Whether each class is one unbroken run in the column's order."""
    codes = target.codes[np.argsort(column[target.present])]
    return bool(np.count_nonzero(np.diff(codes)) < len(target.classes or ()))
