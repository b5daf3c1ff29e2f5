"""Recognising a class or a category in another spelling."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from jaxmlp.data.schema.record import Label


def index_labels(
    labels: Sequence[Label], known: tuple[Label, ...] = ()
) -> tuple[np.ndarray, tuple[Label, ...]]:
    """Each distinct label's class index, and the classes: the known ones, then new ones sorted.

    A known label is recognised in another format's spelling too: 1 as "1.0", True as "TRUE".
    """
    exact = {str(label): index for index, label in enumerate(known)}
    loose = {meaning(label): index for index, label in enumerate(known)}
    classes = list(known)
    for label in sorted(labels, key=lambda label: (meaning(label), str(label))):
        if str(label) not in exact:
            exact[str(label)] = loose.get(meaning(label), len(classes))
            if exact[str(label)] == len(classes):
                classes.append(label)
    return np.array([exact[str(label)] for label in labels], np.int32), tuple(classes)


def meaning(label: Label) -> tuple[int, float, str]:
    """A key that sorts numbers by value, before text."""
    text = str(label)
    if text[:1].isalpha() and text.lower() not in ("true", "false"):  # failing to parse is slow
        return 1, 0, text
    try:
        number = float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        return 1, 0, text
    return (0, number, "") if math.isfinite(number) and abs(number) < 2**53 else (1, 0, text)


def find_levels(levels: Sequence[str], column: Any) -> np.ndarray:
    """Each row's place among a category's levels: one past the last if new, -1 if missing.

    A level is also recognised in another letter case, and 007 as the 7 that pandas makes of it.
    """
    values, unseen = column.categories, len(levels)
    places = np.append(np.full(len(values), unseen), -1)
    found = values.get_indexer(list(levels))
    places[found[found >= 0]] = np.flatnonzero(found >= 0)
    if new := np.unique(column.codes[places[column.codes] == unseen]).tolist():
        loose = {meaning(level.casefold()): place for place, level in enumerate(levels)}
        places[new] = [loose.get(meaning(value.casefold()), unseen) for value in values[new]]
    return places[column.codes]
