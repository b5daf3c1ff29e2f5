"""The one training loop: one member's pure functions, vmapped over a pack."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxmlp.nets import noise
from jaxmlp.nets.compiling import Compiler
from jaxmlp.nets.parameters import Variables
from jaxmlp.training.program import EncodedRows, Learner, Program, Sums, gather


class Best(NamedTuple):
    """Early stopping's memory: the best weights so far, and the evaluations since."""

    variables: Variables
    loss: Any
    waited: Any
    watched: Any  # evaluations up to its stop, or up to now


class State(NamedTuple):
    """Each array is (replicas, configurations, ...)."""

    learner: Learner
    best: Best | None


class Fixed(NamedTuple):
    """What stays the same throughout a pack's training."""

    data: EncodedRows
    hyperparameters: dict[str, Any]  # (1, configurations)
    keys: Any  # (replicas, 1)
    monitored: Any  # (replicas, 1, blocks, rows): the sets to evaluate on, cut into blocks
    owners: Any  # (blocks, sets), boolean. Early stopping watches the last set


class Steps(NamedTuple):
    """A chunk of steps, in stretches. Each stretch but the last ends in an evaluation."""

    first: Any
    rate_factors: Any  # (steps,)
    stretches: Any  # how many are in use
    bounds: Any  # (most stretches + 1,), counted from `first`


def advance(
    program: Program, state: State, fixed: Fixed, steps: Steps, batches: Array
) -> tuple[State, Sums]:
    """Train a pack through a chunk.

    `batches` is row indices, as (replicas, 1, steps, batch); with one step, all steps use it.
    Returns the new state, and sums shaped (replicas, configurations, evaluations, sets).
    """
    chex.assert_rank([batches, fixed.monitored], 4)
    members, hyper = jax.tree.leaves(state)[0].shape[:2], fixed.hyperparameters

    def batch_at(indices: Array) -> EncodedRows:
        rows = gather(fixed.data, indices)
        count = jnp.maximum((indices >= 0).sum(dtype=rows.weights.dtype), 1)
        return rows._replace(weights=rows.weights / count)

    full_batch = each_member(batch_at)(batches[:, :, 0]) if batches.shape[2] == 1 else None

    def step(index: Array, learner: Learner) -> Learner:
        rows = full_batch or each_member(batch_at)(batches[:, :, index])
        keys = noise.derive(fixed.keys, (steps.first + index).reshape(1, 1))
        update = partial(program.step, factor=steps.rate_factors[index])
        return each_member(update)(learner, hyper, rows, keys)

    def stretch(index: Array, carried: tuple[State, Sums]) -> tuple[State, Sums]:
        (learner, best), sums = carried
        learner = lax.fori_loop(steps.bounds[index], steps.bounds[index + 1], step, learner)

        def add_block(block: Array, sums: Sums) -> Sums:
            rows = each_member(partial(gather, fixed.data))(fixed.monitored[:, :, block])
            more = each_member(program.sums)(learner.variables, hyper, rows)
            here = (jnp.arange(len(steps.bounds) - 1) == index)[:, None] & fixed.owners[block][None]
            return jax.tree.map(
                lambda old, new: jnp.where(here, old + new[..., None, None], old), sums, more
            )

        due = index < steps.stretches - 1
        sums = lax.fori_loop(0, due * len(fixed.owners), add_block, sums)
        if best is not None:
            watching = due & (best.waited < hyper["patience"])
            loss = sums.loss[:, :, index, -1]
            best = each_member(_remember)(best, learner.variables, loss, watching)
        return State(learner, best), sums

    zeros = jnp.zeros((*members, len(steps.bounds) - 1, fixed.owners.shape[1]), jnp.float32)
    return lax.fori_loop(0, steps.stretches, stretch, (state, Sums(zeros, zeros, zeros)))


def each_member(function: Callable) -> Callable:
    """`function` over two leading axes, (replicas, configurations). A length of 1 means shared.

    What is shared stays unmapped, so the first layers of a replica become one wide product.
    """
    return _over_first_axis(_over_first_axis(function))


def _over_first_axis(function: Callable) -> Callable:
    def mapped(*arguments: Any) -> Any:
        axes = jax.tree.map(lambda array: 0 if len(array) > 1 else None, arguments)
        arguments = jax.tree.map(lambda a: a if len(a) > 1 else lax.squeeze(a, [0]), arguments)
        if jax.tree.leaves(axes):
            return jax.vmap(function, axes)(*arguments)
        return jax.tree.map(lambda array: lax.expand_dims(array, [0]), function(*arguments))

    return mapped


def _remember(best: Best, variables: Variables, loss: Array, watching: Array) -> Best:
    improved = watching & (loss < best.loss)
    waiting = best._replace(waited=best.waited + watching, watched=best.watched + watching)
    fresh = Best(variables, loss, jnp.zeros_like(best.waited), waiting.watched)
    return jax.tree.map(lambda new, old: jnp.where(improved, new, old), fresh, waiting)


@lru_cache(maxsize=64)
def compiled_loop(program: Program) -> Compiler:
    def train_chunk(*arguments: Any) -> tuple[State, Sums]:
        return advance(program, *arguments)

    return Compiler(train_chunk, program.description, donates=True)
