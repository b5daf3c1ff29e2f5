"""A pack as the arrays that the loop takes. NumPy makes them all, so nothing here compiles."""

import math
from collections.abc import Callable
from functools import lru_cache

import jax
import numpy as np

from jaxmlp.nets.inference import BLOCK
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.loop import Best, Monitors, State
from jaxmlp.training.member import Member, Settings
from jaxmlp.training.pack import Pack
from jaxmlp.training.replicas import WEIGHTS, padded
from jaxmlp.training.timetable import Leg


def settings_of(pack: Pack) -> Settings:
    def column(name: str) -> np.ndarray:
        values = [getattr(config, name) for config in pack.configs]
        if name == "activation":
            return np.array([pack.program.activations.index(value) for value in values], np.int32)
        with np.errstate(over="ignore"):  # a rate beyond float32 just diverges
            return np.array([value or 0 for value in values], np.float32)

    return Settings(*map(column, Settings._fields))


def first_state(pack: Pack) -> State:
    """Each replica's first weights, repeated for every configuration."""
    shape = len(pack.replicas), len(pack.configs)
    drawn = [
        pack.network.initialise(r.generator(WEIGHTS), pack.program.sizes) for r in pack.replicas
    ]

    def stacked() -> dict[str, np.ndarray]:
        return jax.tree.map(
            lambda *arrays: np.stack(arrays, dtype=np.float32)[:, None].repeat(shape[1], axis=1),
            *drawn,
        )

    params = stacked()
    optimizer = Member(pack.program, Settings(*[0.0] * len(Settings._fields))).optimizer()
    layout = jax.eval_shape(optimizer.init, {name: array[0, 0] for name, array in params.items()})
    moments = jax.tree.map(lambda leaf: np.zeros(shape + leaf.shape, leaf.dtype), layout)
    if not pack.stops_early:
        return State(params, moments, None)
    best = Best(stacked(), np.full(shape, np.inf, np.float32), *np.zeros((2, *shape), np.int32))
    return State(params, moments, best)


def monitors_of(pack: Pack, corpus: Corpus) -> Monitors:
    """Each watched set in whole blocks, as many as the fold with most rows in it needs."""
    watched = [list(fold.watched(pack.stops_early).values()) for fold in corpus.folds]
    lengths = np.max([[len(rows) for rows in sets] for sets in watched], axis=0)
    block = min(BLOCK // 2, 16 * math.ceil(lengths.min() / 16))
    blocks = -(-lengths // block)
    rows = [
        np.concatenate([padded(rows, n * block) for rows, n in zip(sets, blocks, strict=True)])
        for sets in watched
    ]
    owners = np.eye(len(blocks), dtype=bool).repeat(blocks, axis=0)
    return Monitors(_by_replica(pack, [indices.reshape(-1, block) for indices in rows]), owners)


def dealer(pack: Pack, corpus: Corpus) -> Callable[[Leg], np.ndarray]:
    """A function from a leg to its batches, as (replicas, steps, batch) or, in full batch, less."""
    rows = [fold.fitted(pack.stops_early) for fold in corpus.folds]
    steps = pack.timetable.steps_per_epoch
    if steps == 1:
        everything = _by_replica(pack, [padded(indices, pack.batch) for indices in rows])
        return lambda leg: everything

    @lru_cache(maxsize=1)  # a leg often begins in the epoch where the last one ended
    def epoch(number: int) -> np.ndarray:
        return np.stack([r.batches(number, rows[r.fold], steps, pack.batch) for r in pack.replicas])

    def deal(leg: Leg) -> np.ndarray:
        batches = np.zeros((len(pack.replicas), pack.chunk_steps, pack.batch), np.int32)
        for number in range(leg.start // steps, math.ceil(leg.stop / steps)):
            first = number * steps
            start, stop = max(leg.start, first), min(leg.stop, first + steps)
            batches[:, start - leg.start : stop - leg.start] = epoch(number)[
                :, start - first : stop - first
            ]
        return batches

    return deal


def _by_replica(pack: Pack, by_fold: list[np.ndarray]) -> np.ndarray:
    """One array for each replica; or, where there is just one fold, its array for all of them."""
    return by_fold[0] if len(by_fold) == 1 else np.stack([by_fold[r.fold] for r in pack.replicas])
