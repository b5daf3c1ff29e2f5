"""A pack as the arrays that the loop takes. NumPy makes them, so next to nothing compiles here."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import jax
import numpy as np

from jaxmlp.config import Config, Role, axes_with, without
from jaxmlp.nets.parameters import resized
from jaxmlp.training.batches import monitors_of
from jaxmlp.training.folds import EncodedFolds
from jaxmlp.training.loop import Best, Fixed, State, each_member
from jaxmlp.training.members import WEIGHTS, Member, Replica
from jaxmlp.training.pack import Pack
from jaxmlp.training.program import Held, Learner, Program

_NOT_INITIAL = axes_with(Role.TRACED, Role.OPTIONAL, Role.FEED)


def fixed_arguments(pack: Pack, encoded: EncodedFolds, device: Any) -> Fixed:
    hyper = _hyperparameters(pack)
    if (levels := hyper["input_noise"]) is not None and np.ptp(levels) == 0:
        hyper["input_noise"] = levels[:, :1]  # a replica's configurations then share a noisy batch
    keys = np.array([[replica.noise_key()] for replica in pack.replicas])
    own = jax.device_put((hyper, keys, monitors_of(pack, encoded)), device)
    return Fixed(encoded.placed(device), *own)


def first_state(pack: Pack) -> State:
    """Each member's first weights, or the state of its snapshot."""
    program, layout = pack.program, _state_layout(pack.program)
    state = jax.tree.map(lambda leaf: np.zeros(pack.shape + leaf.shape, leaf.dtype), layout)

    @cache  # configurations of one shape start alike
    def drawn(config: Config, replica: Replica) -> Held:
        variables = program.unpadded(config).initial(replica.generator(WEIGHTS), config)
        return program.held(resized(variables, program.architecture.shapes))

    values: Any
    for row, column in np.ndindex(pack.shape):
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
        opt_state = _compiled_init(program)(variables.params, _hyperparameters(pack))
        state = state._replace(learner=Learner(variables, jax.tree.map(np.array, opt_state)))
    if state.best is None:
        return state
    loss = np.full(pack.shape, np.inf, np.float32)
    return state._replace(
        best=state.best._replace(variables=jax.tree.map(np.array, variables), loss=loss)
    )


def _hyperparameters(pack: Pack) -> dict[str, Any]:
    return jax.tree.map(lambda array: array[None], pack.program.hyperparameters(pack.configs))


@lru_cache(maxsize=64)
def _state_layout(program: Program) -> State:
    """The shapes and types of one member's state."""
    zeros = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), program.architecture.shapes)
    variables = jax.tree.map(lambda a: jax.ShapeDtypeStruct(a.shape, a.dtype), program.held(zeros))
    any_member = replace(program.architecture.config, activation=program.tracing.activations[0])
    hyper = jax.tree.map(lambda array: array[0], program.hyperparameters([any_member]))
    opt_state = jax.eval_shape(program.first_opt_state, variables.params, hyper)
    number, count = (jax.ShapeDtypeStruct((), kind) for kind in (np.float32, np.int32))
    best = Best(variables, number, count, count) if program.stops_early else None
    return State(Learner(variables, opt_state), best)


@lru_cache(maxsize=64)
def _compiled_init(program: Program) -> Callable:
    return jax.jit(each_member(program.first_opt_state))
