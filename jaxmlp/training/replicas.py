"""What a seed decides: first weights, the order of the rows, and the noise."""

from typing import NamedTuple

import numpy as np

WEIGHTS, NOISE, ORDER = range(3)


class Replica(NamedTuple):
    """The `number`-th seed derived from `seed`, on one fold. Configurations share replicas."""

    fold: int
    seed: int
    number: int

    def generator(self, purpose: int, epoch: int = 0) -> np.random.Generator:
        return np.random.default_rng([*self, purpose, epoch])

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


def padded(rows: np.ndarray, length: int) -> np.ndarray:
    """Row indices followed by −1s."""
    result = np.full(length, -1, np.int32)
    result[: len(rows)] = rows
    return result
