"""The layers between the built-in network's matrices. Values are (units, rows).

A layer may be padded beyond its width, so that it can share a program with wider ones. `live` is
then a column that is 1 for its own units and 0 for the rest.
"""

import jax
import jax.numpy as jnp
from flax import linen
from jax import Array

from jaxmlp.nets import noise
from jaxmlp.nets.parameters import declare, zeros

EPSILON = 1e-5


class Dropout(linen.Module):
    @linen.compact
    def __call__(self, x: Array, rate: Array, key: Array) -> Array:
        return noise.dropout_mask(key, x.shape, rate) * x


class LayerNorm(linen.Module):
    """Each row's units at mean 0 and variance 1, then times a learned 1 + gain, plus a shift."""

    @linen.compact
    def __call__(self, x: Array, live: Array | None) -> Array:
        gain, shift = (declare(self, name, (len(x),), zeros) for name in ("gain", "shift"))
        counted = None if live is None else live > 0
        centred = x - x.mean(axis=0, keepdims=True, where=counted)
        variance = jnp.square(centred).mean(axis=0, keepdims=True, where=counted)
        return centred * jax.lax.rsqrt(variance + EPSILON) * (1 + gain[:, None]) + shift[:, None]


def skip(before: Array, after: Array) -> Array:
    """A residual connection. Between layers of different widths it joins their first units."""
    common = min(len(before), len(after))
    return after + jnp.pad(before[:common], ((0, len(after) - common), (0, 0)))
