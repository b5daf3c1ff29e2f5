"""Adam, SGD and Muon, as Optax transformations of one member's hyperparameters."""

from collections.abc import Sequence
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
    decay, descend = optax.add_decayed_weights(hyper.weight_decay), optax.scale(-rate)
    if kind == "sgd":  # its decay is an L2 penalty, and the others' is decoupled
        direction = optax.trace(hyper.momentum)
        matrices = optax.chain(decay, direction, descend)
    else:
        beta1 = hyper.momentum if kind == "adam" else ADAM_MOMENTUM
        direction = optax.scale_by_adam(beta1, hyper.beta2)
        matrices = optax.chain(direction, decay, descend)
    # Biases and their like do not decay. As one vector they need fewer kernels, so compile sooner.
    groups = {"matrix": matrices, "vector": optax.chain(optax.flatten(direction), descend)}
    if kind == "muon":
        groups["muon"] = optax.chain(
            optax.trace(hyper.momentum, nesterov=True),
            _orthogonalised(hyper.muon_gains),
            decay,
            optax.scale(-hyper.muon_rate * factor),
        )

    def group(leaf: Any, gain: float) -> str:
        return "muon" if gain and kind == "muon" else "matrix" if leaf.ndim > 1 else "vector"

    labels = jax.tree.map(group, architecture.shapes["params"], muon_gains(architecture))
    return optax.partition({name: groups[name] for name in jax.tree.leaves(labels)}, labels)


def muon_gains(architecture: Architecture) -> Params:
    """What each matrix's update is multiplied by, which padding must not change; 0 for Adam's."""
    return jax.tree.map(
        lambda leaf, shape: max(1, shape[0] / shape[1]) ** 0.5 if shape else 0.0,
        architecture.shapes["params"],
        architecture.hidden_matrices(),
    )


def orthogonalise(matrices: Sequence[Array]) -> list[Array]:
    """Each matrix with its singular values pushed towards 1, by two Newton-Schulz rounds.

    Optax takes five, each on a whole matrix. These start from a tighter norm, which lets two train
    as well. They run on the Gram matrices, all of one size at once, which compiles far sooner.
    """
    wide = [matrix if len(matrix) <= matrix.shape[1] else matrix.T for matrix in matrices]
    results = list(wide)
    for size in sorted({len(matrix) for matrix in wide}):
        places = [place for place, matrix in enumerate(wide) if len(matrix) == size]
        grams = jnp.stack([wide[place] @ wide[place].T for place in places])
        for place, factor in zip(places, jax.vmap(_inverse_root)(grams), strict=True):
            results[place] = factor @ wide[place]
    return [r if r.shape == m.shape else r.T for r, m in zip(results, matrices, strict=True)]


def _inverse_root(gram: Array) -> Array:
    """Roughly gram^(−1/2), which is what the rounds multiply the matrix by."""
    a, b, c = NEWTON_SCHULZ

    def round_on(gram: Array) -> Array:
        return a * jnp.eye(len(gram), dtype=gram.dtype) + b * gram + c * (gram @ gram)

    shrink = jax.lax.rsqrt(jnp.square(gram).sum() + 1e-36)  # its largest eigenvalue is now under 1
    first = round_on(shrink * gram)
    second = round_on(first @ (shrink * gram) @ first)
    return jnp.sqrt(shrink) * (second @ first)


def _orthogonalised(gains: Params) -> optax.GradientTransformation:
    def update(updates: Params, params: Params | None) -> Params:
        matrices, layout = jax.tree.flatten(updates)
        results = jax.tree.unflatten(layout, orthogonalise(matrices))
        return jax.tree.map(
            lambda gain, u: u if isinstance(u, optax.MaskedNode) else gain * u, gains, results
        )

    return optax.stateless(update)
