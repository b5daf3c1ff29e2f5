"""The one training loop: a pure function for one member, vmapped over a pack."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from jaxmlp.nets.compiling import compile_for
from jaxmlp.nets.parameters import Params
from jaxmlp.training import noise
from jaxmlp.training.member import Member, Program, Rows, Settings


class Best(NamedTuple):
    """Early stopping's memory: the best weights so far, and the evaluations since."""

    params: Params
    loss: Any
    waited: Any
    watched: Any  # evaluations up to its stop, or up to now


class State(NamedTuple):
    params: Params
    moments: optax.OptState
    best: Best | None


class Monitors(NamedTuple):
    """Sets of rows to evaluate on, cut into blocks. Early stopping watches the last set."""

    rows: Any  # (blocks, rows)
    owners: Any  # (blocks, sets), boolean


class Chunk(NamedTuple):
    """A stretch of steps, in segments. Each but the last ends in an evaluation."""

    first_step: Any
    rate_factors: Any  # (steps,)
    segments: Any  # how many are in use
    bounds: Any  # (most segments + 1,), counted from first_step


def advance(
    member: Member,
    state: State,
    data: Rows,
    chunk: Chunk,
    monitors: Monitors,
    batches: Array,
    key: Array,
) -> tuple[State, Array]:
    """Train one member through a chunk.

    `batches` is (steps, batch), or (batch,) when every step uses the same rows. Returns the new
    state, and for each evaluation each set's sums, as (evaluations, sets, [loss, error, rows]).
    """
    full_batch = member.gather(data, batches) if batches.ndim == 1 else None

    def step(index: Array, carried: tuple[Params, Any]) -> tuple[Params, Any]:
        params, moments = carried
        batch = full_batch or member.gather(data, batches[index])
        gradient = member.gradient(params, batch, noise.derive(key, chunk.first_step + index))
        directions, moments = member.optimizer().update(gradient, moments, params)
        rate = member.settings.learning_rate * chunk.rate_factors[index]
        return jax.tree.map(lambda p, d: p - rate * d, params, directions), moments

    def segment(index: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
        (params, moments, best), sums = carried
        start, stop = chunk.bounds[index], chunk.bounds[index + 1]
        params, moments = lax.fori_loop(start, stop, step, (params, moments))

        def add_block(block: Array, sums: Array) -> Array:
            here = (jnp.arange(len(sums)) == index)[:, None] & monitors.owners[block][None]
            more = member.sums(params, member.gather(data, monitors.rows[block]))
            return jnp.where(here[..., None], sums + more[None, None], sums)

        due = index < chunk.segments - 1
        sums = lax.fori_loop(0, due * len(monitors.rows), add_block, sums)
        if best is not None:
            watching = due & (best.waited < member.settings.patience)
            best = _remember(best, params, sums[index, -1, 0], watching)
        return State(params, moments, best), sums

    sums = jnp.zeros((len(chunk.bounds) - 1, monitors.owners.shape[1], 3), data.x.dtype)
    return lax.fori_loop(0, chunk.segments, segment, (state, sums))


def _remember(best: Best, params: Params, loss: Array, watching: Array) -> Best:
    improved = watching & (loss < best.loss)
    waiting = best._replace(waited=best.waited + watching, watched=best.watched + watching)
    fresh = Best(params, loss, jnp.zeros_like(best.waited), waiting.watched)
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

    def one(state: State, settings: Settings, *rest: Any) -> tuple[State, Array]:
        return advance(Member(program, settings), state, *rest)

    fold, batch, noise_level = (None if common else 0 for common in shared)
    settings = Settings(*[0] * len(Settings._fields))._replace(input_noise=noise_level)
    replica = jax.vmap(one, in_axes=(0, settings, None, None, None, None, None))
    pack = jax.vmap(replica, in_axes=(0, None, None, None, Monitors(fold, None), batch, 0))
    return compile_for(platform, pack, donate_argnums=0)
