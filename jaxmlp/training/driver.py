"""One pack from first weights to outcome, a chunk of steps at a time."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxmlp.training.arguments import dealer, first_state, monitors_of, settings_of
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.loop import Shared, State, advance_pack
from jaxmlp.training.outcome import conclude
from jaxmlp.training.pack import Pack
from jaxmlp.training.store import Arrays, Store
from jaxmlp.training.timetable import Leg

CHECKPOINT_SECONDS = 60.0


class Supervision(NamedTuple):
    """How a pack that runs in this process stays in touch. On a cluster it does not."""

    store: Store | None = None
    report: Callable[[float], None] = lambda work: None
    should_stop: Callable[[], bool] = lambda: False


class Stopped(Exception):
    """A pack gave up because it was asked to."""


@dataclass
class Position:
    """How far a pack has come, which is all that a checkpoint holds."""

    legs_done: int
    state: State
    fork: State | None  # where the next budget takes over
    result: Arrays

    def to_arrays(self) -> Arrays:
        leaves = jax.tree.leaves((self.state, self.fork))
        states = {f"state/{index}": np.asarray(leaf) for index, leaf in enumerate(leaves)}
        return self.result | states | {"legs_done": np.array(self.legs_done)}

    def restore(self, arrays: Arrays) -> None:
        template, layout = jax.tree.flatten(self.state)
        count = sum(name.startswith("state/") for name in arrays)
        leaves = [arrays.pop(f"state/{index}") for index in range(count)]
        own, forked = leaves[: len(template)], leaves[len(template) :]
        self.state = jax.tree.unflatten(layout, own)
        self.fork = jax.tree.unflatten(layout, forked) if forked else None
        self.legs_done, self.result = int(arrays.pop("legs_done")), arrays


def train_pack(
    pack: Pack, corpus: Corpus, device: Any = None, supervision: Supervision | None = None
) -> Arrays:
    """Train a pack. The result has what `conclude` keeps of each budget, under `EPOCHS/NAME`."""
    store, report, should_stop = supervision or Supervision()
    device = device or jax.local_devices()[0]
    legs = list(pack.timetable.legs(pack.chunk_steps))
    at = Position(0, first_state(pack), None, _blank_readings(pack, corpus))
    if store and (checkpoint := store.load(pack, "checkpoint")):
        at.restore(checkpoint)
        report(pack.step_work * sum(leg.stop - leg.start for leg in legs[: at.legs_done]))

    advance, deal = _bound_loop(pack, corpus, device), dealer(pack, corpus)
    dealt, saved_at = None, time.monotonic()
    while True:
        leg = legs[at.legs_done]
        if leg.forks:
            at.fork = jax.tree.map(np.array, at.state)
        at.legs_done += 1
        if _all_stopped(pack, at.state):
            dealt = None
        else:
            batches = deal(leg) if dealt is None else dealt
            at.state, sums = advance(jax.device_put(at.state, device), leg, batches)
            dealt = None if leg is legs[-1] else deal(legs[at.legs_done])  # the device is busy
            _record(pack, leg, np.asarray(sums), at.result)
        report(pack.step_work * (leg.stop - leg.start))

        if leg.finishes:
            with jax.default_device(device):
                kept = conclude(pack, corpus, at.state, at.result[f"{leg.epochs}/readings"])
            at.result |= {f"{leg.epochs}/{name}": array for name, array in kept.items()}
            if at.fork is None:
                return at.result
            at.state, at.fork = at.fork, None

        stopping = should_stop()
        if store and (stopping or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
            store.save(pack, "checkpoint", at.to_arrays())
            saved_at = time.monotonic()
        if stopping:
            raise Stopped


def _bound_loop(pack: Pack, corpus: Corpus, device: Any) -> Callable[[State, Leg, np.ndarray], Any]:
    """The compiled loop, with the arguments that never change already on the device."""
    settings, one_fold = settings_of(pack), len(corpus.folds) == 1
    one_batch = one_fold and pack.timetable.steps_per_epoch == 1
    one_noise = not pack.program.adds_noise or len(set(settings.input_noise)) == 1
    if one_noise:
        settings = settings._replace(input_noise=settings.input_noise[0])
    compiled = advance_pack(pack.program, device.platform, Shared(one_fold, one_batch, one_noise))
    keys = np.array([replica.noise_key() for replica in pack.replicas])
    settings, monitors, keys = jax.device_put((settings, monitors_of(pack, corpus), keys), device)
    data = corpus.placed(device)

    def advance(state: State, leg: Leg, batches: np.ndarray) -> Any:
        chunk = pack.timetable.chunk(leg, pack.chunk_steps)
        return compiled(state, settings, data, chunk, monitors, batches, keys)

    return advance


def _all_stopped(pack: Pack, state: State) -> bool:
    patience = np.array([config.patience for config in pack.configs])
    return state.best is not None and bool((np.array(state.best.waited) >= patience).all())


def _blank_readings(pack: Pack, corpus: Corpus) -> Arrays:
    members, sets = (
        (len(pack.replicas), len(pack.configs)),
        len(corpus.folds[0].watched(pack.stops_early)),
    )
    return {
        f"{epochs}/readings": np.full(
            (*members, len(pack.timetable.evaluations(epochs)), sets, 2), np.nan, np.float32
        )
        for epochs in pack.timetable.budgets
    }


def _record(pack: Pack, leg: Leg, sums: np.ndarray, result: Arrays) -> None:
    """Enter a leg's readings in the curves of every budget that passes through it."""
    sums = sums[:, :, : len(leg.points)]
    for epochs in pack.timetable.budgets:
        if epochs == leg.epochs or (leg.shared and epochs > leg.epochs):
            curves = result[f"{epochs}/readings"]
            curves[:, :, leg.points.start : leg.points.stop] = sums[..., :2] / sums[..., 2:]
