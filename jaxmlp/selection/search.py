"""The search: train a grid, choose on validation rows, refit. No test row comes near it."""

import platform
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from jaxmlp.config import Config, whole_number
from jaxmlp.data import Dataset, Encoding, Task, as_dataset, folds, require_trainable
from jaxmlp.errors import DivergedError, InputError
from jaxmlp.metrics import Metric, find_metric
from jaxmlp.models.fitting import fit_with, require_suitable
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import count_parameters
from jaxmlp.selection.grids import Grid, resolve
from jaxmlp.selection.race import race as run_race
from jaxmlp.selection.result import SearchResult
from jaxmlp.selection.trials import Trial, ranking, trial_of, with_ties
from jaxmlp.training.corpus import corpus_to_rank
from jaxmlp.training.trainer import Trainer, open_trainer


def search(
    data: Any,
    grid: Grid = None,
    *,
    validation: Any = None,
    task: Task | None = None,
    metric: str | None = None,
    seeds: int = 10,
    seed: int = 0,
    race: bool = False,
    network: Network | None = None,
    scale: bool = True,
    scheduler: Any = None,
    progress: bool = True,
) -> SearchResult:
    """Train every configuration from several seeds, choose the best, and refit it on all rows.

    Args:
        data: The training rows: a Dataset or an (x, y) pair.
        grid: Configs, a dict of axes, a TOML file or "thorough". By default one suited to the data.
        validation: Rows to choose on. By default they are split off, or five folds are used.
        metric: What to choose by; by default accuracy or RMSE.
        race: Whether to stop configurations that fall clearly behind.

    The other arguments are as in `fit`. Test afterwards, with `result.ensemble.evaluate(test)`.
    """
    question = pose(as_dataset(data, task=task), validation, grid, metric, seeds, seed, race, scale)
    with open_trainer(network, seed, scheduler, progress) as trainer:
        return answer(question, trainer)


@dataclass(frozen=True)
class Question:
    """A search's arguments, checked and with nothing left to defaults."""

    rows: Dataset  # training and validation together
    splits: list[tuple[np.ndarray, np.ndarray]]
    configs: list[Config]
    metric: Metric
    seeds: int
    race: bool
    scale: bool


def pose(
    train: Dataset,
    validation: Any,
    grid: Grid,
    metric: str | None,
    seeds: int,
    seed: int,
    race: bool,
    scale: bool = True,
) -> Question:
    seeds, seed = whole_number("seeds", seeds), whole_number("seed", seed, least=0)
    if race and seeds < 2:
        raise InputError("A race compares seeds in pairs, so it needs at least 2 seeds.")
    if validation is None:
        rows, splits = train, folds(train, seed)
    else:
        require_trainable(train, 2)
        rows = train.concat(as_dataset(validation, like=train))
        present = rows.present()
        splits = [(present[present < len(train)], present[present >= len(train)])]
    configs = resolve(grid, rows, max(len(fitted) for fitted, _ in splits))
    require_suitable(configs, rows)
    return Question(rows, splits, configs, find_metric(metric, rows.task), seeds, race, scale)


def answer(question: Question, trainer: Trainer) -> SearchResult:
    started = time.perf_counter()
    trials, encoding = _try_all(question, trainer)
    search_work, best = trainer.work_done, ranking(trials, question.metric)[0]
    model = None
    if trials[best].mean is not None:
        fresh = range(question.seeds, 2 * question.seeds)
        with suppress(DivergedError):  # the result then says that it has no model
            model = fit_with(
                trainer, "Refitting", question.rows, trials[best].config, fresh, question.scale
            )
            encoding = model.encoding
    return SearchResult(
        data=_describe_data(question, encoding),
        metric=question.metric.name,
        configurations=trials,
        best=None if trials[best].mean is None else best,
        run={
            "seeds": question.seeds,
            "seed": trainer.seed,
            "race": question.race,
            "refits_diverged": model.diverged if model else None,
            **trainer.executor.device,
            "workers": trainer.executor.capacity.workers,
            "packs_run": dict(trainer.executor.packs_run),
            "pack_plan": trainer.plans,
            "search_operations": search_work,
            "seconds": time.perf_counter() - started,
            "versions": {"python": platform.python_version()}
            | {name: version(name) for name in ("jaxmlp", "jax", "flax", "optax", "numpy")},
        },
        model=model,
    )


def _try_all(question: Question, trainer: Trainer) -> tuple[list[Trial], Encoding]:
    configs, seeds = question.configs, question.seeds
    stops_early = any(config.patience for config in configs)
    corpus = corpus_to_rank(
        question.rows, question.splits, question.metric, question.scale, stops_early, trainer.seed
    )
    stopped = run_race(trainer, corpus, configs, seeds) if question.race else {}
    running = [config for config in configs if config not in stopped]
    outcomes = stopped | trainer.train("Searching", corpus, running, range(seeds))

    def trial(config: Config) -> Trial:
        parameters = count_parameters(corpus.sizes(config.hidden))
        full = trial_of(config, parameters, outcomes[config], seeds)
        if config not in stopped or full.mean is None:
            return full
        reached = {"epochs": float(outcomes[config].epochs[-1]), "mean": full.mean}
        return replace(
            full,
            scores=[None] * seeds,
            mean=None,
            interval=None,
            interval_normal=None,
            stopped=reached,
        )

    trials = with_ties([trial(config) for config in configs], question.metric)
    return trials, corpus.folds[0].encoding


def _describe_data(question: Question, encoding: Encoding) -> dict[str, Any]:
    rows, splits = question.rows, question.splits
    held = len(splits[0][1]) if len(splits) == 1 else 0
    return {
        "name": "data",
        "task": rows.task,
        "target": rows.target,
        "rows": {"train": len(rows.present()) - held, "validation": held, "test": 0},
        "folds": len(splits),
        "split_by_time": rows.times is not None,
        "features": list(encoding.columns),
        "dropped": encoding.dropped,
        "classes": None if rows.classes is None else list(rows.classes),
        "class_counts": None
        if rows.classes is None
        else np.bincount(rows.codes, minlength=len(rows.classes)).tolist(),
        "notes": [],
    }
