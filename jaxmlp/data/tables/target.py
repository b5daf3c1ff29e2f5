"""A table's target column."""

import json
import math
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from jaxmlp.data.dataset import Label, Task
from jaxmlp.data.tables.native import factorise, text_of
from jaxmlp.data.tables.spelling import NOT_A_NUMBER
from jaxmlp.data.tables.table import Table
from jaxmlp.data.tables.values import Parser
from jaxmlp.data.targets import index_labels, infer_task, meaning
from jaxmlp.errors import InputError


class Target(NamedTuple):
    present: np.ndarray  # a mask of the rows that have a target
    y: np.ndarray  # for those rows
    classes: tuple[Label, ...] | None
    reason: str  # for the task


def join_one_hot(table: Table, target: str) -> None:
    """If `target` lists columns, as "a,b,c", replace them by one that names each row's 1."""
    parts = target.split(",")
    found = list(table.match(parts).values())
    if table.match([target]) or len(found) < len(parts):
        return
    cells = np.column_stack([_as_bits(table.columns.pop(column)) for column in found])
    labelled = cells.sum(axis=1) == 1
    wrong = ~labelled & (np.nansum(cells, axis=1) != 0)
    if wrong.any():
        raise InputError(
            f"The target's columns {target} are not one-hot in row {table.rows[wrong.argmax()]} "
            f"of {table.origin}: one must be 1 and the others 0."
        )
    labels = np.array([part.strip() for part in parts], object)[cells.argmax(axis=1)]
    table.columns[target] = pa.array(labels, pa.string(), mask=~labelled)


def _as_bits(column: Any) -> np.ndarray:
    """0 or 1, NaN for a blank, and infinity for anything else."""
    codes, texts = factorise(text_of(column))
    bits = {meaning(0): 0, meaning(1): 1}
    values = [
        np.nan if t in NOT_A_NUMBER else bits.get(meaning(_spelling(t)), np.inf) for t in texts
    ]
    return np.array([*values, np.nan])[codes]


def read_target(
    parser: Parser, name: str, task: Task | None, known: tuple[Label, ...] | None
) -> Target:
    """The target, for the task given or inferred. `known` classes keep their indices."""
    kind, reason = parser.kind(name), "that was asked for"
    if task is None and kind in ("date", "time"):
        raise InputError(f"The target {name!r} holds {kind}s. Choose another with --target.")
    if task is None and kind != "number":
        task, reason = "classification", "its values are labels"
    numbers = None
    if task != "classification" or (kind == "number" and known is None):
        numbers = parser.parse(name, "boolean" if kind == "boolean" else "number")
        stray = parser.strays.pop(name, None)
        if stray and task != "classification":
            raise InputError(
                f"The target {name!r} has {stray[1]}, which is not a number. Correct it, name it "
                "with --missing, or make it a label with --task classification."
            )
        present = ~np.isnan(numbers)
        if task is None:
            task, reason = infer_task(numbers[present])
        if task == "regression":
            return Target(present, numbers[present], None, reason)
        numbers = None if stray else numbers
    codes, values = factorise(parser.table.columns[name])
    blanks = {"", *parser.conventions.missing}
    # Among words, "NA" and "None" may be labels; among numbers and booleans they cannot.
    examples = known or [v for v in values if v is not None and v not in NOT_A_NUMBER]
    if all(meaning(label)[0] == 0 for label in examples):
        blanks |= set(NOT_A_NUMBER)
    absent = [v is None or v != v or _spelling(v) in blanks for v in values]
    present = ~np.array([*absent, True])[codes]
    if numbers is not None:
        present &= ~np.isnan(numbers)
    used, codes = np.unique(codes[present], return_inverse=True)
    is_text = parser.table.columns[name].type == pa.string()
    labels = _as_labels([values[index] for index in used], is_text)
    indices, classes = index_labels(labels, known or ())
    return Target(present, indices[codes], classes, reason)


def _as_labels(values: list[Any], is_text: bool) -> list[Label]:
    """Values as JSON scalars that print as they were written."""
    first: dict[str, Any] = {}
    values = [first.setdefault(_spelling(value), value) for value in values]
    scalars = [_scalar(value) for value in values] if is_text else values
    types = {type(scalar) for scalar in scalars}
    return scalars if types <= {int, float} or types == {bool} else [str(v) for v in values]


def _spelling(value: Any) -> str:
    """The same for 5 and 5.0, and for an accent stored with its letter or after it."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", str(value)))


def _scalar(text: str) -> Label:
    value: Any
    try:
        value = json.loads(text.lower()) if text[0] not in "[{" else text
    except ValueError:
        return text
    exact = isinstance(value, int | float) and str(value) == text
    return value if exact and (isinstance(value, int) or math.isfinite(value)) else text
