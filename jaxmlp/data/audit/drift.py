"""How new rows differ from the training rows."""

from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data.notes import count, listing
from jaxmlp.data.schema.labels import find_levels
from jaxmlp.data.schema.record import Label, as_numbers
from jaxmlp.errors import InputError

_MOST_LINES = 20


class Profile(NamedTuple):
    """What a column was like in training. None stands for "not known"."""

    blanks: float  # the share that was missing
    range: tuple[float, float] | None = None
    sentinels: tuple[float, ...] = ()
    values: tuple[str, ...] | None = None


class Drift(NamedTuple):
    notes: list[str]
    unusual: np.ndarray | None  # for each row, the names of its columns that are unlike training


def find_drift(columns: dict[str, Any], profiles: dict[str, Profile]) -> Drift:
    """Categories never seen, numbers further outside the training range than it is wide, and
    many more blanks."""
    faults, unusual = {}, None
    for name, profile in profiles.items():
        odd, found = _compare(columns[name], profile)
        if found:
            faults[name] = f"Unlike training, {name!r} has {' and '.join(found)}."
        if odd.any():
            unusual = np.full(len(odd), "", object) if unusual is None else unusual
            unusual[odd] = np.where(unusual[odd] == "", name, unusual[odd] + f", {name}")
    notes = list(faults.values())[:_MOST_LINES]
    if others := list(faults)[_MOST_LINES:]:
        notes.append(f"Also unlike training: {listing(map(repr, others))}.")
    return Drift(notes, unusual)


def _compare(column: Any, profile: Profile) -> tuple[np.ndarray, list[str]]:
    faults, odd = [], np.zeros(len(column), bool)
    if isinstance(column, np.ndarray):
        values = as_numbers(column)
        blank = np.isnan(values)
        if profile.range:
            low, high = profile.range
            odd = (values < low - (high - low)) | (values > high + (high - low))
            if odd.any() and (odd := odd & ~np.isin(values, profile.sentinels)).any():
                far = f"far outside {low:g} to {high:g}, such as {values[odd][0]:g}"
                faults.append(f"{count(odd.sum(), 'value')} {far}")
    else:
        blank = column.codes < 0
        if profile.values is not None:
            odd = find_levels(profile.values, column) == len(profile.values)
            if odd.any():
                new = listing(map(repr, column[odd].unique()), 3)
                faults.append(f"{count(odd.sum(), 'row')} with a category never seen ({new})")
    if blank.mean() > min(2 * profile.blanks + 0.1, profile.blanks + 0.3):
        shares = f"{blank.mean():.0%}, against {profile.blanks:.0%}"
        faults.append(f"{count(blank.sum(), 'blank')} ({shares})")
    return odd | (blank & (profile.blanks == 0)), faults


def on_foreign_labels(
    codes: np.ndarray, classes: tuple[Label, ...] | None, known: tuple[Label, ...] | None
) -> str | None:
    """A complaint, if not one of the rows has a label that training had."""
    if not classes or not known or codes.min() < len(known):
        return None
    found = listing(repr(classes[code]) for code in np.unique(codes))
    return f"the labels are {found}, but those of training are {listing(map(repr, known))}."


def require_pixels(matrix: np.ndarray) -> None:
    """Refuse images that were rescaled, for a model of bytes."""
    if matrix.dtype == np.uint8 or not matrix.size:
        return
    low, high = (float(end.reduce(matrix, axis=None)) for end in (np.fmin, np.fmax))
    if low < 0 or 0 < high <= 1:
        raise InputError(
            "The model's images have pixels on a scale from 0 to 255, and these run from "
            f"{low:.3g} to {high:.3g}. Give them on the scale of training: "
            "multiply those from 0 to 1 by 255."
        )
