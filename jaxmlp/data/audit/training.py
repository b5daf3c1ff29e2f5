"""The audit of the rows to learn from: which columns to use, and how to split."""

import shlex
from collections.abc import Container
from dataclasses import replace
from typing import TypeVar

import numpy as np

from jaxmlp.data import limits, names
from jaxmlp.data.audit import order, summary
from jaxmlp.data.audit.columns import useless_columns
from jaxmlp.data.audit.groups import find_subjects, groups_of
from jaxmlp.data.audit.leakage import target_leakage
from jaxmlp.data.audit.sentinels import find_sentinels
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.notes import count, listing
from jaxmlp.data.options import Options
from jaxmlp.data.schema.record import Target, Typed
from jaxmlp.data.schema.target import ASKED, on_default_target
from jaxmlp.data.sources.table import find_name, find_role
from jaxmlp.errors import InputError

T = TypeVar("T")


def audit(typed: Typed, target: Target, options: Options) -> tuple[Dataset, np.ndarray]:
    """The Dataset, and a mask of the rows that it has."""
    schema, columns, name = typed.schema, typed.columns, target.name
    known = (*schema.names, name) if schema.array else schema.names
    keep, drop = (
        {find_name(known, c, "column") for c in cs} for cs in (options.keep, options.drop)
    )
    group, time = find_role(known, options.group, "group"), find_role(known, options.time, "time")
    if clash := (keep & drop) | ({name} & {*drop, group, time}):
        raise InputError(f"The column {min(clash)!r} was given two roles that exclude each other.")
    notes = [*typed.notes, *_judge_target(typed, target, name in keep)]

    dropped = useless_columns(columns, target, schema.array)
    dropped |= target_leakage(_without(columns, dropped), schema.names, target)
    dropped = _without(dropped, keep) | {c: "left out as asked" for c in schema.names if c in drop}
    group, clock, remarks = _choose_split(typed, target, options, group, time, keep | drop)
    notes += remarks
    if group and group not in keep:
        dropped[group] = "it names the groups"
    kinds = _without(schema.kinds, dropped)
    if not kinds:
        reasons = listing(f"{column!r} is {why}" for column, why in dropped.items())
        raise InputError(f"There is no feature to learn from: {reasons or 'only a target'}.")

    rows = target.present.copy()
    times = order.times_of(clock, columns) if clock else None
    if times is not None and (time is None or order.in_order(times)):
        times = order.fill_times(times)
    elif times is not None and (undated := rows & np.isnan(times)).any():
        notes.append(f"Left out {count(int(undated.sum()), 'row')} with no {clock[0]!r}.")
        rows &= ~undated
    numeric = (c for c in columns if kinds.get(c) == "number" and c not in keep)
    typed.schema = schema = replace(
        schema,
        kinds=kinds,
        untidy=tuple(column for column in schema.untidy if column in kinds),
        group=group,
        time=clock,
        dropped={column: dropped[column] for column in schema.names if column in dropped},
        sentinels={c: codes for c in numeric if (codes := find_sentinels(columns[c]))},
    )
    dataset = labelled_rows(typed, target, rows, times)
    notes += summary.on_columns(schema)
    notes += _without(typed.strays, dropped).values()
    notes += summary.on_values(dataset, schema)
    return dataset.with_notes(notes), rows


def labelled_rows(
    typed: Typed, target: Target, rows: np.ndarray, times: np.ndarray | None
) -> Dataset:
    """A mask of rows that have a target, with their groups if the source names those."""
    group, picked = typed.schema.group, slice(None) if rows.all() else rows
    return Dataset(
        typed.features(picked),
        target.codes[rows[target.present]],
        target.classes,
        target.name,
        groups=groups_of(typed.columns[group])[rows] if group in typed.columns else None,
        times=None if times is None else times[rows],
        images=typed.images,
        schema=typed.schema,
        index=typed.index[rows],
    )


def on_missing_targets(target: Target) -> list[str]:
    lost = int((~target.present).sum())
    return [f"Left out {count(lost, 'row')} with no target."] if lost else []


def _judge_target(typed: Typed, target: Target, kept: bool) -> list[str]:
    """Refuse a target that cannot be learnt, and describe any other."""
    name, classes, codes = target.name, target.classes, target.codes
    hint = on_default_target(typed.schema.names) if typed.defaulted else ""
    if not len(codes):
        raise InputError(f"The target {name!r} is missing in every row.{hint}")
    if hint and len(codes) > 1 and codes.min() == codes.max():
        only = f"class, {classes[0]!r}" if classes else f"value, {codes[0]:g}"
        raise InputError(f"The target {name!r} has only one {only}.{hint}")
    if target.reason != ASKED and len(classes or ()) > max(20, len(codes) / 2):
        raise InputError(
            f"The target {name!r} looks like an ID or free text: most rows have a label of their "
            f"own. Choose another with --target, or insist with --task classification.{hint}"
        )
    limits.require_within(len(classes or ()), limits.CLASSES, "classes", f"The target {name!r}")
    numbers = codes if classes is None else np.array(classes)[codes]
    if not kept and not (classes and target.reason == ASKED):
        for code in filter(None, find_sentinels(numbers)):  # zero is a true amount
            raise InputError(
                f"The target {name!r} is {code:.10g} in {count((numbers == code).sum(), 'row')}, "
                f"far outside its other values. If that means missing, say --missing {code:.10g}; "
                f"if it is a true value, --keep {shlex.quote(name)}. From Python, `read` takes "
                "missing= and keep=."
            )
    task = "regression" if classes is None else f"{len(classes):,} classes"
    default = " (the last column)" if typed.defaulted else ""
    note = f"The target is {name!r}{default}: {task}, because {target.reason}."
    likelier = not names.is_target(name) and any(map(names.is_target, typed.schema.names))
    return [note + (hint if likelier else ""), *on_missing_targets(target)]


def _choose_split(
    typed: Typed,
    target: Target,
    options: Options,
    group: str | None,
    time: str | None,
    spoken_for: set[str],
) -> tuple[str | None, tuple[str, ...], list[str]]:
    """The group column and the time columns, as given or as the rows show, and notes."""
    columns, kinds = typed.columns, typed.schema.kinds
    if time and kinds[time] in ("category", "boolean"):
        raise InputError(f"The time column {time!r} holds neither dates nor numbers.")
    found = order.Order(order.with_clock(time, columns, kinds)) if time else None
    if options.time is None and group is None:
        found = order.find_order(columns, kinds)
    notes = []
    subjects = None if options.group else find_subjects(_without(columns, spoken_for), target)
    if subjects and found and not subjects.share_target:
        # Where all are followed over the same period, the question is about their future.
        dates = len(np.unique(columns[found.columns[0]]))
        if not found.within or subjects.size * dates <= 2 * len(target.present):
            subjects = None
    if subjects:
        group, found = subjects.column, None if found and found.within else found
        notes.append(
            f"{group!r} has {subjects.size:,} values that each recur, so splits keep the rows of "
            "each together (or: --group none)."
        )
    if found and not time:
        within = f" within each {found.within!r}" if found.within else ""
        notes.append(
            f"The rows are sorted by {found.columns[0]!r}{within}, so splits are by time "
            "(or: --time none)."
        )
    return group, found.columns if found else (), notes


def _without(mapping: dict[str, T], keys: Container[str]) -> dict[str, T]:
    return {key: value for key, value in mapping.items() if key not in keys}
