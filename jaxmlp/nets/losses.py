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


# The slope reduces to softmax − target because each row's targets sum to 1.
CROSS_ENTROPY = Loss(
    lambda scores, targets: -(targets * jax.nn.log_softmax(scores, axis=0)).sum(axis=0),
    lambda scores, targets: jax.nn.softmax(scores, axis=0) - targets,
)

SQUARED = Loss(
    lambda scores, targets: ((scores - targets) ** 2).sum(axis=0),
    lambda scores, targets: 2 * (scores - targets),
)


@cache  # one object per name, so that compiled programs are reused
def half_squared(output_activation: str) -> Loss:
    """½ Σ (f(score) − target)², for outputs that pass through the named activation f."""
    output, slope = ACTIVATIONS[output_activation]
    return Loss(
        lambda scores, targets: ((output(scores) - targets) ** 2).sum(axis=0) / 2,
        lambda scores, targets: (output(scores) - targets) * slope(scores),
    )
