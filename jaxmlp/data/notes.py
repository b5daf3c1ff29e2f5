"""The lines that tell a user what became of their data."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from jaxmlp.data.clusters import count_repeats
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.splits import FOLDS

_LISTED = 6


def listing(items: Iterable[str]) -> str:
    """The first few items, and how many more there are."""
    items = list(items)
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def on_values(dataset: Dataset) -> list[str]:
    """Missing features, rare classes and repeated rows."""
    notes = []
    if dataset.schema is not None:
        gaps = {name: int(n) for name, n in dataset.x.isna().sum().items() if n}
        if gaps:
            worst = sorted(gaps, key=lambda name: -gaps[name])
            counts = listing(f"{name!r} {gaps[name]:,}" for name in worst)
            notes.append(f"Missing values, imputed from the training rows: {counts}.")
    elif dataset.x.dtype.kind == "f" and (total := int(np.isnan(dataset.x).sum())):
        notes.append(f"{count(total, 'missing value')} imputed from the training rows.")
    if dataset.classes is not None:
        sizes = np.bincount(dataset.codes, minlength=len(dataset.classes)).tolist()
        pairs = zip(dataset.classes, sizes, strict=True)
        if rare := [f"{label!r} ({count(n, 'row')})" for label, n in pairs if 0 < n <= 2 * FOLDS]:
            notes.append(f"Rare classes, hard to learn and to score: {listing(rare)}.")
        notes += _on_labels([label for label in dataset.classes if isinstance(label, str)])
    if dataset.times is None:
        repeats, together = count_repeats(dataset.row_hashes())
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


def on_overlap(earlier: Dataset, later: Dataset, roles: tuple[str, str], copies: bool) -> list[str]:
    """What the `later` set shares with one that a model learns from: rows, groups or a period."""
    faults = []
    if copies and (shared := np.isin(later.row_hashes(), earlier.row_hashes()).sum()):
        faults.append(f"shares {count(shared, 'row')} with")
    if earlier.groups is not None and later.groups is not None:
        shared = len(np.intersect1d(earlier.groups, later.groups))
        faults += [f"shares {count(shared, 'group')} with"] if shared else []
    if earlier.times is not None and later.times is not None:
        early = (later.times < earlier.times.max()).sum()
        faults += [f"has {count(early, 'row')} from before the end of"] if early else []
    return [
        f"The {roles[1]} set {fault} the {roles[0]} set, which may flatter its score."
        for fault in faults
    ]


def on_split(dataset: Dataset, held: int) -> str:
    """How the test rows were chosen."""
    schema, how = dataset.schema, "at random, stratified by the target"
    group = f" of {schema.group!r}" if schema and schema.group else ""
    time = " and ".join(map(repr, schema.time)) if schema and schema.time else "time"
    if dataset.times is not None and dataset.groups is not None:
        how = f"as the whole groups{group} that start latest by {time}"
    elif dataset.times is not None:
        how = f"as the latest by {time}"
    elif dataset.groups is not None:
        how = f"as whole groups{group}"
    return f"Held out {count(held, 'test row')} of {len(dataset):,} {how}."


def on_unseen(train: Dataset, validation: Dataset | None, test: Dataset) -> list[str]:
    """Test labels that no training row has."""
    seen = train.codes if validation is None else np.append(train.codes, validation.codes)
    unseen = np.setdiff1d(test.codes, seen)
    if test.classes is None or not len(unseen):
        return []
    labels = listing(repr(test.classes[index]) for index in unseen)
    rows = count(int(np.isin(test.codes, unseen).sum()), "test row")
    return [f"No training row has the label of {rows}, which will count as wrong: {labels}."]
