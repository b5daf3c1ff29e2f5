"""The one training loop: a pure function for one member, vmapped over a pack."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxmlp.nets.activations import one_of
from jaxmlp.nets.compiling import compile_for
from jaxmlp.nets.losses import Loss
from jaxmlp.nets.network import Apply, Gradient, differentiate
from jaxmlp.nets.parameters import Params
from jaxmlp.training import noise


@dataclass(frozen=True)
class Program:
    """What is fixed when the loop is compiled."""

    apply: Apply
    gradient: Gradient | None
    loss: Loss
    classifies: bool
    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    optimizer: str
    drops_out: bool
    adds_noise: bool


class Settings(NamedTuple):
    """What differs between a pack's configurations. `activation` indexes Program.activations."""

    activation: Any
    learning_rate: Any
    momentum: Any
    weight_decay: Any
    dropout: Any
    input_noise: Any
    label_smoothing: Any
    patience: Any


class Best(NamedTuple):
    """Early stopping's memory: the best weights so far, and the evaluations since."""

    params: Params
    loss: Any
    waited: Any


class State(NamedTuple):
    params: Params
    moments: optax.OptState
    best: Best | None


class Rows(NamedTuple):
    """The encoded data, which batches and monitors index. An index of −1 is padding."""

    x: Any
    y: Any
    weights: Any


class Monitors(NamedTuple):
    """Sets of rows to evaluate on, cut into blocks. Early stopping watches the last set."""

    rows: Any  # (blocks, rows)
    owns: Any  # (sets, blocks), boolean


class Chunk(NamedTuple):
    """A stretch of steps, in segments that may each end in an evaluation."""

    first_step: Any
    rate_factors: Any  # (steps,)
    segments: Any  # how many of the following are in use
    bounds: Any  # (segments + 1,), counted from first_step
    evaluates: Any  # (segments,)


def optimizer_for(program: Program, settings: Settings) -> optax.GradientTransformation:
    """AdamW, or SGD with momentum and an L2 penalty. Biases are not decayed."""
    decay = optax.add_decayed_weights(
        settings.weight_decay, mask=lambda params: {k: v.ndim > 1 for k, v in params.items()}
    )
    if program.optimizer == "adam":
        return optax.chain(optax.scale_by_adam(b1=settings.momentum), decay)
    return optax.chain(decay, optax.trace(settings.momentum))


def advance(
    program: Program,
    state: State,
    settings: Settings,
    data: Rows,
    chunk: Chunk,
    monitors: Monitors,
    batches: Array,
    key: Array,
) -> tuple[State, Array]:
    """Train one member through a chunk.

    `batches` is (steps, batch), or (batch,) when every step uses the same rows. Returns the new
    state and the readings (segments, sets, [loss, error]), NaN where none was taken.
    """
    optimizer = optimizer_for(program, settings)
    plain = [one_of(program.activations, settings.activation)] * (len(program.sizes) - 2)

    def gather(rows: Array) -> tuple[Array, Array, Array]:
        x, y, weights = (jnp.take(column, rows, axis=0, mode="clip") for column in data)
        targets = (
            jax.nn.one_hot(y, program.sizes[-1], dtype=x.dtype, axis=0)
            if program.classifies
            else y[None]
        )
        return x, targets, jnp.where(rows >= 0, weights, 0)

    full_batch = gather(batches) if batches.ndim == 1 else None

    def step(index: Array, carried: tuple[Params, Any]) -> tuple[Params, Any]:
        params, moments = carried
        rows = batches if full_batch else batches[index]
        x, targets, weights = full_batch or gather(rows)
        shares = weights / jnp.maximum((rows >= 0).sum(dtype=weights.dtype), 1)
        step_key, activations = noise.derive(key, chunk.first_step + index), plain
        if program.classifies:
            targets += settings.label_smoothing * (1 / len(targets) - targets)
        if program.adds_noise:
            x += settings.input_noise * noise.bell_noise(noise.derive(step_key, 0), x.shape)
        if program.drops_out:
            masks = (
                noise.dropout_mask(noise.derive(step_key, k), (width, len(x)), settings.dropout)
                for k, width in enumerate(program.sizes[1:-1], start=1)
            )
            activations = [unit.scaled(mask) for unit, mask in zip(plain, masks, strict=True)]

        problem = params, x.T, targets, shares, activations, program.loss
        gradient = (
            program.gradient(*problem)
            if program.gradient
            else differentiate(program.apply, *problem)
        )
        directions, moments = optimizer.update(gradient, moments, params)
        rate = settings.learning_rate * chunk.rate_factors[index]
        return jax.tree.map(lambda p, d: p - rate * d, params, directions), moments

    def evaluate(params: Params) -> Array:
        def block_sums(rows: Array) -> Array:
            x, targets, weights = gather(rows)
            scores = program.apply(params, x.T, plain)
            losses = program.loss.value(scores, targets)
            if program.classifies:
                own = jnp.where(targets > 0, scores, -jnp.inf).max(axis=0)
                rival = jnp.where(targets > 0, -jnp.inf, scores).max(axis=0)
                errors = 1 - (own > rival).astype(losses.dtype)
            else:
                errors = jnp.abs(scores - targets)[0]
            return (jnp.stack([losses, errors, jnp.ones_like(losses)]) * weights[None]).sum(axis=1)

        blocks = lax.map(block_sums, monitors.rows)
        sums = jnp.where(monitors.owns[:, :, None], blocks[None], 0).sum(axis=1)
        return sums[:, :2] / sums[:, 2:]

    unread = jnp.full((len(monitors.owns), 2), jnp.nan, data.x.dtype)

    def segment(index: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
        (params, moments, best), readings = carried
        start, stop, due = chunk.bounds[index], chunk.bounds[index + 1], chunk.evaluates[index]
        params, moments = lax.fori_loop(start, stop, step, (params, moments))
        reading = lax.cond(due, evaluate, lambda _: unread, params)
        if best is not None:
            best = _remember(best, params, reading[-1, 0], due & (best.waited < settings.patience))
        return State(params, moments, best), lax.dynamic_update_index_in_dim(
            readings, reading, index, 0
        )

    readings = jnp.broadcast_to(unread, (len(chunk.evaluates), *unread.shape))
    return lax.fori_loop(0, chunk.segments, segment, (state, readings))


def _remember(best: Best, params: Params, loss: Array, watching: Array) -> Best:
    improved = watching & (loss < best.loss)
    waiting = best._replace(waited=best.waited + watching.astype(jnp.int32))
    fresh = Best(params, loss, jnp.zeros_like(best.waited))
    return jax.tree.map(lambda new, old: jnp.where(improved, new, old), fresh, waiting)


class Shared(NamedTuple):
    """What a pack's members have in common, and so is given once and not for each of them."""

    fold: bool  # so all replicas have the same monitors
    batch: bool  # all replicas train on the same rows in every step
    input_noise: bool  # so a replica's configurations see the same noisy batch


@lru_cache(maxsize=64)
def advance_pack(program: Program, platform: str, shared: Shared) -> Callable:
    """`advance` for states shaped (replicas, configurations, ...), compiled.

    Shared inputs are left unmapped, so that the members' first layers become one wide product.
    """

    def member(*arguments: Any) -> tuple[State, Array]:
        return advance(program, *arguments)

    fold, batch, noise_level = (None if common else 0 for common in shared)
    settings = Settings(*[0] * len(Settings._fields))._replace(input_noise=noise_level)
    replica = jax.vmap(member, in_axes=(0, settings, None, None, None, None, None))
    pack = jax.vmap(replica, in_axes=(0, None, None, None, Monitors(fold, None), batch, 0))
    return compile_for(platform, pack, donate_argnums=0)
