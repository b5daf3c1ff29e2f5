"""A pack as the arrays that the loop takes. NumPy makes them, so next to nothing compiles here."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import jax
import numpy as np

from jaxmlp.config import Config, Role, axes_with, without
from jaxmlp.nets.inference import BLOCK
from jaxmlp.nets.parameters import Variables, resized
from jaxmlp.training.folds import EncodedFolds
from jaxmlp.training.loop import Best, Fixed, State, each_member
from jaxmlp.training.members import WEIGHTS, Member, Replica, padded
from jaxmlp.training.pack import Pack
from jaxmlp.training.program import Learner, Program
from jaxmlp.training.schedule import Chunk

_NOT_INITIAL = axes_with(Role.TRACED, Role.OPTIONAL, Role.FEED)


def fixed_arguments(pack: Pack, encoded: EncodedFolds, device: Any) -> Fixed:
    hyper = _hyperparameters(pack)
    if (levels := hyper["input_noise"]) is not None and np.ptp(levels) == 0:
        hyper["input_noise"] = levels[:, :1]  # a replica's configurations then share a noisy batch
    keys = np.array([[replica.noise_key()] for replica in pack.replicas])
    own = jax.device_put((hyper, keys, *_monitors(pack, encoded)), device)
    return Fixed(encoded.placed(device), *own)


def first_state(pack: Pack) -> State:
    """Each member's first weights, or the state of its snapshot."""
    program, layout = pack.program, _state_layout(pack.program)
    shape = len(pack.replicas), len(pack.configs)
    state = jax.tree.map(lambda leaf: np.zeros(shape + leaf.shape, leaf.dtype), layout)

    @cache  # configurations of one shape start alike
    def drawn(config: Config, replica: Replica) -> Variables:
        variables = program.unpadded(config).initial(replica.generator(WEIGHTS), config)
        return resized(variables, program.architecture.shapes)

    values: Any
    for row, column in np.ndindex(shape):
        config, replica = pack.configs[column], pack.replicas[row]
        if pack.schedule.resumes:
            places, values = state, pack.snapshots[Member(config, replica)].state
        else:
            places, values = state.learner.variables, drawn(without(config, _NOT_INITIAL), replica)
        for place, value in zip(jax.tree.leaves(places), jax.tree.leaves(values), strict=True):
            place[row, column] = value
    if pack.schedule.resumes:
        return state
    variables = state.learner.variables
    if not isinstance(program.optimizer, str):  # only a user's may start from other than zeros
        opt_state = _compiled_init(program)(variables["params"], _hyperparameters(pack))
        state = state._replace(learner=Learner(variables, jax.tree.map(np.array, opt_state)))
    if state.best is None:
        return state
    loss = np.full(shape, np.inf, np.float32)
    return state._replace(
        best=state.best._replace(variables=jax.tree.map(np.array, variables), loss=loss)
    )


def batch_sampler(pack: Pack, encoded: EncodedFolds) -> Callable[[Chunk], np.ndarray]:
    """A function from a chunk to its batches, as (replicas, 1, steps, batch)."""
    rows = [fold.fitted(pack.program.stops_early) for fold in encoded.folds]
    steps = pack.schedule.steps_per_epoch
    if steps == 1:
        everything = _by_replica(pack, [padded(indices, pack.batch)[None] for indices in rows])
        return lambda chunk: everything

    @lru_cache(maxsize=1)  # a chunk often begins in the epoch where the last one ended
    def epoch(number: int) -> np.ndarray:
        return np.stack([r.batches(number, rows[r.fold], steps, pack.batch) for r in pack.replicas])

    def sample(chunk: Chunk) -> np.ndarray:
        batches = np.zeros((len(pack.replicas), pack.chunk_steps, pack.batch), np.int32)
        for number in range(chunk.start // steps, math.ceil(chunk.stop / steps)):
            first = number * steps
            start, stop = max(chunk.start, first), min(chunk.stop, first + steps)
            taken = epoch(number)[:, start - first : stop - first]
            batches[:, start - chunk.start : stop - chunk.start] = taken
        return batches[:, None]

    return sample


def _hyperparameters(pack: Pack) -> dict[str, Any]:
    return jax.tree.map(lambda array: array[None], pack.program.hyperparameters(pack.configs))


@lru_cache(maxsize=64)
def _state_layout(program: Program) -> State:
    """The shapes and types of one member's state."""
    variables = program.architecture.shapes
    any_member = replace(program.architecture.config, activation=program.tracing.activations[0])
    hyper = jax.tree.map(lambda array: array[0], program.hyperparameters([any_member]))
    opt_state = jax.eval_shape(program.first_opt_state, variables["params"], hyper)
    number, count = (jax.ShapeDtypeStruct((), kind) for kind in (np.float32, np.int32))
    best = Best(variables, number, count, count) if program.stops_early else None
    return State(Learner(variables, opt_state), best)


@lru_cache(maxsize=64)
def _compiled_init(program: Program) -> Callable:
    return jax.jit(each_member(program.first_opt_state))


def _monitors(pack: Pack, encoded: EncodedFolds) -> tuple[np.ndarray, np.ndarray]:
    """Each watched set in whole blocks, as many as its largest fold needs; and each one's set."""
    watched = [list(fold.watched(pack.program.stops_early).values()) for fold in encoded.folds]
    lengths = np.max([[len(rows) for rows in sets] for sets in watched], axis=0)
    block = min(BLOCK // 2, 16 * math.ceil(lengths.min() / 16))
    blocks = -(-lengths // block)
    rows = [
        np.concatenate([padded(rows, n * block) for rows, n in zip(sets, blocks, strict=True)])
        for sets in watched
    ]
    owners = np.eye(len(blocks), dtype=bool).repeat(blocks, axis=0)
    return _by_replica(pack, [indices.reshape(-1, block) for indices in rows]), owners


def _by_replica(pack: Pack, by_fold: list[np.ndarray]) -> np.ndarray:
    """(replicas, 1, ...); or, where there is just one fold, its array once for all of them."""
    replicas = pack.replicas if len(by_fold) > 1 else pack.replicas[:1]
    return np.stack([by_fold[replica.fold] for replica in replicas])[:, None]
