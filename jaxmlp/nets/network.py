"""The functions that the training loop is given."""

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

    initialise: (NumPy generator, layer sizes) -> a flat dict of parameters.
    apply: (parameters, inputs (features, rows), hidden activations) -> scores (outputs, rows).
    loss: by default cross-entropy for classification and squared error for regression.
    gradient: by default `jax.grad`; or a function like `backpropagate`.
    """

    initialise: Callable[[np.random.Generator, Sequence[int]], Params] = fan_in_uniform
    apply: Apply = apply_mlp
    loss: Loss | None = None
    gradient: Gradient | None = None


def differentiate(
    apply: Apply,
    params: Params,
    x: Array,
    targets: Array,
    shares: Array,
    activations: Sequence[Activation],
    loss: Loss,
) -> Params:
    """The gradient of Σ shares · loss, by automatic differentiation."""
    return jax.grad(lambda p: (shares * loss.value(apply(p, x, activations), targets)).sum())(
        params
    )
