"""Which task a target stands for, and its labels."""

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np

from jaxmlp.data.dataset import Label, Task
from jaxmlp.errors import unknown

_FEW_VALUES = 20
_MOST_NUMBERED_CLASSES = 100


def check_task(task: str | None) -> None:
    if task is not None and task not in get_args(Task):
        raise unknown("task", task, get_args(Task))


def infer_task(values: np.ndarray) -> tuple[Task, str]:
    """The likelier task for a target with no missing values, and the reason."""
    if values.dtype.kind not in "iuf":
        return "classification", "its values are labels"
    distinct, counts = np.unique(values, return_counts=True)
    size = len(distinct)
    if size == 2:
        return "classification", "it has two values"
    if np.any(distinct != np.round(distinct)):
        return "regression", "it has fractions"
    if size <= min(_FEW_VALUES, len(values) / 2):
        return "classification", f"it has only {size} whole numbers"
    numbered = size > 0 and distinct[0] in (0, 1) and distinct[-1] - distinct[0] == size - 1
    if numbered and size <= _MOST_NUMBERED_CLASSES and max(5, counts.max() / 2) <= counts.min():
        return "classification", f"it numbers {size} classes of similar size"
    return "regression", f"it has {size:,} different numbers"


def index_labels(
    labels: Sequence[Label], known: tuple[Label, ...] = ()
) -> tuple[np.ndarray, tuple[Label, ...]]:
    """Each distinct label's class index, and the classes: the known ones, then new ones sorted.

    A known label is recognised in another format's spelling too: 1 as "1.0", True as "TRUE".
    """
    exact = {str(label): index for index, label in enumerate(known)}
    loose = {meaning(label): index for index, label in enumerate(known)}
    classes = list(known)
    for label in sorted(labels, key=lambda label: (meaning(label), str(label))):
        if str(label) not in exact:
            exact[str(label)] = loose.get(meaning(label), len(classes))
            if exact[str(label)] == len(classes):
                classes.append(label)
    return np.array([exact[str(label)] for label in labels], np.int32), tuple(classes)


def meaning(label: Label) -> tuple[int, float, str]:
    """A key that sorts numbers by value, before text."""
    text = str(label)
    try:
        number = float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return 1, 0, text
    return (0, number, "") if math.isfinite(number) and abs(number) < 2**53 else (1, 0, text)
