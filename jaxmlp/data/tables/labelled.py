"""The training table as a Dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.data.arrays import as_target, task_of
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.loading import Options
from jaxmlp.data.notes import count, listing
from jaxmlp.data.schema import Kind, Schema
from jaxmlp.data.tables import order
from jaxmlp.data.tables.features import no_features, on_strays
from jaxmlp.data.tables.head import Hints
from jaxmlp.data.tables.selection import giveaways, select
from jaxmlp.data.tables.table import Table, as_arrow, open_table
from jaxmlp.data.tables.target import Target, join_one_hot, read_target
from jaxmlp.data.tables.values import Parser
from jaxmlp.errors import InputError

_NOUNS = {"number": "numeric", "boolean": "boolean", "category": "categorical"}


def load_table(source: Any, options: Options) -> tuple[Dataset, list[str]]:
    """The training table's rows that have a target, and notes on how they were read."""
    table, name, options = _open(source, options)
    parser = Parser(table, options.conventions, stated=options.conventions)
    target = read_target(parser, name, options.task, None)
    notes = [*table.notes, *_judge_target(name, target, options)]
    names = tuple(table.columns)
    keep, drop = (
        {table.find(c, "column") for c in given} for given in (options.keep, options.drop)
    )
    group = table.find(options.group, "group column") if options.group else None
    by_time = options.time is not None and (options.time != "none" or "none" in names)
    time = table.find(str(options.time), "time column") if by_time else None
    if clash := (keep & drop) | ({name} & {*keep, *drop, group, time}):
        raise InputError(f"The column {min(clash)!r} was given two roles that exclude each other.")

    groups = order.groups_of(parser.parse(group, "category")) if group else None
    kinds: dict[str, Kind] = {}
    columns = {}
    for column in names:
        if column != name and (column == time or column not in drop):
            kinds[column] = parser.kind(column)
            columns[column] = parser.parse(column, kinds[column])
        del table.columns[column]  # its text takes more memory than all that follows
    if time and kinds[time] in ("category", "boolean"):
        raise InputError(f"The time column {time!r} holds neither dates nor numbers.")
    clock = order.with_clock(time, columns, kinds) if time else ()
    if options.time is None and group is None and (clock := order.find_time(columns, kinds)):
        notes.append(f"The rows are sorted by {clock[0]!r}, so splits are too (or: --time none).")
    times = order.times_of(clock, columns) if clock else None
    rows = target.present.copy()
    if times is not None and order.in_order(times):
        times = order.fill_times(times)
    elif times is not None and (undated := rows & np.isnan(times)).any():
        notes.append(f"Left out {count(int(undated.sum()), 'row')} with no {clock[0]!r}.")
        rows &= ~undated

    dropped = select(columns, keep) | {c: "left out as asked" for c in names if c in drop}
    leaks = giveaways({c: v for c, v in columns.items() if c not in dropped}, names, name, target)
    dropped |= {column: why for column, why in leaks.items() if column not in keep}
    if group and group not in keep:
        dropped[group] = "it names the groups"
    kinds = {column: kind for column, kind in kinds.items() if column not in dropped}
    if not kinds:
        raise no_features(dropped)
    untidy = tuple(column for column in kinds if column in parser.strays)
    schema = Schema(names, kinds, parser.conventions, name, untidy, group, clock, dropped)
    x = pd.DataFrame({column: columns.pop(column)[rows] for column in kinds}, copy=False)
    dataset = Dataset(
        x,
        target.y[rows[target.present]],
        target.classes,
        name,
        groups=None if groups is None else groups[rows],
        times=None if times is None else times[rows],
        schema=schema,
    )
    return dataset, notes + _on_columns(schema) + on_strays(parser, kinds) + _on_sentinels(dataset)


def open_pair(x: Any, y: Any) -> tuple[Table, Any]:
    """`x` as a table, and `y` as a column for it."""
    table = open_table(x)
    values, missing = as_target(y)
    if len(values) != len(table.rows):
        raise InputError(f"x has {len(table.rows):,} rows and y has {len(values):,}.")
    categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    return table, as_arrow(pd.Series(y) if categorical else pd.Series(values).where(~missing))


def on_missing_targets(target: Target) -> list[str]:
    lost = int((~target.present).sum())
    return [f"Left out {count(lost, 'row')} with no target."] if lost else []


def _open(source: Any, options: Options) -> tuple[Table, str, Options]:
    """The table and its target's name."""
    if not isinstance(source, tuple):
        given = (options.target, options.group, options.time, *options.keep, *options.drop)
        names = [name for name in given if isinstance(name, str) and not name.isdecimal()]
        hints = Hints(options.header, names, options.conventions.missing)
        table = open_table(source, options.encoding, hints)
        if options.target is None:
            return table, list(table.columns)[-1], options
        join_one_hot(table, str(options.target))
        return table, table.find(options.target, "target"), options
    x, y = source
    name = y.name if isinstance(getattr(y, "name", None), str) else "y"
    table, column = open_pair(x, y)
    if name in table.columns:
        raise InputError(f"x has a column {name!r}, like the target. Remove or rename it.")
    table.columns[name] = column
    if table.find(options.target or name, "target") != name:
        raise InputError(f"The target of an (x, y) pair is y, not {options.target!r}.")
    task = task_of(y, options.task)
    return table, name, replace(options, target=name, task=task)


def _judge_target(name: str, target: Target, options: Options) -> list[str]:
    """Refuse a target that cannot be learnt, and describe any other."""
    default = " (the last column)" if options.target is None else ""
    task = "regression" if target.classes is None else f"{len(target.classes):,} classes"
    if not target.present.any():
        raise InputError(f"The target {name!r} is missing in every row.")
    if options.task is None and len(target.classes or ()) > max(20, len(target.y) / 2):
        raise InputError(
            f"The target {name!r}{default} looks like an ID or free text: most rows have a label "
            "of their own. Choose another with --target, or insist with --task classification."
        )
    chosen = f"The target is {name!r}{default}: {task}, because {target.reason}."
    return [chosen, *on_missing_targets(target)]


def _on_columns(schema: Schema) -> list[str]:
    kinds = list(schema.kinds.values())
    tally = ", ".join(f"{kinds.count(k):,} {_NOUNS.get(k, k)}" for k in dict.fromkeys(kinds))
    spelt = {",": "decimal commas", "dmy": "the day first", "mdy": "the month first"}
    habits = [
        spelt[h] for h in (schema.conventions.decimal, schema.conventions.dates) if h in spelt
    ]
    manner = f"; read with {' and '.join(habits)}" if habits else ""
    notes = [f"Features: {tally}{manner}."]
    if schema.dropped:
        reasons = listing(f"{name!r} ({why})" for name, why in schema.dropped.items())
        notes.append(f"Columns left out (--keep uses one): {reasons}.")
    return notes


def _on_sentinels(dataset: Dataset) -> list[str]:
    """Point out a negative number such as -999 that repeats far below all other values."""
    columns = {name: c.to_numpy() for name, c in dataset.x.items() if c.dtype == np.float64}
    if dataset.classes is None:
        columns[dataset.target] = dataset.codes
    found: dict[float, list[str]] = {}
    for name, values in columns.items():
        lowest = np.fmin.reduce(values)
        if lowest <= -9 and lowest == round(lowest) and (values == lowest).sum() >= 3:
            others = values[values > lowest]
            if len(others) and others.min() > lowest / 4 and len(pd.unique(others)) > 2:
                found.setdefault(lowest, []).append(repr(name))
    return [
        f"{value:g} stands apart in {listing(names)}. If it means missing: --missing {value:g}."
        for value, names in found.items()
    ]
