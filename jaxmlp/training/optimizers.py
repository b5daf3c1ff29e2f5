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

NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
ADAM_MOMENTUM = 0.9  # beside Muon, which takes the axis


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
    beta1 = hyper.momentum if kind == "adam" else ADAM_MOMENTUM
    adam = optax.chain(optax.scale_by_adam(beta1, hyper.beta2), decay, optax.scale(-rate))
    if kind == "adam":
        return adam
    muon = optax.chain(
        optax.trace(hyper.momentum, nesterov=True),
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
    """The matrix with its singular values pushed towards 1, by two Newton-Schulz rounds.

    Optax takes five, each on the whole matrix. These start from a tighter norm, which lets two
    train as well, and they run on the smaller Gram matrix.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = NEWTON_SCHULZ

    def round_on(gram: Array) -> Array:
        return a * jnp.eye(len(gram), dtype=gram.dtype) + b * gram + c * (gram @ gram)

    matrix = matrix * jax.lax.rsqrt(jnp.square(matrix).sum() + 1e-30)
    gram = matrix @ matrix.T
    shrink = jax.lax.rsqrt(jnp.square(gram).sum() + 1e-30)  # its largest eigenvalue is now under 1
    first = round_on(shrink * gram)
    second = round_on(first @ (shrink * gram) @ first)
    return (jnp.sqrt(shrink) * (second @ first)) @ matrix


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
