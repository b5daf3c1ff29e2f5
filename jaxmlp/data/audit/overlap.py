"""What the training, validation and test sets share."""

import numpy as np

from jaxmlp.data.clusters import count_repeats
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.notes import count, listing
from jaxmlp.errors import InputError


def on_overlap(earlier: Dataset, later: Dataset, roles: tuple[str, str], copies: bool) -> list[str]:
    """What the `later` set shares with one that a model learns from: rows, groups or a period."""
    faults = []
    if copies and (shared := np.isin(later.row_hashes, earlier.row_hashes).sum()):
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


def apart_from(test: Dataset, validation: Dataset, train: Dataset) -> tuple[Dataset, list[str]]:
    """The final model trains on the validation rows too, so they must not give the test away."""
    leaks = np.isin(validation.row_hashes, test.row_hashes) & count_repeats(train.row_hashes)[1]
    if validation.groups is not None and test.groups is not None:
        leaks |= np.isin(validation.groups, test.groups)
    if leaks.all():
        raise InputError("Every validation row is among the test rows. Name those with --test.")
    if not leaks.any():
        return validation, []
    lost = count(leaks.sum(), "validation row")
    return validation.take(~leaks), [f"Left out {lost} with a copy or a group in the test set."]
