"""Which task a target stands for."""

import shlex
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxmlp.data import names
from jaxmlp.data.matrix import as_target, is_one_hot
from jaxmlp.data.options import Task
from jaxmlp.data.schema.labels import index_labels
from jaxmlp.data.schema.record import Label, Target
from jaxmlp.errors import InputError

ASKED = "that was asked for"
_FEW_VALUES = 20
_MOST_NUMBERED_CLASSES = 100


def on_default_target(columns: Sequence[str]) -> str:
    """What to add to a complaint about a target that the user did not choose."""
    likeliest = min(columns[:-1] or columns, key=lambda name: not names.is_target(name))
    option = shlex.quote(likeliest)
    return f" The last column is only the default; choose another, as with --target {option}."


def array_target(
    y: Any,
    rows: int,
    name: str,
    task: str | None,
    known: tuple[Label, ...] | None,
    reason: str = ASKED,
) -> Target:
    """The target, for the task given or inferred. `known` classes keep their indices."""
    values, missing = as_target(y, rows)
    values = values[~missing]
    if values.dtype == object:
        narrowed = np.array(values.tolist())
        values = narrowed if narrowed.dtype.kind in "biuf" else values.astype(str)
    if task is None:
        hot = is_one_hot(y)
        task, reason = ("classification", "it is one-hot") if hot else infer_task(values, name)
    if task == "regression":
        try:
            values = values.astype(np.float64)
        except ValueError as error:
            raise InputError(f"Regression needs a target of numbers: {error}.") from error
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        row = np.flatnonzero(~missing)[np.isfinite(values).argmin()] + 1
        raise InputError(f"y is infinite or not a number in row {row}.")
    if task == "regression":
        return Target(name, ~missing, values, None, reason)
    labels, places = np.unique(values, return_inverse=True)
    indices, classes = index_labels(labels.tolist(), known or ())
    return Target(name, ~missing, indices[places], classes, reason)


def infer_task(values: np.ndarray, name: str) -> tuple[Task, str]:
    """The likelier task for a target with no missing values, and the reason."""
    if values.dtype.kind not in "iuf" or not len(values):
        return "classification", "its values are labels"
    distinct, counts = np.unique(values, return_counts=True)
    size = len(distinct)
    if size == 2:
        return "classification", "it has two values"
    if np.any(distinct != np.round(distinct)):
        return "regression", "it has fractions"
    numbered = distinct[0] in (0, 1) and distinct[-1] < 2 * size
    if names.is_class(name) and size <= len(values) / 4 and (numbered or size <= 50):
        return "classification", "it has whole numbers and is named as classes are"
    if size > 2 and distinct[0] >= 0 and (names.is_count(name) or _thins_out(distinct, counts)):
        return "regression", "it looks like counts (or: --task classification)"
    if size <= min(_FEW_VALUES, len(values) / 2):
        return "classification", f"it has only {size} whole numbers"
    similar = max(5, counts.max() / 2) <= counts.min()
    if numbered and distinct[-1] - distinct[0] + 1 == size <= _MOST_NUMBERED_CLASSES and similar:
        return "classification", f"it numbers {size} classes of similar size"
    return "regression", f"it has {size:,} different numbers"


def _thins_out(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether frequencies rise to one peak and fade into a tail, as those of counts do.

    Grades do so too, but they are few, do not start at zero, and peak in the middle or at an end.
    """
    size, peak = len(distinct), int(counts.argmax())
    graded = distinct[0] > 0 and size <= 10 and not (size > 6 and 0 < peak < size / 3)
    if not 4 <= size <= _FEW_VALUES or graded:
        return False
    # On a square-root scale, the difference of two Poisson counts has a deviation of 0.7.
    rest = counts[1:]  # any number of zeros may come before the rise
    steps, top = np.diff(np.sqrt(rest)), rest.argmax()
    smooth = (steps[:top] > -2).all() and (steps[top:] < 2).all()
    faded = counts[-1] <= counts[peak] / (10 if size > 5 else 30) and counts[-2] <= counts[peak] / 3
    faded &= counts[-1] <= rest[top] / 5
    return bool(smooth and faded and np.median(np.diff(distinct)) == 1)
