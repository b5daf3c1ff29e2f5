"""Splitting rows so that nothing held out has a copy, a group or a future in training."""

import numpy as np

from jaxmlp.data.dataset import Dataset
from jaxmlp.errors import InputError

Split = tuple[np.ndarray, np.ndarray]

FOLDS = 5
FEWEST_ROWS = 10
_SMALL_TABLE = 1_000
_VALIDATION_SHARE = 0.2
_MOST_VALIDATION_ROWS = 10_000
_TARGET_BINS = 10


def require_trainable(dataset: Dataset, fewest_rows: int = FEWEST_ROWS) -> None:
    """Refuse too few rows, and a target that never varies."""
    y = dataset.y[dataset.present()]
    if len(y) < fewest_rows:
        raise InputError(f"Too few rows with a target: {len(y)}. The minimum is {fewest_rows}.")
    if y.min() == y.max():
        only = f"class, {dataset.classes[y[0]]!r}" if dataset.classes else f"value, {y[0]:g}"
        raise InputError(f"The target {dataset.target!r} has only one {only}.")


def holdout(dataset: Dataset, fraction: float, seed: int) -> Split:
    """The rows kept, and about `fraction` of them held out: the latest, or a stratified sample.

    Copies and groups stay together, and rows of weight zero are on neither side.
    """
    if not 0 < fraction < 1:
        raise InputError(f"The fraction held out must be between 0 and 1, got {fraction}.")
    rows = dataset.present()
    units = _units(dataset, rows)
    sizes = np.bincount(units)
    if dataset.times is not None:
        held = np.arange(len(sizes)) >= _cuts(sizes, [1 - fraction])[0]
    else:
        held = _sample(sizes, _strata(dataset, rows, units), fraction, np.random.default_rng(seed))
    return rows[~held[units]], rows[held[units]]


def folds(dataset: Dataset, seed: int) -> list[Split]:
    """(training rows, validation rows) to choose a model by.

    Under 1,000 rows there are five folds, or one per group if those are fewer; with times, each
    fold trains on all that precedes it. Larger data gets one split of 20%, at most 10,000 rows.
    """
    require_trainable(dataset, FOLDS)
    rows = dataset.present()
    if len(rows) >= _SMALL_TABLE:
        return [holdout(dataset, min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / len(rows)), seed)]
    units = _units(dataset, rows)
    sizes = np.bincount(units)
    if dataset.times is not None:
        # The first half only ever trains: a model of a sixth of the rows would rank badly.
        cuts = _cuts(sizes, [0.5 + 0.5 * fold / FOLDS for fold in range(FOLDS)])
        part = np.searchsorted(cuts, units, side="right")
        return [(rows[part < k], rows[part == k]) for k in range(1, len(cuts) + 1)]
    part = _deal(sizes, _strata(dataset, rows, units), np.random.default_rng(seed))[units]
    return [(rows[part != k], rows[part == k]) for k in np.unique(part)]


def count_repeats(dataset: Dataset) -> tuple[int, bool]:
    """How many rows repeat an earlier one, and whether splits keep them with it."""
    hashes = np.sort(dataset.row_hashes())
    repeats = int((hashes[1:] == hashes[:-1]).sum())
    return repeats, _are_copies(repeats, len(hashes))


def _are_copies(repeats: int, rows: int) -> bool:
    """Where most rows repeat, few different rows are possible, and new data will repeat too."""
    return repeats <= rows / 2


def _units(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """For each row, the number of the unit that it cannot leave; in time order, given times."""
    if dataset.times is not None and dataset.groups is None:
        units, what = _number(dataset.times[rows]), "different times"
    else:
        copies, what = _number(dataset.row_hashes()[rows]), "rows"
        together = _are_copies(len(rows) - copies.max() - 1, len(rows))
        units = copies if together else np.arange(len(rows))
        if dataset.groups is not None:
            units, what = _link(_number(dataset.groups[rows]), units), "groups"
        if dataset.times is not None:
            order = np.argsort(dataset.times[rows], kind="stable")
            units[order] = _number(units[order], by_appearance=True)
        else:
            units = _number(units, by_appearance=True)
    if not units.any():
        raise InputError(f"Too few {what} to split: 1 where 2 are needed.")
    return units


def _number(values: np.ndarray, by_appearance: bool = False) -> np.ndarray:
    """Equal values get equal numbers, from 0 without gaps."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers] if by_appearance else numbers


def _link(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge groups that share a copy, unless rows are shared so widely that few would remain."""
    linked = groups
    while True:
        before = linked
        for sets in (copies, groups):
            lowest = np.full(sets.max() + 1, len(groups))
            np.minimum.at(lowest, sets, linked)
            linked = lowest[sets]
        if np.bincount(linked).max() > max(2 * np.bincount(groups).max(), len(groups) / 10):
            return groups
        if np.array_equal(linked, before):
            return linked if len(np.unique(linked)) >= FOLDS else groups


def _strata(dataset: Dataset, rows: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each unit's commonest class, or the bin of its mean target."""
    y, sizes = dataset.y[rows], np.bincount(units)
    if dataset.classes is None:
        ranks = np.argsort(np.argsort(np.bincount(units, y) / sizes, kind="stable"))
        return ranks * np.clip(len(sizes) // (2 * FOLDS), 1, _TARGET_BINS) // len(sizes)
    pairs, counts = np.unique(units * len(dataset.classes) + y, return_counts=True)
    unit, label = np.divmod(pairs, len(dataset.classes))
    return label[np.lexsort((counts, unit))][np.cumsum(np.bincount(unit)) - 1]


def _cuts(sizes: np.ndarray, shares: list[float]) -> np.ndarray:
    """The boundaries between units that are nearest to these shares of the rows."""
    ends = np.cumsum(sizes)[:-1]
    return np.unique([np.abs(ends - share * sizes.sum()).argmin() + 1 for share in shares])


def _sample(
    sizes: np.ndarray, strata: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of units with `fraction` of each stratum's rows, and never all of a stratum."""
    order = rng.permutation(len(sizes))
    order = order[np.argsort(strata[order], kind="stable")]
    by_stratum = np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
    held, owed = np.zeros(len(sizes), bool), 0.0
    for members in sorted(by_stratum, key=len):  # the largest comes last, to absorb the rounding
        owed += fraction * sizes[members].sum()
        fitting = members[sizes[members] < 2 * owed]
        middles = np.cumsum(sizes[fitting]) - sizes[fitting] / 2
        chosen = fitting[middles < owed][: len(members) - 1]
        held[chosen] = True
        owed -= sizes[chosen].sum()
    if not held.any():
        members = max(by_stratum, key=len)
        held[members[sizes[members].argmin()]] = True
    return held


def _deal(sizes: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each unit's fold: largest first, to the fold with least of its stratum, then least in all."""
    order = rng.permutation(len(sizes))
    loads = np.zeros((strata.max() + 1, FOLDS))
    part = np.empty(len(sizes), int)
    for unit in order[np.lexsort((-sizes[order], strata[order]))]:
        part[unit] = np.lexsort((loads.sum(axis=0), loads[strata[unit]]))[0]
        loads[strata[unit], part[unit]] += sizes[unit]
    return part
