"""The MLP, and the only module that knows Flax."""

from collections.abc import Sequence
from typing import cast

from flax import linen
from jax import Array

from jaxmlp.nets.activations import Activation
from jaxmlp.nets.parameters import Params, to_layers


class MLP(linen.Module):
    """Dense layers of the given widths, with an activation after each but the last."""

    widths: tuple[int, ...]

    @linen.compact
    def __call__(self, x: Array, activations: Sequence[Activation]) -> Array:
        for layer, width in enumerate(self.widths):
            # Zeros only declare the shapes: NumPy draws the real values, which compiles nothing.
            weight = self.param(f"weight_{layer}", linen.initializers.zeros, (width, len(x)))
            bias = self.param(f"bias_{layer}", linen.initializers.zeros, (width,))
            x = weight @ x + bias[:, None]
            if layer < len(activations):
                x = activations[layer].value(x)
        return x


def apply_mlp(params: Params, x: Array, activations: Sequence[Activation]) -> Array:
    """Scores (outputs, rows) of inputs (features, rows), given one activation per hidden layer."""
    widths = tuple(len(bias) for _, bias in to_layers(params))
    return cast(Array, MLP(widths).apply({"params": params}, x, activations))
