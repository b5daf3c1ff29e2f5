"""Members: what a seed decides, and what is kept of a trained one."""

from typing import NamedTuple

import msgspec
import numpy as np

from jaxmlp.config import Config

WEIGHTS, NOISE, ORDER = range(3)


class Replica(NamedTuple):
    """The `number`-th seed derived from `seed`, on one fold. Configurations share replicas."""

    fold: int
    seed: int
    number: int
    refit: bool = False  # refits have seeds of their own, however many the search had

    def generator(self, purpose: int, epoch: int = 0) -> np.random.Generator:
        stream = [1] if self.refit else []
        return np.random.default_rng([self.fold, self.seed, self.number, purpose, epoch, *stream])

    def noise_key(self) -> np.uint32:
        return self.generator(NOISE).integers(2**32, dtype=np.uint32)

    def batches(self, epoch: int, rows: np.ndarray, steps: int, batch: int) -> np.ndarray:
        """`rows` shuffled and dealt like cards into (steps, batch), padded with −1.

        Dealing leaves no small last batch, whose noisy gradient would get a full-sized step.
        """
        return (
            padded(self.generator(ORDER, epoch).permutation(rows), steps * batch)
            .reshape(batch, steps)
            .T
        )


class Member(NamedTuple):
    config: Config
    replica: Replica


class Curves(msgspec.Struct):
    """Weighted means at each evaluation, as (..., evaluations, monitored sets)."""

    loss: np.ndarray
    error: np.ndarray  # the 0/1 loss, or the absolute error


class Snapshot(msgspec.Struct):
    """A member at the last step that a budget of `epochs` shares with all longer ones."""

    epochs: int
    state: list[np.ndarray]
    curves: Curves


class Outcome(msgspec.Struct):
    """One trained member."""

    diverged: bool
    epochs: np.ndarray  # of the evaluations
    curves: Curves  # NaN after an early stop
    # For the first of its fold's held-out rows, or all: numbers, or logits in half precision.
    held_out: np.ndarray | None = None
    score: float = np.nan  # on all of those rows
    scored_by: str = ""
    weights: list[np.ndarray] | None = None  # the leaves of its variables
    snapshot: Snapshot | None = None


Outcomes = dict[Member, Outcome]


def padded(rows: np.ndarray, length: int) -> np.ndarray:
    """Row indices followed by −1s."""
    result = np.full(length, -1, np.int32)
    result[: len(rows)] = rows
    return result
