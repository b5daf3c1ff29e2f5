"""Named columns of cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jaxmlp.data import limits
from jaxmlp.data.notes import count
from jaxmlp.data.sources.cells import column_name, fold
from jaxmlp.errors import InputError, unknown


@dataclass
class Table:
    columns: dict[str, Any]  # Arrow arrays: trimmed text, or the types that the source had
    rows: np.ndarray  # the number by which the user knows each row
    origin: str
    index: Any  # a frame's, or else those numbers
    named: bool = True
    typed: bool = True  # false where every cell arrives as text
    form: str = ""  # for the user
    decimal: str | None = None  # where the format fixes it
    blanks: int = 0  # empty last columns, left out of a table without names
    notes: list[str] = field(default_factory=list)  # on what was skipped
    y: Any = None  # the target of an (x, y) pair, as a column
    y_name: str | None = None

    @classmethod
    def of(
        cls, names: Sequence[str], columns: list[Any], rows: np.ndarray, origin: str, **facts: Any
    ) -> "Table":
        """A table in which the nameless columns get names, and each repeated name a number."""
        if not len(rows) or not columns:
            raise InputError(
                f"There are {len(rows):,} rows and {len(columns)} columns in {origin}."
            )
        limits.require_within(len(columns), limits.COLUMNS, "columns", origin)
        by_name: dict[str, Any] = {}
        repeats: dict[str, int] = {}
        for index, (name, column) in enumerate(zip(names, columns, strict=True)):
            name = base = " ".join(name.split()) or column_name(index)
            while name in by_name:
                repeats[base] = repeats.get(base, 1) + 1
                name = f"{base} ({repeats[base]})"
            by_name[name] = column
        return cls(by_name, rows, origin, facts.pop("index", rows), **facts)

    def summary(self) -> str:
        size = f"{count(len(self.rows), 'row')}, {count(len(self.columns), 'column')}"
        return f"Read {self.origin}: {size}{self.form and ', '}{self.form}."


def match_names(columns: Iterable[str], names: Iterable[str]) -> dict[str, str]:
    """For each name, its column or else the only one whose name is as good as it."""
    columns, names = set(columns), list(names)
    similar: dict[str, list[str]] = {}
    for column in columns - set(names) if not columns.issuperset(names) else ():
        similar.setdefault(fold(column), []).append(column)
    choices = {n: [n] if n in columns else similar.get(fold(n), []) for n in names}
    return {name: found[0] for name, found in choices.items() if len(found) == 1}


def find_name(names: Iterable[str], reference: str | int, role: str) -> str:
    """The one of `names` that a name, or else a position from 1, refers to."""
    names = list(names)
    if name := match_names(names, [str(reference)]).get(str(reference)):
        return name
    if str(reference).isdecimal() and 1 <= int(reference) <= len(names):
        return names[int(reference) - 1]
    raise unknown(role, reference, names)


def find_role(names: Sequence[str], reference: str | None, role: str) -> str | None:
    """The group or time column that the user named, if any."""
    if reference is None or (reference == "none" and "none" not in names):
        return None
    return find_name(names, reference, f"{role} column")
