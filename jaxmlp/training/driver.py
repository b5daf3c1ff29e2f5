"""One pack from first weights to outcomes, a chunk of steps at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmlp.training.arguments import first_state, fixed_arguments
from jaxmlp.training.batches import batch_sampler
from jaxmlp.training.conclusion import conclude
from jaxmlp.training.folds import EncodedFolds
from jaxmlp.training.loop import State, compact, compiled_loop, expanded
from jaxmlp.training.members import Curves, Member, Outcomes
from jaxmlp.training.pack import Pack
from jaxmlp.training.schedule import Chunk
from jaxmlp.training.store import Checkpoint, Shelf

CHECKPOINT_SECONDS = 60.0


class Supervision(NamedTuple):
    """How a pack that runs in this process stays in touch. On a cluster it does not."""

    shelf: Shelf | None = None
    report: Callable[[float], None] = lambda work: None
    should_stop: Callable[[], bool] = lambda: False


class Stopped(Exception):
    """A pack gave up because it was asked to."""


@dataclass
class Position:
    """How far a pack has come, which is all that a checkpoint holds."""

    state: State  # compact, as is the fork
    curves: dict[int, Curves]  # by budget, each (replicas, configurations, evaluations, sets)
    chunks_done: int = 0
    fork: State | None = None  # where the next budget takes over
    outcomes: Outcomes = field(default_factory=dict)

    def checkpoint(self, pack: Pack) -> Checkpoint:
        state, fork = (list(map(np.asarray, jax.tree.leaves(s))) for s in (self.state, self.fork))
        outcomes = [self.outcomes.get(member) for member in pack.members()]
        return Checkpoint(self.chunks_done, state, fork, self.curves, outcomes)

    def restore(self, pack: Pack, saved: Checkpoint) -> None:
        layout = jax.tree.structure(self.state)
        self.state = jax.tree.unflatten(layout, saved.state)
        self.fork = jax.tree.unflatten(layout, saved.fork) if saved.fork else None
        self.chunks_done, self.curves = saved.chunks_done, saved.curves
        pairs = zip(pack.members(), saved.outcomes, strict=True)
        self.outcomes = {member: outcome for member, outcome in pairs if outcome}


def train_pack(
    pack: Pack, encoded: EncodedFolds, device: Any = None, supervision: Supervision | None = None
) -> Outcomes:
    shelf, report, should_stop = supervision or Supervision()
    device = device or jax.local_devices()[0]
    chunks, step_work = list(pack.schedule.chunks(pack.chunk_steps)), pack.step_work
    at = Position(compact(first_state(pack)), _first_curves(pack, encoded))
    if shelf and (saved := shelf.load_checkpoint(pack)):
        at.restore(pack, saved)
        report(step_work * sum(chunk.stop - chunk.start for chunk in chunks[: at.chunks_done]))

    fixed, sample = fixed_arguments(pack, encoded, device), batch_sampler(pack, encoded)
    advance, upcoming, saved_at = None, None, time.monotonic()
    while True:
        chunk = chunks[at.chunks_done]
        if chunk.forks:
            at.fork = jax.tree.map(np.array, at.state)
        at.chunks_done += 1
        if _all_stopped(pack, at.state):
            upcoming = None
        else:
            batches = sample(chunk) if upcoming is None else upcoming
            steps = pack.schedule.steps_of(chunk, pack.chunk_steps)
            arguments = jax.device_put(at.state, device), fixed, steps, batches
            advance = advance or compiled_loop(pack.program).program_for(device, *arguments)
            at.state, sums = advance(*arguments)
            upcoming = None if chunk is chunks[-1] else sample(chunks[at.chunks_done])  # meanwhile
            _record(chunk, expanded(np.asarray(sums), pack.shape), at.curves)
        report(step_work * (chunk.stop - chunk.start))

        if chunk.finishes:
            state, fork = expanded((_weights_on_host(at.state), at.fork), pack.shape)
            curves = at.curves[chunk.epochs]
            at.outcomes |= conclude(pack, encoded, chunk.epochs, state, fork, curves, device)
            if chunk is chunks[-1]:
                return at.outcomes
            assert at.fork is not None
            at.state, at.fork = at.fork, None

        stopping = should_stop()
        if shelf and (stopping or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
            shelf.save_checkpoint(pack, at.checkpoint(pack))
            saved_at = time.monotonic()
        if stopping:
            raise Stopped


def _weights_on_host(state: State) -> State:
    """A copy without the optimiser's state, which is twice as large and of no more use."""
    return jax.tree.map(np.array, state._replace(learner=state.learner._replace(opt_state=())))


def _all_stopped(pack: Pack, state: State) -> bool:
    if state.best is None:
        return False
    waited = np.array(state.best.waited).reshape(pack.shape)
    return bool((waited >= [config.patience for config in pack.configs]).all())


def _first_curves(pack: Pack, encoded: EncodedFolds) -> dict[int, Curves]:
    """Blank, but for what the members' snapshots have behind them."""
    schedule, sets = pack.schedule, len(encoded.folds[0].watched(pack.program.stops_early))
    by_budget = {}
    for epochs in schedule.budgets:
        evaluations = schedule.evaluations(epochs)
        shape = *pack.shape, len(evaluations), sets
        curves = by_budget[epochs] = Curves(*np.full((2, *shape), np.nan, np.float32))
        taken = np.searchsorted(evaluations, schedule.fork(schedule.resumes))
        for row, column in np.ndindex(pack.shape) if taken else ():
            earlier = pack.snapshots[Member(pack.configs[column], pack.replicas[row])].curves
            curves.loss[row, column, :taken] = earlier.loss[:taken]
            curves.error[row, column, :taken] = earlier.error[:taken]
    return by_budget


def _record(chunk: Chunk, sums: np.ndarray, by_budget: dict[int, Curves]) -> None:
    """Enter a chunk's evaluations in the curves of every budget that passes through it."""
    loss, error = np.moveaxis(sums[:, :, : len(chunk.points)], -1, 0)
    points = slice(chunk.points.start, chunk.points.stop)
    for epochs, curves in by_budget.items():
        if epochs == chunk.epochs or (chunk.shared and epochs > chunk.epochs):
            own = ..., slice(-curves.loss.shape[-1], None)  # without the spare sets
            curves.loss[:, :, points], curves.error[:, :, points] = loss[own], error[own]
