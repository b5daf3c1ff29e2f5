"""Activation functions, each with its derivative written by hand."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

LEAK = 0.01
GELU_GAIN = math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715


class Activation(NamedTuple):
    """An elementwise function and its derivative, both of the pre-activation."""

    value: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    def scaled(self, factor: Array) -> "Activation":
        """This activation times `factor`, which is how dropout enters a user's functions."""
        return Activation(lambda z: factor * self.value(z), lambda z: factor * self.slope(z))


def _sigmoid_slope(z: Array) -> Array:
    output = jax.nn.sigmoid(z)
    return output * (1 - output)


def _gelu_slope(z: Array) -> Array:
    gate = jnp.tanh(GELU_GAIN * (z + GELU_CUBIC * z**3))
    return (1 + gate + z * (1 - gate**2) * GELU_GAIN * (1 + 3 * GELU_CUBIC * z**2)) / 2


def _silu_slope(z: Array) -> Array:
    gate = jax.nn.sigmoid(z)
    return gate * (1 + z * (1 - gate))


ACTIVATIONS = {
    "sigmoid": Activation(jax.nn.sigmoid, _sigmoid_slope),
    "tanh": Activation(jnp.tanh, lambda z: 1 - jnp.tanh(z) ** 2),
    "relu": Activation(jax.nn.relu, lambda z: (z > 0).astype(z.dtype)),
    "leaky_relu": Activation(
        lambda z: jax.nn.leaky_relu(z, LEAK), lambda z: jnp.where(z >= 0, jnp.ones_like(z), LEAK)
    ),
    "gelu": Activation(jax.nn.gelu, _gelu_slope),  # the tanh approximation
    "silu": Activation(jax.nn.silu, _silu_slope),
}


def one_of(names: Sequence[str], index: Array) -> Activation:
    """The activation `names[index]`, so that members which differ in it can share a program."""

    def chosen(functions: Sequence[Callable[[Array], Array]]) -> Callable[[Array], Array]:
        return lambda z: jax.lax.select_n(index, *(function(z) for function in functions))

    values, slopes = zip(*(ACTIVATIONS[name] for name in names), strict=True)
    return Activation(chosen(values), chosen(slopes))
