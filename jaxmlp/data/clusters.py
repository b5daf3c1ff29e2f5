"""Rows that belong together: copies of one another, and members of a group."""

from hashlib import blake2b
from typing import Any

import numpy as np

_BLOCK = 1 << 16  # words hashed at a time, to stay in the cache
_FEWEST_CLUSTERS = 5


def hash_rows(matrix: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row: the sum of its words, each salted by its place and mixed."""
    size = matrix.shape[1] * matrix.itemsize
    salts = _salts((size + 7) // 8)
    hashes = np.empty(len(matrix), np.uint64)
    step = _BLOCK // len(salts) + 1
    for start in range(0, len(matrix), step):
        block = np.ascontiguousarray(matrix[start : start + step]).view(np.uint8)
        words = np.pad(block, ((0, 0), (0, -size % 8))).view(np.uint64)
        hashes[start : start + step] = _mix(words + salts).sum(axis=1)
    return hashes


def hash_columns(columns: list[Any]) -> np.ndarray:
    """The same for the rows of typed columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column, salt in zip(columns, _salts(len(columns)), strict=True):
        if not isinstance(column, np.ndarray):
            column = hash_texts(column.categories.tolist())[column.codes]
        elif column.dtype.kind in "bif":
            column = np.where(column == column, column, np.nan).astype(np.float64, copy=False)
        hashes += _mix(column.view(np.uint64) + salt)
    return hashes


def hash_texts(texts: list[str]) -> np.ndarray:
    """A hash of each text that is the same in any file, then a zero for "missing"."""
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join([*digests, bytes(8)]), np.uint64)


def _salts(count: int) -> np.ndarray:
    return np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)


def _mix(words: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser, in place."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words


def count_repeats(hashes: np.ndarray) -> tuple[int, bool]:
    """How many rows repeat an earlier one, and whether they count as its copies.

    Where most rows repeat, few different rows are possible, and new data will repeat too.
    """
    repeats = int((np.diff(np.sort(hashes)) == 0).sum())
    return repeats, repeats <= len(hashes) / 2


def find_clusters(
    hashes: np.ndarray, groups: np.ndarray | None, times: np.ndarray | None
) -> np.ndarray:
    """Each row's cluster, numbered in the order that clusters start in."""
    repeats, are_copies = count_repeats(hashes)
    if groups is None:
        return by_appearance(hashes) if repeats and are_copies else np.arange(len(hashes))
    clusters = by_appearance(groups)
    if repeats and are_copies:
        clusters = _link(clusters, by_appearance(hashes))
    order = slice(None) if times is None else np.argsort(times, kind="stable")
    clusters[order] = by_appearance(clusters[order])
    return clusters


def by_appearance(values: np.ndarray) -> np.ndarray:
    """Equal values get equal numbers, from 0 in the order that they first appear."""
    _, first, numbers = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def _link(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Merge groups that share a copy, unless rows are shared so widely that few would remain."""
    from scipy.sparse import coo_array, csgraph

    rows = len(groups)
    edges = coo_array((np.ones(rows), (groups, rows + copies)), shape=(2 * rows, 2 * rows))
    linked = csgraph.connected_components(edges, directed=False)[1][groups]
    largest = max(2 * np.bincount(groups).max(), rows / 10)
    fine = np.bincount(linked).max() <= largest and len(np.unique(linked)) >= _FEWEST_CLUSTERS
    return linked.astype(np.int64) if fine else groups
