"""The one training loop: one member's pure functions, vmapped over a pack."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

from jaxmlp.nets import noise
from jaxmlp.nets.compiling import Compiler
from jaxmlp.training.program import SUMS, EncodedRows, Held, Learner, Program

T = TypeVar("T")


class Best(NamedTuple):
    """Early stopping's memory: the best weights so far, and the evaluations since."""

    variables: Held
    loss: Any
    waited: Any
    watched: Any  # evaluations up to its stop, or up to now


class State(NamedTuple):
    """Each array is (replicas, configurations, ...), unless it has been made `compact`."""

    learner: Learner
    best: Best | None


class Batches(NamedTuple):
    """Each array is (replicas, 1, batches, rows). Padding has no weight."""

    indices: Any
    y: Any
    weights: Any


class Monitors(NamedTuple):
    """The sets of rows to evaluate on. Early stopping watches the last."""

    blocks: Batches  # each row with its share of its set's weight
    owners: Any  # (blocks, sets), boolean. Spare sets come first
    in_use: Any  # how many blocks


class Fixed(NamedTuple):
    """What stays the same throughout a pack's training."""

    x: Any  # (rows, features)
    hyperparameters: dict[str, Any]  # (1, configurations)
    keys: Any  # (replicas, 1)
    monitors: Monitors


class Steps(NamedTuple):
    """A chunk of steps, in stretches. Each stretch but the last ends in an evaluation."""

    first: Any
    rate_factors: Any  # (steps,)
    stretches: Any  # how many are in use
    bounds: Any  # (most stretches + 1,), counted from `first`


def advance(
    program: Program, state: State, fixed: Fixed, steps: Steps, batches: Batches
) -> tuple[State, Array]:
    """Train a pack through a chunk. If there is just one batch, all steps use it.

    Returns the new state, and the sums as (replicas, configurations, evaluations, sets, SUMS).
    Both are `compact`, as the state must be.
    """
    hyper, monitors = fixed.hyperparameters, fixed.monitors
    members = len(fixed.keys), hyper["learning_rate"].shape[1]

    def repeat(start: Any, stop: Any, body: Callable[[Array, T], T], first: T) -> T:
        def compact_body(index: Array, carried: T) -> T:
            return compact(body(index, expanded(carried, members)))

        return expanded(lax.fori_loop(start, stop, compact_body, compact(first)), members)

    def rows_of(batches: Batches, index: Any) -> EncodedRows:
        indices, y, weights = (lax.dynamic_index_in_dim(a, index, 2, False) for a in batches)
        return EncodedRows(each_member(partial(_take, fixed.x))(indices), y, weights)

    full_batch = rows_of(batches, 0) if batches.y.shape[2] == 1 else None

    def step(index: Array, learner: Learner) -> Learner:
        keys = noise.derive(fixed.keys, (steps.first + index).reshape(1, 1))
        update = partial(program.step, factor=steps.rate_factors[index])
        return each_member(update)(learner, hyper, full_batch or rows_of(batches, index), keys)

    def stretch(index: Array, carried: tuple[State, Array]) -> tuple[State, Array]:
        (learner, best), sums = carried
        learner = repeat(steps.bounds[index], steps.bounds[index + 1], step, learner)

        def add_block(block: Array, sums: Array) -> Array:
            rows = rows_of(monitors.blocks, block)
            more = each_member(program.sums)(learner.variables, hyper, rows)
            is_now = jnp.arange(len(steps.bounds) - 1) == index
            here = is_now[:, None] & monitors.owners[block][None]
            return jnp.where(here[None, None, ..., None], sums + more[:, :, None, None], sums)

        due = index < steps.stretches - 1
        sums = repeat(0, due * monitors.in_use, add_block, sums)
        if best is not None:
            watching = due & (best.waited < hyper["patience"])
            loss = sums[:, :, index, -1, SUMS.index("loss")]
            best = each_member(_remember)(best, learner.variables, loss, watching)
        return State(learner, best), sums

    shape = *members, len(steps.bounds) - 1, monitors.owners.shape[1], len(SUMS)
    first = expanded(state, members), jnp.zeros(shape, jnp.float32)
    return compact(repeat(0, steps.stretches, stretch, first))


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


def compact(tree: T) -> T:
    """Without member axes of length 1, with which XLA would copy each array at every step."""

    def reshaped(array: Any) -> Any:
        return array.reshape([*(n for n in array.shape[:2] if n > 1), *array.shape[2:]])

    return jax.tree.map(reshaped, tree)


def expanded(tree: T, members: tuple[int, int]) -> T:
    """A compact tree with both member axes again."""
    kept = sum(length > 1 for length in members)
    return jax.tree.map(lambda array: array.reshape(members + array.shape[kept:]), tree)


def _take(x: Array, indices: Array) -> Array:
    return jnp.take(x, indices, axis=0, mode="clip")


def _remember(best: Best, variables: Held, loss: Array, watching: Array) -> Best:
    improved = watching & (loss < best.loss)
    waiting = best._replace(waited=best.waited + watching, watched=best.watched + watching)
    fresh = Best(variables, loss, jnp.zeros_like(best.waited), waiting.watched)
    return jax.tree.map(lambda new, old: jnp.where(improved, new, old), fresh, waiting)


@lru_cache(maxsize=64)
def compiled_loop(program: Program) -> Compiler:
    def train_chunk(*arguments: Any) -> tuple[State, Array]:
        return advance(program, *arguments)

    return Compiler(train_chunk, program.description, donates=True)
