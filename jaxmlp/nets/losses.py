"""Losses of the last layer's pre-activations, each with its derivative written by hand."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import jax
from jax import Array

from jaxmlp.nets.activations import ACTIVATIONS


class Loss(NamedTuple):
    """Functions of scores and targets, both (outputs, rows).

    `value` gives one loss per row. `slope` is its derivative with respect to the scores, which
    only hand-written backpropagation needs.
    """

    value: Callable[[Array, Array], Array]
    slope: Callable[[Array, Array], Array] | None = None


def _cross_entropy(scores: Array, targets: Array) -> Array:
    return -(targets * jax.nn.log_softmax(scores, axis=0)).sum(axis=0)


def _cross_entropy_slope(scores: Array, targets: Array) -> Array:
    return jax.nn.softmax(scores, axis=0) - targets  # because each row's targets sum to 1


def _squared(scores: Array, targets: Array) -> Array:
    return ((scores - targets) ** 2).sum(axis=0)


def _squared_slope(scores: Array, targets: Array) -> Array:
    return 2 * (scores - targets)


# Not lambdas: a Dask worker would get new ones with every pack, and compile each pack anew.
CROSS_ENTROPY = Loss(_cross_entropy, _cross_entropy_slope)
SQUARED = Loss(_squared, _squared_slope)


@cache  # one object per name, so that compiled programs are reused
def half_squared(output_activation: str) -> Loss:
    """½ Σ (f(score) − target)², for outputs that pass through the named activation f."""
    output, slope = ACTIVATIONS[output_activation]
    return Loss(
        lambda scores, targets: ((output(scores) - targets) ** 2).sum(axis=0) / 2,
        lambda scores, targets: (output(scores) - targets) * slope(scores),
    )
