"""Tables read like the one that was trained on: validation, test and prediction files."""

from typing import Any

import numpy as np

from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode.encoding import Encoding
from jaxmlp.data.loading import Options
from jaxmlp.data.matrix import as_matrix
from jaxmlp.data.rows import Rows
from jaxmlp.data.schema import Conventions, Schema, column_name
from jaxmlp.data.tables import order
from jaxmlp.data.tables.features import align, on_strays, parse_features, refuse_strays
from jaxmlp.data.tables.head import Hints
from jaxmlp.data.tables.labelled import on_missing_targets, open_pair
from jaxmlp.data.tables.table import open_table
from jaxmlp.data.tables.target import join_one_hot, read_target
from jaxmlp.data.tables.values import Parser
from jaxmlp.errors import InputError


def load_like(source: Any, like: Dataset, options: Options) -> tuple[Dataset, list[str]]:
    """The rows of a validation or test table that have a target, and notes."""
    schema = like.schema or _numbered(like.x.shape[1], like.target)
    parser = _open(source, schema, like.target, options, keep_blanks=False)
    table = parser.table
    if like.target not in table.columns:
        raise InputError(f"{table.origin} lacks the target {like.target!r}.")
    x = parse_features(parser, schema.kinds)
    refuse_strays(parser, tuple(n for n, (k, _) in parser.strays.items() if k <= len(x) / 2))
    target = read_target(parser, like.target, like.task, like.classes)
    if not target.present.any():
        raise InputError(f"The target {like.target!r} is missing in every row of {table.origin}.")
    groups = times = None
    if schema.group in table.columns:
        groups = order.groups_of(parser.parse(str(schema.group), "category"))[target.present]
    if schema.time and all(name in table.columns for name in schema.time):
        clock = {n: parser.parse(n, schema.kinds.get(n) or parser.kind(n)) for n in schema.time}
        if not any(parser.kind(name) == "category" for name in clock):
            times = order.fill_times(order.times_of(schema.time, clock))[target.present]
    x = x[target.present].reset_index(drop=True)
    dataset = Dataset(
        x if like.schema else as_matrix(x),
        target.y,
        target.classes,
        like.target,
        groups=groups,
        times=None if times is None or np.isnan(times).any() else times,
        images=like.images,
        schema=like.schema,
    )
    return dataset, table.notes[1:] + on_missing_targets(target) + on_strays(parser, schema.kinds)


def read_table_rows(source: Any, like: Encoding, options: Options) -> Rows:
    """See `read_rows`."""
    schema = _numbered(0, like.target, like.schema.names) if like.schema.array else like.schema
    parser = _open(source, schema, like.target, options, keep_blanks=True)
    frame = parse_features(parser, schema.kinds)
    refuse_strays(parser, schema.untidy)
    x = as_matrix(frame) if like.schema.array else frame
    notes = (*parser.table.notes[1:], *on_strays(parser, schema.kinds))
    if like.target not in parser.table.columns or like.target in schema.kinds:
        return Rows(x, None, notes)
    try:
        target = read_target(parser, like.target, like.task, like.classes)
    except InputError:  # placeholders such as "TBD" are no reason to withhold predictions
        return Rows(
            x, None, (*notes, f"No scores: {like.target!r} has cells that are not numbers.")
        )
    rows = np.flatnonzero(target.present)
    # A column of placeholders such as "?" holds no target to score against.
    labels = {str(target.classes[i]) for i in np.unique(target.y)} if target.classes else set()
    if not len(rows) or (labels == {"?"} and "?" not in (like.classes or ())):
        return Rows(x, None, notes)
    labelled = frame.iloc[rows].reset_index(drop=True) if not like.schema.array else x[rows]
    truth = Dataset(labelled, target.y, target.classes, like.target, schema=like.schema)
    return Rows(x, (rows, truth), notes)


def _open(source: Any, schema: Schema, target: str, options: Options, keep_blanks: bool) -> Parser:
    column = None
    if not isinstance(source, tuple):
        names = (*schema.names, target, *target.split(","))
        known = schema.conventions
        hints = Hints(
            None, names, known.missing, known.decimal, familiar=True, keep_blanks=keep_blanks
        )
        table = open_table(source, options.encoding, hints)
    elif source[1] is None:
        table = open_table(source[0])
    else:
        table, column = open_pair(*source)
    join_one_hot(table, target)
    table = align(table, schema, target)
    if column is not None:
        table.columns[target] = column
    return Parser(table, schema.conventions, options.conventions)


def _numbered(width: int, target: str, names: tuple[str, ...] = ()) -> Schema:
    """The table that an array would be saved as."""
    names = names or tuple(map(column_name, range(width)))
    return Schema((*names, target), dict.fromkeys(names, "number"), Conventions(), target)
