"""Columns that would teach a network nothing, or only a row's place in the file, or its target."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.data.tables.target import Target

_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid)$|^(?i:id)[\W_]|[a-z]I[Dd]$|^Unnamed: \d+$|^__index_level_\d+__$"
)
_GLANCE = 200  # rows, enough to tell most columns from the target
_FEW = 10  # values that make a category, whatever the column is called
_LONGEST_CYCLE = 60  # counting that restarts this soon is minutes, hours, days or weeks


def select(columns: dict[str, Any], keep: Collection[str] = ()) -> dict[str, str]:
    """The columns to leave out, with reasons. A lone counter is taken for the x of a curve."""
    reasons = {c: _why_left_out(c, pd.Series(v, copy=False)) for c, v in columns.items()}
    dropped = {column: why for column, why in reasons.items() if why and column not in keep}
    return {} if list(reasons.values()) == ["a row counter"] else dropped


def giveaways(
    columns: dict[str, Any], names: Sequence[str], name: str, target: Target
) -> dict[str, str]:
    """The columns that are the target in another form, with reasons; never all of the columns."""
    rows = np.flatnonzero(target.present)
    found = {
        column: "a copy of the target"
        for column, values in columns.items()
        if all(_is_copy(values[rows[:size]], target) for size in (_GLANCE, None))
    }
    if len(target.classes or ()) == 2 and (siblings := _one_hot_with(columns, names, name, target)):
        whole = ",".join(column for column in names if column in (name, *siblings))
        why = f"one-hot with the target; for all the classes: --target {whole}"
        found |= dict.fromkeys(siblings, "one-hot with the target") | {siblings[0]: why}
    return {
        column: found[column] for column in names if column in found and len(found) < len(columns)
    }


def _is_copy(values: Any, target: Target) -> bool:
    """Whether the first rows' values are their targets, or another spelling of their labels."""
    y = target.y[: len(values)]
    if target.classes is None:
        return bool(values.dtype == np.float64 and np.array_equal(values, y))
    # Numbered by first appearance, two spellings of the same labels are equal.
    return np.array_equal(pd.factorize(values)[0], pd.factorize(y)[0])


def _one_hot_with(
    columns: dict[str, Any], names: Sequence[str], name: str, target: Target
) -> list[str]:
    """The target's neighbours that, with it, have exactly one 1 in each row."""
    taken, siblings = target.y == 1, []
    place = names.index(name)
    for side in (names[:place][::-1], names[place + 1 :]):
        for column in side:
            if column not in columns or columns[column].dtype != np.float64:
                break
            values = columns[column][target.present]
            if not np.isin(values, (0, 1)).all() or values[taken].any():
                break
            taken = taken | (values == 1)
            siblings.append(column)
    return sorted(siblings, key=names.index) if taken.all() else []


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
