"""From whatever the user has to training, validation and test rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from jaxmlp.data import idx
from jaxmlp.data.audit import overlap
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.loading import load, load_like
from jaxmlp.data.notes import count
from jaxmlp.data.options import Options, Task
from jaxmlp.data.sources.files import as_path
from jaxmlp.data.splits import holdout, require_trainable

_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Splits:
    """The user's data, ready for a search."""

    name: str  # short, and safe in a file name
    train: Dataset
    validation: Dataset | None  # only if the user gave one
    test: Dataset
    notes: tuple[str, ...]  # plain text, never markup
    dropped: dict[str, str]  # column: reason


def read(
    source: Any = None,
    *,
    target: str | int | None = None,
    task: Task | None = None,
    validation: Any = None,
    test: Any = None,
    missing: Iterable[str | float] = (),
    group: str | None = None,
    time: str | None = None,
    keep: Iterable[str] = (),
    drop: Iterable[str] = (),
    encoding: str = "utf-8",
    decimal: str | None = None,
    dates: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    sheet: str | int | None = None,
    seed: int = 0,
) -> Splits:
    """Read data and set its test rows aside.

    Args:
        source: A table, an .npz, a folder of IDX files, any data frame or an (x, y) pair;
            None for MNIST. `validation` and `test` take the same.
        target: A column's name, or its position from 1; by default the last column. One-hot
            columns are listed with commas.
        task: By default, inferred from the target.
        missing: Markers of missing values, besides blanks, NA and the like.
        group: A column whose equal values stay on one side of every split, or "none" not to
            group by an ID that repeats.
        time: A column to split by, or "none" not to split by a date that the rows are sorted by.
        keep: Columns to use as they are, although they look like IDs or hold codes such as 999.
        drop: Columns to leave out.
        encoding: Of a text file.
        decimal: "." or ",", for a file whose numbers could be read either way (`--decimal`).
        dates: "dmy" or "mdy", for a file whose dates could be read either way (`--dates`).
        header: Whether a file has one; by default, judged by its first rows (`--header`).
        separator: Of a text file's cells: a character, "tab" or "space". By default, judged.
        sheet: Of a workbook: its name, or its position from 1.
        seed: Of the test split.
    """
    options = Options(
        target=target,
        task=task,
        group=group,
        time=time,
        keep=_texts(keep),
        drop=_texts(drop),
        missing=_texts(missing),
        encoding=encoding,
        decimal=decimal,
        dates=dates,
        header=header,
        separator=separator,
        sheet=sheet,
    )
    source = idx.MNIST if source is None else source
    train, _ = load(source, options)
    require_trainable(train)
    lines = list(train.notes)

    def load_other(role: str, other: Any) -> Dataset:
        dataset, _ = load_like(other, train, options)
        lines.append(f"The {role} set is the one given: {count(len(dataset), 'row')}.")
        if not isinstance(other, Dataset):
            lines.extend(f"In the {role} set: {note}" for note in dataset.notes)
        return dataset

    if validation is not None:
        validation = load_other("validation", validation)
        train = replace(train, classes=validation.classes)  # the refit trains on these rows too
    path = as_path(source)
    if test is None and path and path.is_dir() and idx.has_part(path, "test"):
        test = path
    own_test = test is not None
    if own_test:
        test = load_other("test", test)
    else:
        kept, held = holdout(train, _TEST_SHARE, seed)
        lines.append(overlap.on_split(train, len(held)))
        train, test = train.take(kept), train.take(held)
        if validation is not None:
            validation, remarks = overlap.apart_from(test, validation, train)
            lines += remarks
    require_trainable(train, 1)
    if train.groups is not None and train.times is not None and validation is None:
        lines.append("Groups stay whole, so validation rows may be earlier than training rows.")
    sets = {"training": train, "validation": validation, "test": test}
    for first, second in combinations([role for role in sets if sets[role] is not None], 2):
        copies = own_test or second == "validation"
        lines += overlap.on_overlap(sets[first], sets[second], (first, second), copies)
    lines += overlap.on_unseen(train, validation, test)
    dropped = dict(train.schema.dropped) if train.schema else {}
    return Splits(_name(source), train, validation, test, tuple(lines), dropped)


def _texts(values: Any) -> tuple[str, ...]:
    """One value or several, as text."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values if several else [] if values is None else [values]))


def _name(source: Any) -> str:
    path = as_path(source)
    if path is None:
        return "data"
    stem = path.resolve().name if path.is_dir() else path.name.removesuffix(".gz").rsplit(".", 1)[0]
    return re.sub(r"\W+", "-", stem)[:40].strip("-") or "data"
