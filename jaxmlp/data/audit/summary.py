"""The notes on a training set's columns and values."""

import unicodedata
from collections import Counter

import numpy as np

from jaxmlp.data.clusters import count_repeats
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.notes import count, listing
from jaxmlp.data.schema.record import Schema

_RARE = 10  # rows
_NOUNS = {"number": "numeric", "category": "categorical"}
_HABITS = {",": "decimal commas", "dmy": "the day first", "mdy": "the month first"}


def on_columns(schema: Schema) -> list[str]:
    kinds = Counter(_NOUNS.get(kind, kind) for kind in schema.kinds.values())
    tally = ", ".join(f"{number:,} {kind}" for kind, number in kinds.items())
    spelt = schema.conventions.decimal, schema.conventions.dates
    habits = " and ".join(_HABITS[habit] for habit in spelt if habit in _HABITS)
    notes = [] if schema.array else [f"Features: {tally}{habits and '; read with '}{habits}."]
    if schema.dropped:
        reasons = listing(f"{name!r} ({why})" for name, why in schema.dropped.items())
        notes.append(f"Columns left out (--keep uses one): {reasons}.")
    owners: dict[float, list[str]] = {}
    for name, codes in schema.sentinels.items():
        for code in codes:
            owners.setdefault(code, []).append(repr(name))
    if owners:
        found = listing(f"{code:.10g} in {listing(names)}" for code, names in owners.items())
        notes.append(f"Far codes count as missing, each with a flag (or: --keep COLUMN): {found}.")
    return notes


def on_values(dataset: Dataset, schema: Schema) -> list[str]:
    """Missing features, wide categories, rare classes and repeated rows."""
    notes = []
    columns = {} if dataset.images else schema.columns(dataset.x)
    gaps = {
        name: int((np.isnan(c) if isinstance(c, np.ndarray) else c.codes < 0).sum())
        for name, c in columns.items()
    }
    if worst := sorted(filter(gaps.get, gaps), key=lambda name: -gaps[name]):
        counts = listing(f"{name!r} {gaps[name]:,}" for name in worst)
        notes.append(f"Missing values, imputed from the training rows: {counts}.")
    levels = {name: len(getattr(column, "categories", ())) for name, column in columns.items()}
    if wide := [f"{name!r} {number:,}" for name, number in levels.items() if number > 100]:
        notes.append(f"Many categories, so the rarer get target statistics: {listing(wide)}.")
    if dataset.classes is not None:
        sizes = np.bincount(dataset.codes, minlength=len(dataset.classes)).tolist()
        pairs = zip(dataset.classes, sizes, strict=True)
        if rare := [f"{label!r} ({count(n, 'row')})" for label, n in pairs if 0 < n <= _RARE]:
            notes.append(f"Rare classes, hard to learn and to score: {listing(rare)}.")
        notes += _on_labels([label for label in dataset.classes if isinstance(label, str)])
    if dataset.times is None:
        repeats, together = count_repeats(dataset.row_hashes)
        if repeats:
            fate = "copies stay on one side of each split"
            if not together:
                fate = "that is most of them, so they are split like any others"
            notes.append(f"{count(repeats, 'repeated row')}: {fate}.")
    return notes


def _on_labels(labels: list[str]) -> list[str]:
    """Labels are kept as written, so point out those that may be slips."""
    notes = [
        f"{label!r} counts as a label. If it means missing, name it with --missing."
        for label in labels
        if label.lower() in ("na", "n/a", "nan", "null", "?")
    ]
    alike: dict[str, list[str]] = {}
    for label in labels:
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        alike.setdefault(key, []).append(repr(label))
    if twins := [" and ".join(group) for group in alike.values() if len(group) > 1]:
        notes.append(f"These labels look alike but count as different classes: {listing(twins)}.")
    return notes
