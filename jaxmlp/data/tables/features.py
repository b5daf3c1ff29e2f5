"""A table's feature columns as a typed DataFrame."""

from typing import Any

import pandas as pd

from jaxmlp.data.notes import listing
from jaxmlp.data.schema import Conventions, Kind, Schema, column_name
from jaxmlp.data.tables.order import find_time
from jaxmlp.data.tables.selection import select
from jaxmlp.data.tables.table import Table, open_table
from jaxmlp.data.tables.values import Parser
from jaxmlp.errors import InputError

_NOUNS = {"number": "a number", "boolean": "true or false", "date": "a date", "time": "a time"}


def type_frame(x: Any) -> tuple[pd.DataFrame, Schema]:
    """A frame's useful columns typed, and what was learnt about it."""
    parser = Parser(open_table(x), Conventions())
    kinds = {name: parser.kind(name) for name in parser.table.columns}
    columns = {name: parser.parse(name, kind) for name, kind in kinds.items()}
    dropped = select(columns)
    refuse_strays(parser, tuple(dropped))  # there are no notes here to mention them in
    used = {name: kind for name, kind in kinds.items() if name not in dropped}
    if not used:
        raise no_features(dropped)
    time = find_time({name: columns[name] for name in used}, used)
    schema = Schema(tuple(kinds), used, parser.conventions, time=time, dropped=dropped)
    return pd.DataFrame({name: columns[name] for name in used}, copy=False), schema


def type_like(x: Any, like: Schema) -> pd.DataFrame:
    """A frame's columns, chosen and typed as those of `like` were."""
    parser = Parser(align(open_table(x), like, None), like.conventions)
    frame = parse_features(parser, like.kinds)
    refuse_strays(parser, like.untidy)
    return frame


def no_features(dropped: dict[str, str]) -> InputError:
    reasons = listing(f"{column!r} is {why}" for column, why in dropped.items())
    return InputError(f"There is no feature to learn from: {reasons or 'only a target'}.")


def parse_features(parser: Parser, kinds: dict[str, Kind]) -> pd.DataFrame:
    return pd.DataFrame({name: parser.parse(name, k) for name, k in kinds.items()}, copy=False)


def align(table: Table, like: Schema, target: str | None) -> Table:
    """The table with its columns named as in `like`, by name or, where it has none, by position."""
    found = table.match([*like.names, target] if target else like.names)
    nameless = all(name in (column_name(i), target) for i, name in enumerate(like.names))
    absent = [name for name in like.kinds if name not in found]
    defaults = list(table.columns) == [column_name(i) for i in range(len(table.columns))]
    if (not table.named and (absent or defaults)) or (nameless and absent == list(like.kinds)):
        unlabelled = [name for name in like.names if name != (like.target or target)]
        return table.with_names(like.names, unlabelled, list(like.kinds))
    if absent:
        raise InputError(
            f"The model needs {listing(map(repr, absent))}, which {table.origin} lacks. "
            f"Its columns are {listing(map(repr, table.columns))}."
        )
    table.columns = {name: table.columns[column] for name, column in found.items()}
    return table


def refuse_strays(parser: Parser, tolerated: tuple[str, ...]) -> None:
    for name, (_, where) in parser.strays.items():
        if name not in tolerated:
            raise InputError(
                f"Column {name!r} of {parser.table.origin} has {where}, which is unlike the "
                "values that the column should hold. Correct it, or leave the cell blank."
            )


def on_strays(parser: Parser, kinds: dict[str, Kind]) -> list[str]:
    return [
        f"In {name!r}, {where} is not {_NOUNS[kinds[name]]} and counts as missing"
        + (f", as do {number - 1:,} more." if number > 1 else ".")
        for name, (number, where) in parser.strays.items()
        if name in kinds
    ]
