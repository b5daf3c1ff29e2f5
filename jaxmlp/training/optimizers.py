"""Adam, SGD and Muon, as Optax transformations of one member's hyperparameters."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxmlp.config import Custom
from jaxmlp.nets.architecture import Architecture
from jaxmlp.nets.hyperparameters import Hyperparameters
from jaxmlp.nets.parameters import Params

MUON_MOMENTUM = 0.95
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
ROUNDS = 3


def optimizer_for(
    kind: str | Custom, architecture: Architecture, hyper: Hyperparameters, factor: Any
) -> optax.GradientTransformation:
    """The optimiser at a step where the schedule multiplies the rates by `factor`."""
    rate = hyper.learning_rate * factor
    if isinstance(kind, Custom):
        return kind.code if hasattr(kind.code, "update") else kind.code(rate)
    decay = optax.add_decayed_weights(hyper.weight_decay, mask=_matrices)
    if kind == "sgd":  # its decay is an L2 penalty, and Adam's is decoupled
        return optax.chain(decay, optax.trace(hyper.momentum), optax.scale(-rate))
    adam = optax.chain(optax.scale_by_adam(hyper.momentum, hyper.beta2), decay, optax.scale(-rate))
    if kind == "adam":
        return adam
    muon = optax.chain(
        optax.trace(MUON_MOMENTUM, nesterov=True),
        _orthogonalised(hyper.muon_gains),
        decay,
        optax.scale(-hyper.muon_rate * factor),
    )
    labels = jax.tree.map(lambda gain: "muon" if gain else "adam", muon_gains(architecture))
    return optax.partition({"muon": muon, "adam": adam}, labels)


def muon_gains(architecture: Architecture) -> Params:
    """What each matrix's update is multiplied by, which padding must not change; 0 for Adam's."""
    return jax.tree.map(
        lambda leaf, shape: max(1, shape[0] / shape[1]) ** 0.5 if shape else 0.0,
        architecture.shapes["params"],
        architecture.hidden_matrices(),
    )


def orthogonalise(matrix: Array) -> Array:
    """The matrix with its singular values pushed towards 1, by Newton-Schulz rounds.

    Optax's takes five rounds on the whole matrix. These start from a tighter norm, so three do,
    and a wide matrix's run on its small Gram matrix.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ
    matrix = matrix * jax.lax.rsqrt(jnp.square(matrix).sum() + 1e-30)
    gram, identity = matrix @ matrix.T, jnp.eye(len(matrix), dtype=matrix.dtype)
    bound = jax.lax.rsqrt(jnp.square(gram).sum() + 1e-30)
    gram, wide = gram * bound, matrix.shape[1] > 1.5 * len(matrix)
    step = a * identity + b * gram + c * (gram @ gram)
    result = step * bound**0.5 if wide else (step * bound**0.5) @ matrix
    for _ in range(ROUNDS - 1):
        gram = step @ gram @ step if wide else result @ result.T
        step = a * identity + b * gram + c * (gram @ gram)
        result = step @ result
    return result @ matrix if wide else result


def _orthogonalised(gains: Params) -> optax.GradientTransformation:
    def update(updates: Params, params: Params | None) -> Params:
        return jax.tree.map(
            lambda gain, u: u if isinstance(u, optax.MaskedNode) else gain * orthogonalise(u),
            gains,
            updates,
        )

    return optax.stateless(update)


def _matrices(params: Params) -> Params:
    return jax.tree.map(lambda leaf: leaf.ndim > 1, params)
