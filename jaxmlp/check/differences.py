"""Finite differences with an estimate of their error, for a loss that JAX cannot trace."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmlp.errors import InputError

Leaves = dict[str, np.ndarray]  # a tree's arrays in float64, by path

MOST_PARAMETERS = 10_000  # each costs four calls of the loss at each point


def finite_differences(loss: Callable[[Leaves], Any], point: Leaves) -> tuple[Leaves, Leaves]:
    """The derivative of `loss` by each entry, and how far off each may be."""
    if (count := sum(leaf.size for leaf in point.values())) > MOST_PARAMETERS:
        raise InputError(
            f"Finite differences take at most {MOST_PARAMETERS:,} parameters; got {count:,}. "
            "Check a smaller network, or write the loss with jax.numpy."
        )
    centre = np.asarray(loss(point))
    if centre.size != 1 or centre.dtype.kind not in "fiu":
        raise InputError(f"The loss must return one number; got {centre.dtype} of {centre.shape}.")
    precision = np.finfo(centre.dtype if centre.dtype.kind == "f" else float).eps
    here = float(centre.item())
    slopes, errors = (
        {name: np.empty(leaf.shape) for name, leaf in point.items()} for _ in range(2)
    )
    for name, leaf in point.items():
        for index in np.ndindex(leaf.shape):
            # The cube root balances the formula's own error against rounding.
            step = float(precision) ** (1 / 3) * max(abs(leaf[index]), 0.1)
            rises = []
            for multiple in (-2, -1, 1, 2):
                moved = np.array(leaf)
                moved[index] += multiple * step
                rises.append(np.asarray(loss(point | {name: moved})).item() - here)
            far_left, left, right, far_right = rises
            near, far = (right - left) / (2 * step), (far_right - far_left) / (4 * step)
            # The slopes from each side alone differ at a kink, where `near` and `far` agree.
            sides = (4 * (right + left) - (far_right + far_left)) / (2 * step)
            slopes[name][index] = near + (near - far) / 3
            errors[name][index] = abs(near - far) + abs(sides) + precision * abs(here) / step
    return slopes, errors
