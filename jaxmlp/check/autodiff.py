"""JAX's derivatives of a network's forward pass, which owe nothing to the symbolic ones."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmlp.check.circuit import Node, ordered
from jaxmlp.check.language.expressions import Ref
from jaxmlp.check.network import ALPHA
from jaxmlp.check.sample import Sample, operations

OPERATIONS = operations(jnp) | {"mark": lambda x, *_: x}


@functools.lru_cache(maxsize=16)
def derivatives(sample: Sample) -> Callable[[Node, Node], np.ndarray]:
    """A function that gives the derivative of one named entry, or the loss, by another."""
    network = sample.network
    named = [network.loss, *(node for value in network.values.values() for node in value.nodes)]
    places = {node: place for place, node in enumerate(dict.fromkeys(named))}
    nodes = ordered(named)

    def forward(nudges: list[jax.Array]) -> list[jax.Array]:
        values: dict[Node, Any] = {}
        for node in nodes:
            operands = [values[operand] for operand in node.operands] or [node.label]
            value = (
                sample.given[node]
                if node in sample.given
                else OPERATIONS[node.operation](*operands)
            )
            values[node] = (
                value + nudges[places[node]] if node in places and not node.constant else value
            )
        return [values[node] + zero for node in places]

    with jax.enable_x64(True):
        zero = jnp.zeros(sample.count)
        _, pull_back = jax.vjp(forward, [zero] * len(places))

    @functools.cache
    def gradient(of: Node) -> list[np.ndarray]:
        with jax.enable_x64(True):
            return jax.device_get(pull_back([zero + 1 if x is of else zero for x in places])[0])

    return lambda of, by: gradient(of)[places[by]]


def descended(sample: Sample, weight: Ref) -> np.ndarray:
    """The weight after one step along JAX's gradient."""
    node = sample.network.weights[weight]
    return sample.given[node] - sample.given[ALPHA] * derivatives(sample)(sample.network.loss, node)
