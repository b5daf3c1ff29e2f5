"""Losses of the last layer's pre-activations, each with its derivative written by hand."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxmlp.nets.activations import ACTIVATIONS


class Loss(NamedTuple):
    """Functions of outputs and targets, both (outputs, rows).

    `value` gives one loss per row. `slope` is its derivative with respect to the outputs, which
    only hand-written backpropagation needs.
    """

    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array] | None = None


def _cross_entropy(outputs: Array, targets: Array) -> Array:
    """For targets that sum to 1. Its gradient takes fewer kernels than log_softmax's."""
    shifted = outputs - jax.lax.stop_gradient(outputs.max(axis=0, keepdims=True))
    return jnp.log(jnp.exp(shifted).sum(axis=0)) - (targets * shifted).sum(axis=0)


def _cross_entropy_slope(outputs: Array, targets: Array) -> Array:
    return jax.nn.softmax(outputs, axis=0) - targets  # because each row's targets sum to 1


def _squared(outputs: Array, targets: Array) -> Array:
    return ((outputs - targets) ** 2).sum(axis=0)


def _squared_slope(outputs: Array, targets: Array) -> Array:
    return 2 * (outputs - targets)


def _absolute(outputs: Array, targets: Array) -> Array:
    return jnp.abs(outputs - targets).sum(axis=0)


def _absolute_slope(outputs: Array, targets: Array) -> Array:
    return jnp.sign(outputs - targets)


def _poisson(outputs: Array, targets: Array) -> Array:
    """Half the deviance of a mean of exp(outputs), which is 0 for a perfect prediction."""
    log_targets = jnp.log(jnp.where(targets > 0, targets, 1))
    return (jnp.exp(outputs) - targets + targets * (log_targets - outputs)).sum(axis=0)


def _poisson_slope(outputs: Array, targets: Array) -> Array:
    return jnp.exp(outputs) - targets


# Not lambdas: a Dask worker would get new ones with every pack, and compile each pack anew.
CROSS_ENTROPY = Loss(_cross_entropy, _cross_entropy_slope)
SQUARED = Loss(_squared, _squared_slope)
LOSSES = {
    "cross_entropy": CROSS_ENTROPY,
    "squared": SQUARED,
    "absolute": Loss(_absolute, _absolute_slope),
    "poisson": Loss(_poisson, _poisson_slope),
}


@cache  # one object per name, so that compiled programs are reused
def half_squared(output_activation: str) -> Loss:
    """½ Σ (f(output) − target)², for outputs that pass through the named activation f."""
    value, slope = ACTIVATIONS[output_activation]
    return Loss(
        lambda outputs, targets: ((value(outputs) - targets) ** 2).sum(axis=0) / 2,
        lambda outputs, targets: (value(outputs) - targets) * slope(outputs),
    )
