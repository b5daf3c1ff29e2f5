"""Whether several rows describe one subject, whom a model could recognise instead of learning."""

from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data import names
from jaxmlp.data.audit.columns import FEW, GLANCE
from jaxmlp.data.clusters import hash_texts
from jaxmlp.data.schema.target import Target
from jaxmlp.data.sources.cells import as_text

_MANY_VALUES = 30
_FEW_ROWS = 20


class Subjects(NamedTuple):
    column: str
    size: int  # how many there are
    share_target: bool  # whether a subject's rows mostly have one and the same target


def find_subjects(columns: dict[str, Any], target: Target) -> Subjects | None:
    """The column that names them. Of several, the one with the fewest and so largest groups."""
    found = (_judge(name, column, target) for name, column in columns.items())
    return min(filter(None, found), key=lambda s: (not s.share_target, s.size), default=None)


def groups_of(column: Any) -> np.ndarray:
    """A number for each value that is the same in any file. Blanks form one group."""
    codes, values = _factorise(column)
    return hash_texts([as_text(value) for value in values])[codes]


def _judge(name: str, column: Any, target: Target) -> Subjects | None:
    is_id = names.is_id(name)
    if isinstance(column, np.ndarray) and not _could_name_subjects(column, is_id, target):
        return None
    codes, values = _factorise(column)
    codes, count = codes[target.present], len(values)
    rows = int((codes >= 0).sum())
    if count < FEW or rows < max(0.8 * len(codes), 1.1 * count):
        return None
    disagreement = _disagreement(codes, target.codes)
    many, repeats, few_each = count >= _MANY_VALUES, rows >= 2 * count, rows <= _FEW_ROWS * count
    decides = many and disagreement < 0.05
    if not is_id:
        grouped = decides and repeats and few_each
    elif repeats:
        grouped = decides or (many and few_each) or names.is_subject(name)
    else:
        grouped = disagreement < 0.5
    return Subjects(name, count, disagreement < 0.5) if grouped else None


def _could_name_subjects(column: np.ndarray, is_id: bool, target: Target) -> bool:
    """Whole numbers could, unless the classes follow their size, as they may a measurement's."""
    if column.dtype.kind not in "iuf" or (column[:GLANCE] % 1 > 0).any():
        return False
    if is_id or not target.classes:
        return is_id
    values = column[target.present]
    if len(np.unique(values)) < max(_MANY_VALUES, len(values) / _FEW_ROWS):
        return False
    classes = target.codes[np.unique(values, return_index=True)[1]]
    return _disagreement(np.zeros(len(classes)), classes) > 0.6


def _disagreement(codes: np.ndarray, y: np.ndarray) -> float:
    """How often two rows of one subject differ in their target, as a share of chance."""
    order = np.argsort(codes, kind="stable")
    codes, y = codes[order], y[order]
    paired = (codes[1:] == codes[:-1]) & (codes[1:] >= 0)
    chance = 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 2).sum()
    expected = chance * paired.sum()
    return float((y[1:] != y[:-1])[paired].sum() / expected) if expected >= 5 else 1.0


def _factorise(column: Any) -> tuple[np.ndarray, list[Any]]:
    if not isinstance(column, np.ndarray):
        return column.codes, column.categories.tolist()
    values, codes = np.unique(column, return_inverse=True)
    return np.where(np.isnan(column), -1, codes), values[~np.isnan(values)].tolist()
