"""Activation functions, each with its derivative written by hand."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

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


def _gelu_inner(z: Array) -> Array:
    return GELU_GAIN * (z + GELU_CUBIC * z**3)


def _gelu_slope(z: Array) -> Array:
    gate = jnp.tanh(_gelu_inner(z))
    return (1 + gate + z * (1 - gate**2) * GELU_GAIN * (1 + 3 * GELU_CUBIC * z**2)) / 2


def _silu_slope(z: Array) -> Array:
    gate = jax.nn.sigmoid(z)
    return gate * (1 + z * (1 - gate))


class _Form(NamedTuple):
    """An activation as outer(z, tanh(inner(z))), so that a mix of them takes a single tanh."""

    outer: Callable[[Array, Array], Array]
    inner: Callable[[Array], Array] | None = None


_FORMS = {
    "sigmoid": _Form(lambda z, gate: (1 + gate) / 2, lambda z: z / 2),
    "tanh": _Form(lambda z, gate: gate, lambda z: z),
    "relu": _Form(lambda z, gate: jax.nn.relu(z)),
    "leaky_relu": _Form(lambda z, gate: jax.nn.leaky_relu(z, LEAK)),
    "gelu": _Form(lambda z, gate: z * (1 + gate) / 2, _gelu_inner),  # the tanh approximation
    "silu": _Form(lambda z, gate: z * (1 + gate) / 2, lambda z: z / 2),
}


def _value(names: Sequence[str], index: Any, z: Array) -> Array:
    forms = [_FORMS[name] for name in names]
    smooth = [form.inner for form in forms if form.inner]
    gate = z  # of no use to a form that has no `inner`
    if len(smooth) == 1:
        gate = jnp.tanh(smooth[0](z))
    elif smooth:
        gate = jnp.tanh(jax.lax.select_n(index, *((f.inner or smooth[0])(z) for f in forms)))
    return jax.lax.select_n(index, *(form.outer(z, gate) for form in forms))


_SLOPES = {
    "sigmoid": _sigmoid_slope,
    "tanh": lambda z: 1 - jnp.tanh(z) ** 2,
    "relu": lambda z: (z > 0).astype(z.dtype),
    "leaky_relu": lambda z: jnp.where(z >= 0, jnp.ones_like(z), LEAK),
    "gelu": _gelu_slope,
    "silu": _silu_slope,
}


def one_of(names: Sequence[str], index: Any) -> Activation:
    """The activation `names[index]`, so that members which differ in it can share a program."""
    return Activation(
        partial(_value, names, index),
        lambda z: jax.lax.select_n(index, *(_SLOPES[name](z) for name in names)),
    )


ACTIVATIONS = {name: one_of([name], 0) for name in _FORMS}
