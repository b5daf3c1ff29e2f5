"""What the built-in network can do to its inputs: embed the numbers, and learn their scales."""

from functools import partial

import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array

from jaxmlp.config import Config
from jaxmlp.nets.parameters import Shape, declare

SCALE_SPEED = 4  # under Adam, the scales learn at this many times the rate


class PeriodicEmbedding(linen.Module):
    """Each number x gives `size` waves of f·x + φ, with learned frequencies and phases."""

    size: int

    @linen.compact
    def __call__(self, numbers: Array) -> Array:
        # Flat, because matrices decay and these should not.
        frequency, phase = (
            declare(self, name, (self.size * len(numbers),), draw).reshape(self.size, -1, 1)
            for name, draw in (("frequency", _frequencies), ("phase", _phases))
        )
        return wave(frequency * numbers[None] + phase).reshape(-1, numbers.shape[1])


class InputScale(linen.Module):
    """A learned factor for each input, folded into the first layer's weights."""

    flags: range  # the inputs that are 0 or 1, and so start with more weight

    @linen.compact
    def __call__(self, weight: Array) -> Array:
        scale = declare(self, "scale", weight.shape[1:], partial(_scales, self.flags))
        return weight * (SCALE_SPEED * scale)[None]


def wave(turns: Array) -> Array:
    """Two parabolas close to sin(2π·turns), which XLA would compute one element at a time."""
    part = turns - jnp.round(turns)
    return 8 * part * (1 - 2 * jnp.abs(part))


def _frequencies(rng: np.random.Generator, shape: Shape, config: Config) -> np.ndarray:
    return config.embedding_scale * rng.standard_normal(shape, np.float32)


def _scales(flags: range, rng: np.random.Generator, shape: Shape, config: Config) -> np.ndarray:
    scales = np.ones(shape, np.float32)
    scales[flags] = 2
    return scales / SCALE_SPEED


def _phases(rng: np.random.Generator, shape: Shape, config: Config) -> np.ndarray:
    return rng.random(shape, np.float32)
