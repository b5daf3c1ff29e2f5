"""What a vote of independent classifiers gains."""

from typing import Literal

from jaxmlp.errors import InputError, unknown

TIE_RULES = {"right": 0.0, "coin": 0.5, "wrong": 1.0}


def majority_vote_error(
    voters: int, error: float, ties: Literal["right", "coin", "wrong"] = "coin"
) -> float:
    """The chance that a majority of independent voters, each wrong with chance `error`, is wrong.

    >>> round(majority_vote_error(5, 0.4), 5)
    0.31744
    """
    from scipy.special import bdtrc

    if ties not in TIE_RULES:
        raise unknown("tie rule", ties, TIE_RULES)
    if voters < 1 or voters % 1 or not 0 <= error <= 1:
        raise InputError(f"Need 1, 2, ... voters and an error in [0, 1], not {voters}, {error}.")
    most, at_least_half = bdtrc([voters // 2, (voters - 1) // 2], voters, error)
    return float(most + TIE_RULES[ties] * (at_least_half - most))
