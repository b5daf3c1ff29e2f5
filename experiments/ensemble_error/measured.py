"""How networks that differ only in their seed really vote."""

import math
from typing import Any

import numpy as np

from jaxmlp import majority_vote_error

ORDERS = 20  # in which members join a plurality vote


def voting(predicted: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """Voting errors for every size up to all members, whose class indices are (members, rows)."""
    wrong = predicted != labels
    sizes, epsilon = range(1, len(wrong) + 1), float(wrong.mean())
    return {
        "member_errors": wrong.mean(axis=1),
        "epsilon": epsilon,
        "error_correlation": error_correlation(wrong),
        "all_wrong": float(wrong.all(axis=0).mean()),
        "k": list(sizes),
        "independent": [majority_vote_error(k, epsilon) for k in sizes],
        "majority": [majority_error(wrong, k) for k in sizes],
        "plurality": plurality_errors(predicted, labels),
    }


def error_correlation(wrong: np.ndarray) -> float | None:
    """The mean over pairs of members of the correlation between their being wrong."""
    if len(wrong) < 2 or not wrong.std(axis=1).all():
        return None
    return float(np.corrcoef(wrong)[np.triu_indices(len(wrong), 1)].mean())


def majority_error(wrong: np.ndarray, k: int) -> float:
    """How often most of k members are wrong, with ties counting half: exact over all subsets."""
    members = len(wrong)
    lost = sum(
        share * math.comb(erring, j) * math.comb(members - erring, k - j) / (2 if 2 * j == k else 1)
        for erring, share in enumerate(np.bincount(wrong.sum(axis=0)) / wrong.shape[1])
        for j in range((k + 1) // 2, k + 1)
    )
    return float(lost / math.comb(members, k))


def plurality_errors(predicted: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each size, how often the class with most votes is wrong. Tied classes draw lots."""
    members, rows = predicted.shape
    classes = np.arange(max(predicted.max(), labels.max()) + 1)
    ballots = predicted[:, None] == classes[:, None]  # (members, classes, rows)

    def errors(order: np.ndarray) -> np.ndarray:
        votes = ballots[order].cumsum(axis=0, dtype=np.int16)
        leading = votes == votes.max(axis=1, keepdims=True)
        return 1 - (leading[:, labels, np.arange(rows)] / leading.sum(axis=1)).mean(axis=1)

    # Each order is used in every rotation, so that all members count equally at every size.
    rng = np.random.default_rng(0)
    orders = [rng.permutation(members) for _ in range(math.ceil(ORDERS / members))]
    return np.mean([errors(np.roll(o, shift)) for o in orders for shift in range(members)], axis=0)
