"""Each configuration's validation scores, and their ranking."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmlp.config import Config
from jaxmlp.metrics import Metric
from jaxmlp.stats import Interval, beaten, confidence_interval

if TYPE_CHECKING:
    from jaxmlp.training.outcome import Outcome


@dataclass(frozen=True)
class Trial:
    """One configuration's result. It has a mean only if every seed ran to the end."""

    config: Config
    parameters: int
    scores: list[float | None]  # per seed, averaged over folds; None where the seed diverged
    mean: float | None
    interval: Interval | None
    interval_normal: Interval | None
    diverged: bool
    # {epochs: [...], train and validation: {loss and error: {mean, low, high: [...]}}}, over seeds.
    curves: dict[str, Any]
    tied_with_best: bool = False
    stopped: dict[str, float] | None = None  # by a race: its {epochs, mean} at that point


def trial_of(config: Config, parameters: int, outcome: "Outcome", seeds: int) -> Trial:
    scores = seed_scores(outcome, seeds)
    diverged = bool(np.isnan(scores).any())
    return Trial(
        config,
        parameters,
        [None if np.isnan(score) else float(score) for score in scores],
        None if diverged else float(scores.mean()),
        None if diverged else confidence_interval(scores),
        None if diverged else confidence_interval(scores, method="normal"),
        diverged,
        _curves(_until_last_stop(outcome) if config.patience else outcome, seeds),
    )


def seed_scores(outcome: "Outcome", seeds: int) -> np.ndarray:
    """Each seed's mean over the folds; NaN if it diverged on any."""
    assert outcome.scores is not None
    return outcome.scores.reshape(-1, seeds).mean(axis=0)


def ranking(trials: Sequence[Trial], metric: Metric) -> list[int]:
    """Indices from best to worst. Equal means go to the smaller model, then the canonical order."""
    sign = -1 if metric.higher_is_better else 1

    def key(index: int) -> tuple[Any, ...]:
        trial = trials[index]
        mean = float(f"{trial.mean or 0:.12g}")  # equal scores in another order sum differently
        return (
            trial.mean is None,
            trial.diverged,
            sign * mean,
            trial.parameters,
            trial.config.order(),
        )

    return sorted(range(len(trials)), key=key)


def with_ties(trials: Sequence[Trial], metric: Metric) -> list[Trial]:
    """The trials, marked where no other finished one is shown to be better."""
    finished = [trial for trial in trials if trial.mean is not None]
    if not finished:
        return list(trials)
    scores = np.array([trial.scores for trial in finished])
    marks = ~beaten(metric.sign * scores, metric.sign * scores, 0.05 / max(len(scores) - 1, 1))
    tied = {trial.config for trial, mark in zip(finished, marks, strict=True) if mark}
    return [replace(trial, tied_with_best=trial.config in tied) for trial in trials]


def _until_last_stop(outcome: "Outcome") -> "Outcome":
    """Without the epochs that early stopping let no seed reach."""
    reached = 1 + np.isfinite(outcome.readings).any(axis=(0, 2, 3)).nonzero()[0].max(initial=0)
    return replace(outcome, epochs=outcome.epochs[:reached], readings=outcome.readings[:, :reached])


def _curves(outcome: "Outcome", seeds: int) -> dict[str, Any]:
    """Over the seeds that are still running: their mean, lowest and highest."""
    readings = outcome.readings.reshape(-1, seeds, *outcome.readings.shape[1:])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all NaN is fine
        by_seed = np.nanmean(np.where(np.isfinite(readings), readings, np.nan), axis=0, dtype=float)
        bands = {
            "mean": np.nanmean(by_seed, 0),
            "low": np.nanmin(by_seed, 0),
            "high": np.nanmax(by_seed, 0),
        }

    def rounded(values: np.ndarray) -> list[float | None]:
        return [None if np.isnan(value) else float(f"{value:.5g}") for value in values]

    curves = {
        monitor: {
            quantity: {name: rounded(band[:, row, column]) for name, band in bands.items()}
            for column, quantity in enumerate(("loss", "error"))
        }
        for row, monitor in enumerate(outcome.monitors[:2])
    }
    return {"epochs": outcome.epochs.tolist(), **curves}
