"""A user's own functions for the training loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import jax
import numpy as np
from jax import Array

from jaxmlp.nets.activations import Activation
from jaxmlp.nets.losses import Loss
from jaxmlp.nets.mlp import apply_mlp
from jaxmlp.nets.parameters import Params, fan_in_uniform

Apply = Callable[[Params, Array, Sequence[Activation]], Array]
Gradient = Callable[[Params, Array, Array, Array, Sequence[Activation], Loss], Params]


@dataclass(frozen=True)
class Network:
    """What is trained. The default is the Flax MLP under `jax.grad`; replace any part of it.

    initialise: (NumPy generator, layer sizes) -> a dict of parameters, nested or not.
    apply: (parameters, inputs (features, rows), hidden activations) -> outputs (outputs, rows).
    loss: by default cross-entropy for classification and squared error for regression.
    gradient: by default `jax.grad`; or a function like `backpropagate`.
    """

    initialise: Callable[[np.random.Generator, Sequence[int]], Params] = fan_in_uniform
    apply: Apply = apply_mlp
    loss: Loss | None = None
    gradient: Gradient | None = None

    @property
    def is_built_in(self) -> bool:
        """Whether it replaces the loss at most, and so can have all the built-in layers."""
        return self == Network(loss=self.loss)


def differentiate(
    apply: Apply,
    params: Params,
    x: Array,
    targets: Array,
    row_weights: Array,
    activations: Sequence[Activation],
    loss: Loss,
) -> Params:
    """The gradient of Σ row_weights · loss, by automatic differentiation."""

    def total(params: Params) -> Array:
        return (row_weights * loss.value(apply(params, x, activations), targets)).sum()

    return jax.grad(total)(params)
