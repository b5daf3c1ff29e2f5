"""Splitting rows so that nothing held out has a copy, a group or a future in training."""

import numpy as np

from jaxmlp.data.dataset import Dataset
from jaxmlp.errors import InputError

Split = tuple[np.ndarray, np.ndarray]  # training rows, and held-out rows

FOLDS = 5
FEWEST_ROWS = 10
_SMALL_TABLE = 1_000
_VALIDATION_SHARE = 0.2
_MOST_VALIDATION_ROWS = 10_000
_TARGET_BINS = 10


def require_trainable(dataset: Dataset, fewest_rows: int = FEWEST_ROWS) -> None:
    """Refuse too few rows, and a target that never varies."""
    y = dataset.codes[dataset.present()]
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
    rows, clusters, sizes = _clustered(dataset)
    if dataset.times is not None:
        held = np.arange(len(sizes)) >= _cuts(sizes, [1 - fraction])[0]
    else:
        strata = _strata(dataset, rows, clusters)
        held = _sample(sizes, strata, fraction, np.random.default_rng(seed))
    return rows[~held[clusters]], rows[held[clusters]]


def folds(dataset: Dataset, seed: int) -> list[Split]:
    """(training rows, validation rows) to choose a model by: `cross_folds` under 1,000 rows, and
    otherwise one split of 20%, at most 10,000 rows."""
    rows = len(dataset.present())
    if rows < _SMALL_TABLE:
        return cross_folds(dataset, seed)
    require_trainable(dataset)
    return [holdout(dataset, min(_VALIDATION_SHARE, _MOST_VALIDATION_ROWS / rows), seed)]


def cross_folds(dataset: Dataset, seed: int, count: int = FOLDS) -> list[Split]:
    """`count` stratified folds, or one per group if those are fewer.

    With times, the folds share the later half of the rows, and each trains on all before it.
    """
    require_trainable(dataset, count)
    rows, clusters, sizes = _clustered(dataset)
    if dataset.times is not None:
        # The first half only ever trains: a model of a sixth of the rows would rank badly.
        cuts = _cuts(sizes, [0.5 + 0.5 * fold / count for fold in range(count)])
        part = np.searchsorted(cuts, clusters, side="right")
        return [(rows[part < k], rows[part == k]) for k in range(1, len(cuts) + 1)]
    strata = _strata(dataset, rows, clusters)
    part = _deal(sizes, strata, count, np.random.default_rng(seed))[clusters]
    return [(rows[part != k], rows[part == k]) for k in np.unique(part)]


def _clustered(dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that count, the cluster of each, and the clusters' sizes."""
    rows = dataset.present()
    clusters = dataset.clusters(rows)
    if not clusters.any():
        ungrouped = "rows" if dataset.times is None else "different times"
        what = ungrouped if dataset.groups is None else "groups"
        raise InputError(f"Too few {what} to split: 1 where 2 are needed.")
    return rows, clusters, np.bincount(clusters)


def _strata(dataset: Dataset, rows: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each cluster's commonest class, or the bin of its mean target."""
    y, sizes = dataset.codes[rows], np.bincount(clusters)
    if dataset.classes is None:
        ranks = np.argsort(np.argsort(np.bincount(clusters, y) / sizes, kind="stable"))
        return ranks * np.clip(len(sizes) // (2 * FOLDS), 1, _TARGET_BINS) // len(sizes)
    pairs, counts = np.unique(clusters * len(dataset.classes) + y, return_counts=True)
    cluster, label = np.divmod(pairs, len(dataset.classes))
    return label[np.lexsort((counts, cluster))][np.cumsum(np.bincount(cluster)) - 1]


def _cuts(sizes: np.ndarray, shares: list[float]) -> np.ndarray:
    """The boundaries between clusters that are nearest to these shares of the rows."""
    ends = np.cumsum(sizes)[:-1]
    return np.unique([np.abs(ends - share * sizes.sum()).argmin() + 1 for share in shares])


def _sample(
    sizes: np.ndarray, strata: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of clusters with `fraction` of each stratum's rows, and never all of a stratum."""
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


def _deal(
    sizes: np.ndarray, strata: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Each cluster's fold, dealt in turn, stratum by stratum and largest first."""
    order = rng.permutation(len(sizes))
    order = order[np.lexsort((-sizes[order], strata[order]))]
    part = np.empty(len(sizes), int)
    part[order] = np.arange(len(sizes)) % count
    if sizes.max() > 1 and len(sizes) < _SMALL_TABLE:
        # Few clusters of unlike sizes: each goes where its stratum, and then all, have fewest rows.
        loads = np.zeros((strata.max() + 1, count))
        for cluster in order:
            part[cluster] = np.lexsort((loads.sum(axis=0), loads[strata[cluster]]))[0]
            loads[strata[cluster], part[cluster]] += sizes[cluster]
    return part
