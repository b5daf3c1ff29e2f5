"""A pack's state, at the end of a budget, becomes its members' outcomes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

import jax
import msgspec
import numpy as np

from jaxmlp.metrics import Metric
from jaxmlp.nets.inference import output_blocks
from jaxmlp.nets.outputs import interpret, softmax
from jaxmlp.nets.parameters import Variables, resized
from jaxmlp.training.folds import EncodedFolds, Fold, Folds
from jaxmlp.training.loop import State
from jaxmlp.training.members import Curves, Member, Outcome, Outcomes, Snapshot
from jaxmlp.training.pack import Pack

DIVERGED_GROWTH = 100
LOWEST_LOGIT = -6e4  # in half precision


def conclude(
    pack: Pack,
    encoded: EncodedFolds,
    epochs: int,
    state: State,
    fork: State | None,
    curves: Curves,
    device: Any,
) -> Outcomes:
    """Divergence, curves, held-out predictions and any weights, for a budget of `epochs`."""
    schedule, best = pack.schedule, state.best
    variables = pack.program.variables(state.learner.variables if best is None else best.variables)
    reached = np.full(curves.loss.shape[:2], curves.loss.shape[2]) if best is None else best.watched
    marks = schedule.evaluations(epochs) / schedule.steps_per_epoch
    train_loss = curves.loss[..., 0]
    final = np.take_along_axis(train_loss, reached[..., None] - 1, -1)[..., 0]
    healthy = np.isfinite(final) & (final / DIVERGED_GROWTH <= train_loss[..., 0])
    for array in jax.tree.leaves(variables):
        healthy &= np.isfinite(array).reshape(*healthy.shape, -1).all(axis=-1)

    configs = [replace(config, epochs=epochs) for config in pack.configs]
    outputs = _held_out_outputs(pack, encoded, variables, device)
    outcomes = {}
    for at in np.ndindex(healthy.shape):
        replica, config = pack.replicas[at[0]], configs[at[1]]
        own = Curves(curves.loss[at].copy(), curves.error[at].copy())
        # A stopped member runs on with its pack, but nothing after its stop may count.
        own.loss[reached[at] :] = own.error[reached[at] :] = np.nan
        outcome = outcomes[Member(config, replica)] = Outcome(not healthy[at], marks, own)
        if encoded.metric:
            _hold_out(outcome, next(outputs), pack, encoded, encoded.folds[replica.fold])
        if pack.keeps_weights:
            shapes = jax.tree.leaves(pack.program.unpadded(config).shapes)
            outcome.weights = resized([leaf[at] for leaf in jax.tree.leaves(variables)], shapes)
        if fork is not None and epochs == schedule.budgets[-1]:
            outcome.snapshot = Snapshot(epochs, [leaf[at] for leaf in jax.tree.leaves(fork)], own)
    return outcomes


def predictions_of(held_out: np.ndarray) -> np.ndarray:
    """Outcomes' `held_out` as probabilities, or as the numbers that they are."""
    return softmax(held_out.astype(np.float32)) if held_out.dtype == np.float16 else held_out


def rescored(outcome: Outcome, folds: Folds, fold: int) -> Outcome | None:
    """Another run's outcome under this one's metric, or None if it kept too few rows for that."""
    metric, rows = folds.metric, folds.held_out[fold]
    if metric is None or outcome.held_out is None:
        return outcome
    if metric.is_built_in and outcome.scored_by == _label(metric):
        return outcome
    if len(outcome.held_out) < len(rows):
        return None
    weights = None if folds.data.weights is None else folds.data.weights[rows]
    score = metric.score(predictions_of(outcome.held_out), folds.data.codes[rows], weights)
    return msgspec.structs.replace(outcome, score=float(score), scored_by=_label(metric))


def _label(metric: Metric) -> str:
    return f"{metric.name} {metric.positive}"


def _hold_out(
    outcome: Outcome, outputs: np.ndarray, pack: Pack, encoded: EncodedFolds, fold: Fold
) -> None:
    assert encoded.metric is not None
    with np.errstate(all="ignore"):  # diverged members overflow
        if pack.program.classifies:  # measured from the largest, which so stays exact
            outputs = np.ascontiguousarray(outputs.T)  # NumPy is slow along a short last axis
            logits = np.maximum(outputs - outputs.max(axis=0), LOWEST_LOGIT)
            held_out = logits.astype(np.float16).T
        else:
            held_out = interpret(outputs, fold.encoding, pack.program.log_link)
    outcome.diverged |= not (np.isfinite(outputs).all() and np.isfinite(held_out.max()))
    if not outcome.diverged:
        weights = encoded.rows.weights[fold.held_out]
        outcome.score = float(encoded.metric.score(predictions_of(held_out), fold.truth, weights))
        outcome.scored_by = _label(encoded.metric)
        outcome.held_out = held_out[: pack.kept_rows].copy(order="K")


def _held_out_outputs(
    pack: Pack, encoded: EncodedFolds, variables: Variables, device: Any
) -> Iterator[np.ndarray]:
    """Each member's outputs (rows, outputs) on its fold's held-out rows, replica by replica."""
    for number, group in groupby(range(len(pack.replicas)), lambda i: pack.replicas[i].fold):
        rows = list(group)
        members = jax.tree.map(lambda a, rows=rows: a[rows].reshape(-1, *a.shape[2:]), variables)
        blocks = output_blocks(
            pack.program.architecture,
            pack.program.tracing,
            pack.configs * len(rows),
            members,
            encoded.rows.x,
            encoded.folds[number].held_out,
            device,
        )
        yield from np.concatenate([block.swapaxes(1, 2) for block in blocks], 2).swapaxes(1, 2)
