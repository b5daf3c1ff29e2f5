"""What is kept of a trained pack: divergence, curves, and either scores or weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import jax
import numpy as np

from jaxmlp.nets.inference import score_blocks
from jaxmlp.nets.parameters import Params
from jaxmlp.training.arguments import settings_of
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.loop import State
from jaxmlp.training.pack import Pack

DIVERGED_GROWTH = 100


@dataclass(frozen=True)
class Outcome:
    """One configuration's members. Every array but `epochs` has the replicas first."""

    epochs: np.ndarray  # when the readings were taken
    readings: np.ndarray  # (replicas, evaluations, monitors, [loss, error]); NaN once stopped
    monitors: tuple[str, ...]
    diverged: np.ndarray
    scores: np.ndarray | None
    params: Params


def conclude(
    pack: Pack, corpus: Corpus, state: State, readings: np.ndarray
) -> dict[str, np.ndarray]:
    """Arrays shaped (replicas, configurations, ...) for a budget that has reached its end."""
    params = jax.tree.map(np.array, state.params if state.best is None else state.best.params)
    last = np.full(readings.shape[:2], readings.shape[2] - 1)
    if state.best is not None:
        # A stopped member runs on with its pack, but nothing after its stop may count.
        last = np.array(state.best.watched) - 1
        after_stop = np.arange(readings.shape[2]) > last[..., None]
        readings = np.where(after_stop[..., None, None], np.nan, readings)

    losses = readings[..., 0, 0]
    final = np.take_along_axis(losses, last[..., None], -1)[..., 0]
    healthy = np.isfinite(final) & (final / DIVERGED_GROWTH <= losses[..., 0])
    for array in params.values():
        healthy &= np.isfinite(array).reshape(*healthy.shape, -1).all(axis=-1)

    kept = {"readings": readings, "diverged": ~healthy}
    if corpus.metric is None:
        return kept | {f"params/{name}": array for name, array in params.items()}
    with np.errstate(all="ignore"):  # diverged members overflow
        scores = np.concatenate(list(_scores(pack, corpus, params))).reshape(healthy.shape)
    healthy &= np.isfinite(scores)
    return kept | {"diverged": ~healthy, "scores": np.where(healthy, scores, np.nan)}


def _scores(pack: Pack, corpus: Corpus, params: Params) -> Iterator[np.ndarray]:
    """The members' validation scores, a fold at a time."""
    program, choices = pack.program, settings_of(pack).activation
    for number, group in groupby(range(len(pack.replicas)), lambda i: pack.replicas[i].fold):
        fold, replicas = corpus.folds[number], list(group)
        members = {k: array[replicas].reshape(-1, *array.shape[2:]) for k, array in params.items()}
        blocks = score_blocks(
            program.apply,
            len(program.sizes) - 2,
            program.activations,
            np.tile(choices, len(replicas)),
            members,
            corpus.rows.x,
            fold.scored,
        )
        yield corpus.score(fold, np.concatenate(list(blocks), axis=1))
