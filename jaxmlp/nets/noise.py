"""Random numbers from a hash of each element's position.

`jax.random` would take longer to compile than the rest of the training program, and longer to run
than a narrow layer. This is a few integer operations that fuse into their consumer.
"""

import math

import jax.numpy as jnp
import numpy as np
from jax import Array

GOLDEN = np.uint32(0x9E3779B9)
BYTE_SUM_MEAN = 4 * 127.5
BYTE_SUM_DEVIATION = math.sqrt(4 * (256**2 - 1) / 12)


def derive(key: Array, number: Array | int) -> Array:
    """An unrelated key for each number."""
    return _scramble(key ^ (jnp.asarray(number, jnp.uint32) + 1) * GOLDEN)


def dropout_mask(key: Array, shape: tuple[int, ...], rate: Array) -> Array:
    """0 with probability `rate`, and otherwise 1 / (1 − rate), which keeps the mean."""
    threshold = (rate * 2**24).astype(jnp.uint32)
    return jnp.where(_bits(key, shape) >> 8 >= threshold, 1 / (1 - rate), 0)


def bell_noise(key: Array, shape: tuple[int, ...]) -> Array:
    """Mean 0 and variance 1, close to normal within ±3.45: the sum of a hash's four bytes."""
    bits = _bits(key, shape)
    pairs = (bits & 0x00FF00FF) + (bits >> 8 & 0x00FF00FF)
    total = ((pairs & 0xFFFF) + (pairs >> 16)).astype(jnp.int32)
    return (total.astype(jnp.float32) - BYTE_SUM_MEAN) * (1 / BYTE_SUM_DEVIATION)


def _bits(key: Array, shape: tuple[int, ...]) -> Array:
    return derive(key, jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape))


def _scramble(bits: Array) -> Array:
    """A bijection in which every input bit reaches every output bit (MurmurHash3's constants)."""
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return bits ^ bits >> 16
