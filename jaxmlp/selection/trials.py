"""Each configuration's validation scores, and their ranking."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmlp.config import Config
from jaxmlp.metrics import Metric
from jaxmlp.stats import Interval, confidence_interval

if TYPE_CHECKING:
    from jaxmlp.training.members import Outcome

MONITORS = "train", "validation"


@dataclass(frozen=True)
class Trial:
    """One configuration's result. It has a mean only if every seed ran to the end."""

    config: Config
    parameters: int
    scores: list[float | None]  # see `scores_of`; None where the seed diverged
    mean: float | None
    interval: Interval | None
    interval_normal: Interval | None
    diverged: bool
    # {epochs: [...], train and validation: {loss and error: {mean, low, high: [...]}}}, over seeds.
    curves: dict[str, Any]
    tied_with_best: bool = False
    stopped: dict[str, float] | None = None  # when it was given up: {epochs, folds, mean}


def trial_of(config: Config, parameters: int, outcomes: Sequence["Outcome"], count: int) -> Trial:
    scores = scores_of(outcomes, count)
    diverged = bool(np.isnan(scores).any())
    return Trial(
        config,
        parameters,
        [None if np.isnan(score) else float(score) for score in scores],
        None if diverged else float(scores.mean()),
        None if diverged else confidence_interval(scores),
        None if diverged else confidence_interval(scores, method="normal"),
        diverged,
        _curves(outcomes, count, bool(config.patience)),
    )


def as_stopped(trial: Trial, epochs: float, folds: int, count: int) -> Trial:
    """A trial that ended early has no score to compare with the others'."""
    if trial.mean is None:
        return replace(trial, scores=(trial.scores + [None] * count)[:count])
    reached = {"epochs": epochs, "folds": folds, "mean": trial.mean}
    blank: dict[str, Any] = dict.fromkeys(("mean", "interval", "interval_normal"))
    return replace(trial, scores=[None] * count, stopped=reached, **blank)


def scores_of(outcomes: Sequence["Outcome"], count: int) -> np.ndarray:
    """`count` scores of members in order of fold: each seed's mean over folds, or each member's.

    It is NaN after divergence. A fold that cannot be scored, as under ROC-AUC with one class, is
    passed over.
    """
    scores = np.reshape([outcome.score for outcome in outcomes], (-1, count))
    diverged = np.reshape([outcome.diverged for outcome in outcomes], (-1, count)).any(axis=0)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means = np.nanmean(scores, axis=0)
        return np.where(diverged, np.nan, np.where(np.isnan(means), np.nanmean(means), means))


def ranking(trials: Sequence[Trial], metric: Metric) -> list[int]:
    """Indices from best to worst. Equal means go to the smaller model, then the canonical order."""

    def key(index: int) -> tuple[Any, ...]:
        trial = trials[index]
        score = trial.stopped["mean"] if trial.stopped else trial.mean or 0
        return (
            trial.mean is None,
            trial.diverged,
            -metric.sign * float(f"{score:.12g}"),  # equal scores in another order sum differently
            trial.parameters,
            trial.config.order(),
        )

    return sorted(range(len(trials)), key=key)


def _curves(outcomes: Sequence["Outcome"], count: int, stops_early: bool) -> dict[str, Any]:
    """Over the seeds that are still running: their mean, lowest and highest."""
    values = np.array([(outcome.curves.loss, outcome.curves.error) for outcome in outcomes], float)
    values[~np.isfinite(values)] = np.nan
    epochs = outcomes[0].epochs
    if stops_early:  # without the epochs that no seed reached
        epochs = epochs[: 1 + np.isfinite(values).any(axis=(0, 1, 3)).nonzero()[0].max(initial=0)]
    values = values[:, :, : len(epochs)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN is fine
        by_seed = np.nanmean(values.reshape(-1, count, *values.shape[1:]), axis=0)
        reducers: dict[str, Any] = {"mean": np.nanmean, "low": np.nanmin, "high": np.nanmax}
        bands = {name: reduce(by_seed, axis=0) for name, reduce in reducers.items()}

    def rounded(values: np.ndarray) -> list[float | None]:
        return [None if np.isnan(value) else float(f"{value:.5g}") for value in values]

    curves = {
        monitor: {
            quantity: {name: rounded(band[row, :, column]) for name, band in bands.items()}
            for row, quantity in enumerate(("loss", "error"))
        }
        for column, monitor in enumerate(MONITORS)
    }
    return {"epochs": epochs.tolist(), **curves}
