"""A table's feature columns as a typed DataFrame."""

from typing import Any

import pandas as pd

from jaxmlp.data.notes import listing
from jaxmlp.data.schema import Conventions, Kind, Schema, column_name
from jaxmlp.data.tables.table import Table, open_table
from jaxmlp.data.tables.values import Parser
from jaxmlp.errors import InputError

_NOUNS = {"number": "a number", "boolean": "true or false", "date": "a date", "time": "a time"}


def type_frame(x: Any, like: Schema | None) -> tuple[pd.DataFrame, Schema]:
    """All of a frame's columns typed, or those of `like` typed as they were there."""
    table = open_table(x)
    if like is not None:
        parser = Parser(align(table, like, None), like.conventions)
        frame = parse_features(parser, like.kinds)
        refuse_strays(parser, like.untidy)
        return frame, like
    parser = Parser(table, Conventions())
    kinds = {name: parser.kind(name) for name in table.columns}
    frame = parse_features(parser, kinds)
    refuse_strays(parser, ())  # there are no notes here to say that they were left out
    return frame, Schema(tuple(kinds), kinds, parser.conventions)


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
