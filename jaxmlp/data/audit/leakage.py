"""Columns that are the target in another form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxmlp.data.audit.columns import GLANCE
from jaxmlp.data.clusters import by_appearance
from jaxmlp.data.schema.record import Target


def target_leakage(columns: dict[str, Any], names: Sequence[str], target: Target) -> dict[str, str]:
    """The columns that give the target away, with reasons; never all of the columns."""
    rows = np.flatnonzero(target.present)
    # Numbered by first appearance, two spellings of the same labels are equal.
    truth = target.codes if target.classes is None else by_appearance(target.codes)
    found = {
        column: "a copy of the target"
        for column, values in columns.items()
        if all(_is_copy(values, rows[:size], truth, target) for size in (GLANCE, None))
    }
    if len(target.classes or ()) == 2 and (siblings := _one_hot_with(columns, names, target)):
        whole = ",".join(column for column in names if column in (target.name, *siblings))
        why = f"one-hot with the target; for all the classes: --target {whole}"
        found |= dict.fromkeys(siblings, "one-hot with the target") | {siblings[0]: why}
    return {
        column: found[column] for column in names if column in found and len(found) < len(columns)
    }


def _is_copy(column: Any, rows: np.ndarray, truth: np.ndarray, target: Target) -> bool:
    values, truth = getattr(column, "codes", column)[rows], truth[: len(rows)]
    if target.classes is None:
        is_number = isinstance(column, np.ndarray) and column.dtype.kind in "iuf"
        return is_number and np.array_equal(values, truth)
    alike = np.array_equal(values == values[0], truth == 0) or values[0] != values[0]
    return alike and np.array_equal(by_appearance(values), truth)


def _one_hot_with(columns: dict[str, Any], names: Sequence[str], target: Target) -> list[str]:
    """The target's neighbours that, with it, have exactly one 1 in each row."""
    taken, siblings = target.codes == 1, []
    place = names.index(target.name) if target.name in names else len(names)
    for side in (names[:place][::-1], names[place + 1 :]):
        for column in side:
            values = columns.get(column)
            if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
                break
            values = values[target.present]
            if not np.isin(values, (0, 1)).all() or values[taken].any():
                break
            taken = taken | (values == 1)
            siblings.append(column)
    return sorted(siblings, key=names.index) if taken.all() else []
