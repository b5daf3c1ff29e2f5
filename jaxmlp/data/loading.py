"""One source of any kind as labelled rows."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from jaxmlp.data import idx
from jaxmlp.data.arrays import as_dataset, as_target, is_one_hot, plain_values, task_of
from jaxmlp.data.dataset import Dataset, Task
from jaxmlp.data.matrix import as_array, holds_text
from jaxmlp.data.schema import Conventions
from jaxmlp.data.sources import is_frame, read_npz, suffix
from jaxmlp.data.targets import infer_task
from jaxmlp.errors import InputError

Arrays = tuple[Any, Any]  # x, and y or None


@dataclass(frozen=True)
class Options:
    """What the user said about their data; see `read`."""

    target: str | int | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    encoding: str = "utf-8"
    conventions: Conventions = field(default_factory=Conventions)
    header: bool | None = None


def as_path(source: Any) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def find_arrays(source: Any, parts: tuple[str, ...]) -> Arrays | None:
    """The arrays that a source holds, or None for a table. A folder gives the first of `parts`."""
    path = as_path(source)
    if path is None:
        if isinstance(source, tuple | list) and len(source) == 2:
            return source[0], source[1]
        if is_frame(source):
            return None
        raise InputError(
            f"Expected a path, a DataFrame or an (x, y) pair, got {type(source).__name__}."
        )
    if path.is_dir():
        for part in parts:
            if arrays := idx.read_part(path, part):
                return arrays
        raise InputError(f"The folder {path} has no IDX file such as train-images-idx3-ubyte.gz.")
    if idx.is_idx(path):
        return idx.read_idx(path), None
    return read_npz(path) if suffix(path) == ".npz" else None


def load(
    source: Any, options: Options, like: Dataset | None, parts: tuple[str, ...]
) -> tuple[Dataset, list[str]]:
    """The rows of `source` that have a target, and notes on how they were read."""
    if isinstance(source, Dataset):
        return as_dataset(source, task=options.task, like=like), []
    arrays = find_arrays(source, parts)
    if arrays is not None and arrays[1] is None:
        where = "The pair" if as_path(source) is None else source
        raise InputError(
            f"{where} has features but no targets. An .npz needs an array y; IDX images need "
            "their labels beside them (train-labels-idx1-ubyte), and the folder given as the data."
        )
    if arrays is not None:
        x, y = arrays
        if like is not None:
            tabular = like.schema is not None
        else:
            tabular = is_frame(x) or holds_text(x) or _needs_columns(options)
        if not tabular:
            return _load_arrays(x, y, options, like)
    from jaxmlp.data.tables import familiar, labelled

    if like is None:
        return labelled.load_table(as_table_source(source, arrays), options)
    return familiar.load_like(as_table_source(source, arrays), like, options)


def as_table_source(source: Any, arrays: Arrays | None) -> Any:
    """A pair, a Path or a DataFrame."""
    return arrays or as_path(source) or source


def _needs_columns(options: Options) -> bool:
    timed = options.time not in (None, "none")
    return bool(
        timed or options.group or options.keep or options.drop or options.conventions.missing
    )


def _load_arrays(
    x: Any, y: Any, options: Options, like: Dataset | None
) -> tuple[Dataset, list[str]]:
    if like is None and options.target not in (None, "y", getattr(y, "name", None)):
        raise InputError(f"--target {options.target} names a table's column; here it is y.")
    values, missing = as_target(y)
    notes = []
    x = as_array(x)
    if missing.any() and x.shape[:1] == missing.shape:
        x, values = x[~missing], values[~missing]
        notes.append(f"Left out {missing.sum():,} rows with no target.")
    task_of(y, options.task if like is None else like.task)
    if like is not None:
        return as_dataset((x, values), like=like), notes
    if options.task:
        task, reason = options.task, "that was asked for"
    elif is_one_hot(y):
        task, reason = "classification", "it is one-hot"
    elif np.ndim(x) > 2 and values.dtype == np.uint8:
        task, reason = "classification", "it labels images"
    else:
        task, reason = infer_task(plain_values(values))
    dataset = as_dataset((x, values), task=task)
    what = "images" if dataset.images else "rows"
    size = " × ".join(map(str, np.shape(x)[1:])) or "1"
    return dataset, [
        f"Read {len(missing):,} {what} of {size} {'pixels' if dataset.images else 'numbers'}.",
        f"The target is y: {task}, because {reason}.",
        *notes,
    ]
