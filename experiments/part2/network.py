"""The forward pass and the losses, in basic `jax.numpy` operations. Rows are the last axis."""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array


def initialise(rng: np.random.Generator, sizes: Sequence[int]) -> dict[str, np.ndarray]:
    """Weights and biases alike come from N(0, 1), as in the course's template."""
    inputs, hidden, outputs = sizes
    shapes = {
        "w1": (hidden, inputs),
        "b1": (hidden, 1),
        "w2": (outputs, hidden),
        "b2": (outputs, 1),
    }
    return {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def sigmoid(z: Array) -> Array:
    """1 / (1 + exp(−z)), in a form whose gradient cannot overflow."""
    return (1 + jnp.tanh(z / 2)) / 2


def forward(params: dict[str, Array], x: Array, _activations: object = None) -> Array:
    """The output layer's sums. Classification's softmax is applied by its loss."""
    hidden = sigmoid(params["w1"] @ x + params["b1"])
    return params["w2"] @ hidden + params["b2"]


def cross_entropy(scores: Array, one_hot: Array) -> Array:
    """−Σ l log softmax(scores), for each row."""
    shifted = scores - scores.max(axis=0, keepdims=True)
    log_softmax = shifted - jnp.log(jnp.exp(shifted).sum(axis=0, keepdims=True))
    return -(one_hot * log_softmax).sum(axis=0)


def squared_error(predicted: Array, targets: Array) -> Array:
    """(y − y′)², for each row."""
    return ((targets - predicted) ** 2).sum(axis=0)
