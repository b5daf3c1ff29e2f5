"""Typing a table's columns: for training rows, and then for rows like them."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jaxmlp.data.notes import listing
from jaxmlp.data.options import Options
from jaxmlp.data.schema.numbers import without
from jaxmlp.data.schema.parser import Parser, marker_values, tidy_levels
from jaxmlp.data.schema.record import Conventions, Kind, Label, Schema, Typed
from jaxmlp.data.schema.target import on_default_target
from jaxmlp.data.schema.target_column import join_one_hot, read_target
from jaxmlp.data.sources.cells import MISSING, column_name
from jaxmlp.data.sources.table import Table, find_name, find_role, match_names
from jaxmlp.errors import InputError

_NOUNS = {"number": "a number", "boolean": "true or false", "date": "a date", "time": "a time"}
_DTYPES = {"number": "f8", "boolean": "f8", "date": "M8[ms]", "time": "m8[ms]"}


def infer_schema(table: Table, options: Options) -> Typed:
    name, defaulted = _find_target(table, options), options.target is None and table.y is None
    names, notes = tuple(table.columns), [table.summary(), *table.notes]
    stated = Conventions(options.missing, options.decimal, options.dates)
    parser = Parser(table, stated, stated)
    try:
        target = read_target(parser, name, options.task, None)
    except InputError as error:
        raise InputError(f"{error}{on_default_target(names) * defaulted}") from error
    drop = {find_name(names, column, "column") for column in options.drop}
    group, time = find_role(names, options.group, "group"), find_role(names, options.time, "time")
    kinds: dict[str, Kind] = {}
    columns = {}
    for column in names:
        if column != name and (column in (group, time) or column not in drop):
            kinds[column] = "category" if column == group else parser.kind(column, column != time)
            columns[column] = parser.parse(column, kinds[column])
        del table.columns[column]  # its text takes more memory than all that follows
    schema = Schema(names, kinds, parser.conventions, name, tuple(parser.strays))
    strays = _strays(parser, kinds)
    return Typed(schema, columns, target, table.index, notes, defaulted=defaulted, strays=strays)


def apply_schema(
    table: Table, schema: Schema, name: str, classes: tuple[Label, ...] | None, options: Options
) -> Typed:
    join_one_hot(table, name)
    _align(table, schema, name)
    if table.y is not None:
        name += " (the target)" * (name in schema.kinds)  # a feature may be called y too
        table.columns[name] = table.y
    parser = Parser(table, schema.conventions, Conventions((), options.decimal, options.dates))
    columns = {column: parser.parse(column, kind) for column, kind in schema.kinds.items()}
    for column, (number, where) in parser.strays.items():
        # A test set may be as untidy as a training set; a prediction must not rest on a typo.
        if (column not in schema.untidy) if options.keep_blanks else number > len(table.rows) / 2:
            raise InputError(
                f"Column {column!r} of {table.origin} has {where}, which is unlike the "
                "values that the column should hold. Correct it, or leave the cell blank."
            )
    notes = [*table.notes, *_strays(parser, schema.kinds).values()]
    for column in table.columns.keys() - columns.keys():
        if column in (schema.group, *schema.time) and not options.keep_blanks:
            kind = "category" if column == schema.group else parser.kind(column, codes=False)
            columns[column] = parser.parse(column, kind)
    typed = Typed(schema, columns, None, table.index, notes)
    if schema.array:
        blank = np.full(len(table.rows), np.nan)
        typed.matrix = np.column_stack(
            [columns[n] if n in schema.kinds else blank for n in schema.names]
        )
    if name in table.columns and name not in schema.kinds:
        try:
            typed.target = read_target(parser, name, options.task, classes)
        except InputError:  # placeholders such as "TBD" are no reason to withhold predictions
            if not options.keep_blanks:
                raise
            notes.append(f"No scores: {name!r} has cells that are not numbers.")
    return typed


def is_typed(frame: Any, schema: Schema) -> bool:
    """Whether `apply_schema` would leave a frame's features as they are."""
    if not isinstance(frame, pd.DataFrame) or not frame.columns.is_unique:
        return False
    columns, markers = schema.columns(frame), marker_values(schema.conventions.missing)
    blanks = MISSING + schema.conventions.missing

    def is_clean(column: Any, kind: Kind) -> bool:
        if kind != "category":
            fits = isinstance(column, np.ndarray) and column.dtype == _DTYPES[kind]
            if not fits or column.dtype.kind != "f":
                return fits
            return not (np.isinf(column).any() or (len(markers) and np.isin(column, markers).any()))
        if not isinstance(column, pd.Categorical) or column.categories.inferred_type != "string":
            return False
        levels = pa.array(column.categories.tolist(), pa.string())
        return without(tidy_levels(levels), blanks).equals(levels)

    return all(name in columns and is_clean(columns[name], k) for name, k in schema.kinds.items())


def _find_target(table: Table, options: Options) -> str:
    """The target's name. That of a pair becomes the table's last column."""
    if table.y is None:
        if options.target is None:
            return list(table.columns)[-1]
        join_one_hot(table, str(options.target))
        return find_name(table.columns, options.target, "target")
    name = table.y_name or next(n for n in ("y", "target", "(y)") if n not in table.columns)
    if name in table.columns:
        raise InputError(f"x has a column {name!r}, like the target. Remove or rename it.")
    table.columns[name] = table.y
    if find_name(table.columns, options.target or name, "target") != name:
        raise InputError(f"The target of an (x, y) pair is y, not {options.target!r}.")
    return name


def _align(table: Table, like: Schema, target: str) -> None:
    """Name the columns as in `like`: by their names or, where they have none, by position."""
    found = match_names(table.columns, [*like.names, target])
    nameless = all(name in (column_name(i), target) for i, name in enumerate(like.names))
    absent = [name for name in like.kinds if name not in found]
    defaults = list(table.columns) == [column_name(i) for i in range(len(table.columns))]
    if (not table.named and (absent or defaults)) or (nameless and absent == list(like.kinds)):
        whole = like.names if like.target or not target else (*like.names, target)
        return _name_by_position(table, [whole, like.inputs, tuple(like.kinds)])
    if absent:
        raise InputError(
            f"The model needs {listing(map(repr, absent))}, which {table.origin} lacks. "
            f"Its columns are {listing(map(repr, table.columns))}."
        )
    table.columns = {name: table.columns[column] for name, column in found.items()}


def _name_by_position(table: Table, layouts: list[tuple[str, ...]]) -> None:
    """Follow the first layout that has the table's number of columns."""
    columns = [*table.columns.values(), *[pa.nulls(len(table.rows), pa.string())] * table.blanks]
    for width in range(len(columns), len(table.columns) - 1, -1):
        for names in layouts:
            if len(names) == width:
                table.columns = dict(zip(names, columns, strict=False))
                return
    widths = " or ".join(map(str, sorted({len(names) for names in layouts})))
    raise InputError(
        f"{table.origin} has {len(table.columns)} columns and no names to match them by; "
        f"expected {widths} columns."
    )


def _strays(parser: Parser, kinds: dict[str, Kind]) -> dict[str, str]:
    return {
        name: f"In {name!r}, {where} is not {_NOUNS[kinds[name]]} and counts as missing"
        + (f", as do {number - 1:,} more." if number > 1 else ".")
        for name, (number, where) in parser.strays.items()
        if name in kinds
    }
