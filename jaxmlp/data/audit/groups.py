"""Whether several rows describe one subject, whom a model could recognise instead of learning."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data import names
from jaxmlp.data.audit.columns import FEW, GLANCE
from jaxmlp.data.clusters import hash_texts
from jaxmlp.data.schema.record import Target
from jaxmlp.data.sources.cells import as_text

_MANY_VALUES = 30
_FEW_ROWS = 20
_JUDGED = 50  # columns
_SAMPLE = 50_000  # rows


class Subjects(NamedTuple):
    column: str
    size: int  # how many there are
    share_target: bool  # whether a subject's rows mostly have one and the same target


def find_subjects(columns: dict[str, Any], target: Target) -> Subjects | None:
    """The column that names them. Of several, the one with the fewest and so largest groups."""
    found = (_judge(name, columns, target) for name in columns if not names.is_postcode(name))
    return min(filter(None, found), key=lambda s: (not s.share_target, s.size), default=None)


def groups_of(column: Any) -> np.ndarray:
    """A number for each value that is the same in any file. Blanks form one group."""
    codes, values = _factorise(column)
    return hash_texts([as_text(value) for value in values])[codes]


def _judge(name: str, columns: dict[str, Any], target: Target) -> Subjects | None:
    column, is_id = columns[name], names.is_id(name)
    if isinstance(column, np.ndarray) and not _could_name_subjects(column, is_id, target):
        return None
    owners, values = _factorise(column)
    codes, count = owners[target.present], len(values)
    rows = int((codes >= 0).sum())
    if count < FEW or rows < max(0.8 * len(codes), 1.1 * count):
        return None
    disagreement, each = _disagreement(codes, target.codes), rows / count
    many = count >= _MANY_VALUES
    few_each = many and each <= min(_FEW_ROWS, count / 4)
    decides = disagreement < 0.05
    if each < 2:
        grouped = is_id and disagreement < 0.5
    elif (
        names.is_subject(name)
        or (is_id and few_each)
        or (decides and many and (is_id or each <= _FEW_ROWS))
    ):
        grouped = True
    else:
        follows = few_each and _disagreement(codes, target.codes, not target.classes) < 0.5
        alike = follows or (decides and count >= _FEW_ROWS)
        grouped = alike and _are_recognisable(owners, columns, name)
    return Subjects(name, count, disagreement < 0.5) if grouped else None


def _could_name_subjects(column: np.ndarray, is_id: bool, target: Target) -> bool:
    """Whole numbers could, unless the target follows their size, as it may a measurement's."""
    if column.dtype.kind not in "iuf" or (column[:GLANCE] % 1 > 0).any():
        return False
    if is_id:
        return True
    firsts = np.unique(column[target.present], return_index=True)[1]
    if len(firsts) < max(_MANY_VALUES, len(target.codes) / _FEW_ROWS):
        return False
    y = target.codes[firsts]
    return _against_chance(np.diff(y), y, not target.classes) > 0.6


def _are_recognisable(owners: np.ndarray, columns: dict[str, Any], name: str) -> bool:
    """Whether most measurements vary far less within a subject than between subjects."""
    numbers = (c for n, c in columns.items() if n != name and c.dtype.kind in "iuf")
    spreads = [_disagreement(owners, column, True) for column in islice(numbers, _JUDGED)]
    return bool(spreads and np.median(spreads) < 0.5)


def _disagreement(codes: np.ndarray, y: np.ndarray, by_size: bool = False) -> float:
    """How often two rows of one subject differ, or by how much, as a share of chance."""
    # In random order, since rows near each other in a sorted file are alike anyway.
    rows = np.flatnonzero((codes >= 0) & (codes < _SAMPLE // _FEW_ROWS) & ~np.isnan(y))
    rows = np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE), replace=False)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    y = y[rows].astype(float)
    return _against_chance(np.diff(y)[np.diff(codes[rows]) == 0], y, by_size)


def _against_chance(steps: np.ndarray, y: np.ndarray, by_size: bool) -> float:
    """Some differences between values of `y`, against those between random pairs."""
    chance = 1 - ((np.unique(y, return_counts=True)[1] / max(1, len(y))) ** 2).sum()
    if chance * len(steps) < 5:
        return 1.0
    return float((steps**2).mean() / (2 * y.var()) if by_size else (steps != 0).mean() / chance)


def _factorise(column: Any) -> tuple[np.ndarray, list[Any]]:
    if not isinstance(column, np.ndarray):
        return column.codes, column.categories.tolist()
    values, codes = np.unique(column, return_inverse=True)
    return np.where(np.isnan(column), -1, codes), values[~np.isnan(values)].tolist()
