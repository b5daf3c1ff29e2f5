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
from jaxmlp.nets.products import transposed
from jaxmlp.training.buffers import Buffers, Layout

NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
ADAM_MOMENTUM = 0.9  # beside Muon, which takes the axis


def layout_for(kind: str | Custom, architecture: Architecture) -> Layout:
    """Muon needs its matrices' shapes, and a user's optimiser gets the whole tree."""
    keeps_shape = jax.tree.map(
        lambda gain: isinstance(kind, Custom) or (kind == "muon" and gain > 0),
        muon_gains(architecture),
    )
    return Layout.of(architecture.shapes["params"], keeps_shape)


def optimizer_for(
    kind: str | Custom, layout: Layout, hyper: Hyperparameters, factor: Any
) -> optax.GradientTransformation:
    """The optimiser of `Buffers`, at a step where the schedule multiplies the rates by `factor`."""
    rate, flat, shaped = hyper.learning_rate * factor, optax.identity(), optax.identity()
    if isinstance(kind, Custom):
        return _side_by_side(flat, kind.code if hasattr(kind.code, "update") else kind.code(rate))
    # Biases and their like do not decay.
    decays = layout.marks(jax.tree.map(lambda leaf: leaf.ndim > 1, layout.shapes)).flat
    decay = _add_decayed_weights([hyper.weight_decay * marks for marks in decays])
    if kind == "sgd":  # its decay is an L2 penalty, and the others' is decoupled
        flat = optax.chain(decay, optax.trace(hyper.momentum), optax.scale(-rate))
    else:
        beta1 = hyper.momentum if kind == "adam" else ADAM_MOMENTUM
        flat = optax.chain(optax.scale_by_adam(beta1, hyper.beta2), decay, optax.scale(-rate))
    if kind == "muon":
        shaped = optax.chain(
            optax.trace(hyper.momentum, nesterov=True),
            _orthogonalised(hyper.muon_gains),
            optax.add_decayed_weights(hyper.weight_decay),
            optax.scale(-hyper.muon_rate * factor),
        )
    return _side_by_side(flat, shaped)


def _side_by_side(*parts: optax.GradientTransformation) -> optax.GradientTransformation:
    """One for each field of `Buffers`. `optax.partition` would show each the other's fields."""

    def init(params: Any) -> Any:
        return tuple(part.init(own) for part, own in zip(parts, params, strict=True))

    def update(gradient: Any, states: Any, params: Any = None) -> tuple[Buffers, Any]:
        each = zip(parts, gradient, states, params, strict=True)
        updates, states = zip(*(part.update(*own) for part, *own in each), strict=True)
        return Buffers(*updates), states

    return optax.GradientTransformation(init, update)


def _add_decayed_weights(decays: list[Array]) -> optax.GradientTransformation:
    """As Optax's, with a decay for each value."""
    return optax.stateless(
        lambda updates, params: jax.tree.map(lambda u, p, d: u + d * p, updates, params, decays)
    )


def shrunk(params: Buffers, marks: Buffers, amount: Array) -> Buffers:
    """An L1 penalty's step on the marked values, which sets useless ones to exactly 0."""

    def shrink(values: Array, marked: Any) -> Array:
        if not marked.any():
            return values
        return jnp.sign(values) * jnp.maximum(jnp.abs(values) - amount * marked, 0)

    return jax.tree.map(shrink, params, marks)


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
    wide = [matrix if len(matrix) <= matrix.shape[1] else transposed(matrix) for matrix in matrices]
    results = list(matrices)
    for size in sorted({len(matrix) for matrix in wide}):
        places = [place for place, matrix in enumerate(wide) if len(matrix) == size]
        grams = jnp.stack([wide[place] @ wide[place].T for place in places])
        for place, factor in zip(places, jax.vmap(_inverse_root)(grams), strict=True):
            matrix = matrices[place]
            results[place] = factor @ matrix if len(matrix) == size else matrix @ factor
    return results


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
        return jax.tree.map(lambda gain, u: None if u is None else gain * u, gains, results)

    return optax.stateless(update)
