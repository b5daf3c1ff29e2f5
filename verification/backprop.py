"""Comparing the library's hand-written backpropagation with jax.grad of its Flax network."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmlp.check.sample import worst_error
from jaxmlp.nets.activations import ACTIVATIONS, Activation
from jaxmlp.nets.backprop import backpropagate
from jaxmlp.nets.losses import CROSS_ENTROPY, SQUARED, Loss, half_squared
from jaxmlp.nets.mlp import apply_mlp
from jaxmlp.nets.network import Gradient, differentiate
from jaxmlp.nets.parameters import Params, from_layers
from verification.checks import NETWORKS

SHAPES = ((4, 3), (4, 5, 3), (4, 6, 5, 3), (4, 5, 6, 4, 5, 3))
ROWS = 2
# These programs run on a few small arrays, so compiling is nearly all of their cost.
QUICK_COMPILE = {"xla_backend_optimization_level": 0}
LOSSES = {
    "cross-entropy": CROSS_ENTROPY,
    "squared": SQUARED,
    **{f"half squared, {name} outputs": half_squared(name) for name in ACTIVATIONS},
}


@dataclass(frozen=True)
class Comparison:
    sizes: tuple[int, ...]
    activation: str
    loss: str
    error: float  # the worst over all networks, relative to the largest entry of the gradient


def check_backprop(sizes: tuple[int, ...], gradient: Gradient = backpropagate) -> list[Comparison]:
    """Compare `gradient` at these layer sizes, for every activation with every loss."""

    def errors(activation: Any, loss: Any, *network: Any) -> tuple[jax.Array, jax.Array]:
        # Choosing the functions by index compiles one program in place of one for each pair.
        hidden = [Activation(*_chosen(list(ACTIVATIONS.values()), activation))] * (len(sizes) - 2)
        chosen = Loss(*_chosen(list(LOSSES.values()), loss))

        def one(*arrays: Any) -> tuple[jax.Array, jax.Array]:
            params, x, targets, shares = arrays
            found = gradient(params, x, targets, shares, hidden, chosen)
            truth = differentiate(apply_mlp, params, x, targets, shares, hidden, chosen)
            return _flat(found), _flat(truth)

        return jax.vmap(one, out_axes=-1)(*network)

    networks, comparisons = _draw(sizes), []
    with jax.enable_x64(True):
        both = jax.jit(errors, compiler_options=QUICK_COMPILE)
        for i, activation in enumerate(ACTIVATIONS):
            for j, loss in enumerate(LOSSES):
                found, truth = jax.device_get(both(i, j, *networks))
                error = worst_error(found, truth, np.abs(truth).max(axis=0))
                comparisons.append(Comparison(sizes, activation, loss, error))
    return comparisons


def _chosen(pairs: Sequence[Any], index: jax.Array) -> list[Any]:
    """The value and the slope of `pairs[index]`."""
    return [
        lambda *operands, functions=functions: jax.lax.switch(index, functions, *operands)
        for functions in zip(*pairs, strict=True)
    ]


def _draw(sizes: tuple[int, ...]) -> tuple[Params, np.ndarray, np.ndarray, np.ndarray]:
    """Parameters, inputs, targets that sum to 1, and each row's share of the loss."""
    random = np.random.default_rng(0)
    params = from_layers(
        (random.normal(0, n**-0.5, (NETWORKS, m, n)), random.normal(0, 0.5, (NETWORKS, m)))
        for n, m in pairwise(sizes)
    )
    x = random.normal(size=(NETWORKS, sizes[0], ROWS))
    targets = random.dirichlet(np.ones(sizes[-1]), (NETWORKS, ROWS)).swapaxes(1, 2)
    return params, x, targets, random.dirichlet(np.ones(ROWS), NETWORKS)


def _flat(params: Params) -> jax.Array:
    return jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(params)])
