"""A table's target column."""

import json
import math
import re
import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from jaxmlp.data.schema.labels import index_labels, meaning
from jaxmlp.data.schema.native import factorise, text_of
from jaxmlp.data.schema.parser import Parser
from jaxmlp.data.schema.record import Label, Target
from jaxmlp.data.schema.target import ASKED, infer_task
from jaxmlp.data.sources.cells import NOT_A_NUMBER
from jaxmlp.data.sources.table import Table, match_names
from jaxmlp.errors import InputError


def join_one_hot(table: Table, target: str) -> None:
    """If `target` lists columns, as "a,b,c", replace them by one that names each row's 1."""
    parts = target.split(",")
    found = list(match_names(table.columns, parts).values())
    if len(parts) < 2 or match_names(table.columns, [target]) or len(found) < len(parts):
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
    parser: Parser, name: str, task: str | None, known: tuple[Label, ...] | None
) -> Target:
    """The target, for the task given or inferred. `known` classes keep their indices."""
    kind, reason = parser.kind(name, codes=False), ASKED
    if task is None and kind in ("date", "time"):
        raise InputError(f"The target {name!r} holds {kind}s.")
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
            task, reason = infer_task(numbers[present], name)
        if task == "regression":
            return Target(name, present, numbers[present], None, reason)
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
    is_text = not parser.table.typed
    labels = _as_labels([values[index] for index in used], is_text)
    indices, classes = index_labels(labels, known or ())
    return Target(name, present, indices[codes], classes, reason)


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
