"""The parameter tree of an MLP: `weight_0`, `bias_0`, `weight_1`, ... and how it starts."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

Params = dict[str, Any]


def from_layers(layers: Iterable[tuple[Any, Any]]) -> Params:
    """The tree that holds these (weight, bias) pairs, input side first."""
    return {
        f"{kind}_{index}": array
        for index, layer in enumerate(layers)
        for kind, array in zip(("weight", "bias"), layer, strict=True)
    }


def to_layers(params: Params) -> list[tuple[Any, Any]]:
    """The tree's (weight, bias) pairs, input side first."""
    return [(params[f"weight_{i}"], params[f"bias_{i}"]) for i in range(len(params) // 2)]


def count_parameters(sizes: Sequence[int]) -> int:
    """Weights and biases of a network with these layer sizes, inputs and outputs included."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))


def fan_in_uniform(rng: np.random.Generator, sizes: Sequence[int]) -> Params:
    """Weights uniform within ±1/√inputs, and biases zero."""
    return from_layers(
        (
            (2 * rng.random((outputs, inputs), np.float32) - 1) * inputs**-0.5,
            np.zeros(outputs, np.float32),
        )
        for inputs, outputs in pairwise(sizes)
    )
