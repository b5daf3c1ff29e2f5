"""Majority votes of independent members, and of members that err together on purpose."""

from fractions import Fraction
from itertools import product
from typing import Any, Final

import numpy as np

from jaxmlp import majority_vote_error

SIZES, ERRORS = (5, 10, 20), (0.1, 0.2, 0.4)
TIES: Final = "right", "coin", "wrong"
EXAMPLE = 5, 0.2
TRIALS = 1_000_000


def answers() -> dict[str, Any]:
    """The table of 2.1 with its simulation, and the counterexample of 2.2."""
    rng, table = np.random.default_rng(0), []
    for k, epsilon in product(SIZES, ERRORS):
        exact = {f"ties_{rule}": majority_vote_error(k, epsilon, rule) for rule in TIES}
        dependent = vote_errors(conspiracy(k, epsilon), rng)["ties_right"]
        simulated = vote_errors(rng.random((k, TRIALS), np.float32) < epsilon, rng)
        table.append(
            {"k": k, "epsilon": epsilon, **exact, "simulated": simulated, "dependent": dependent}
        )
    k, epsilon = EXAMPLE
    wrong = conspiracy(k, epsilon)
    return {
        "table": table,
        "simulation": {"trials": TRIALS, "largest_gap_in_standard_errors": _largest_gap(table)},
        "dependent": {
            "k": k,
            "epsilon": epsilon,
            "wrong": wrong,
            "member_errors": wrong.mean(axis=1),
            "ensemble_error": vote_errors(wrong, rng)["ties_right"],
            "independent_error": majority_vote_error(k, epsilon),
        },
    }


def vote_errors(wrong: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """How often the vote errs under each tie rule, given who is wrong, as (members, inputs)."""
    lead = 2 * wrong.sum(axis=0) - len(wrong)
    tie_is_lost = {"right": False, "coin": rng.random(len(lead)) < 0.5, "wrong": True}
    return {
        f"ties_{rule}": float(((lead > 0) | ((lead == 0) & tie_is_lost[rule])).mean())
        for rule in TIES
    }


def conspiracy(k: int, epsilon: float) -> np.ndarray:
    """Who is wrong, as (members, equally likely inputs), when no mistake is wasted.

    Members take turns to form a bare majority that is wrong; on all other inputs all are right.
    Each errs on a share `epsilon` of the inputs, which must be at most ½.
    """
    majority = k // 2 + 1
    lost = Fraction(str(epsilon)) * k / majority
    turns = np.lcm(k, lost.numerator)  # whole rounds, so that every member errs equally often
    wrong = np.zeros((k, int(int(turns) / lost)), bool)
    wrong[:, :turns] = (np.arange(k)[:, None] - np.arange(turns)) % k < majority
    return wrong


def _largest_gap(table: list[dict[str, Any]]) -> float:
    exact, simulated = np.array(
        [(row[rule], share) for row in table for rule, share in row["simulated"].items()]
    ).T
    return float((abs(simulated - exact) / np.sqrt(exact * (1 - exact) / TRIALS)).max())
