"""The search: explore, choose on held-out rows, and build the model. No test row comes near it."""

import math
import platform
import time
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Encoding
from jaxmlp.errors import DivergedError
from jaxmlp.models.calibration import fit_calibration
from jaxmlp.models.ensemble import Ensemble
from jaxmlp.models.evaluation import independent_units
from jaxmlp.models.fitting import assemble
from jaxmlp.nets.architecture import architecture_of
from jaxmlp.selection.blending import blend_weights
from jaxmlp.selection.exploration import Exploration
from jaxmlp.selection.held_out import HeldOut
from jaxmlp.selection.race import race
from jaxmlp.selection.results import Results
from jaxmlp.selection.screening import screen
from jaxmlp.selection.spec import SearchSpec
from jaxmlp.selection.sweep import sweep
from jaxmlp.selection.trials import Trial, as_stopped, ranking, trial_of
from jaxmlp.stats import tied_with_best
from jaxmlp.training.folds import Folds
from jaxmlp.training.members import Member, Replica
from jaxmlp.training.packing import Request
from jaxmlp.training.trainer import Trainer


class Found(NamedTuple):
    results: Results
    single: Ensemble | None  # the best configuration's networks, which a blend may not hold


def folds_of(spec: SearchSpec) -> Folds:
    stops_early = any(config.patience for config in spec.configs)
    return Folds(
        spec.rows, spec.splits, spec.metric, spec.scale, spec.seed if stops_early else None
    )


def run_search(
    spec: SearchSpec, folds: Folds, trainer: Trainer, deadline: float = math.inf
) -> Found:
    started, exploration = time.perf_counter(), Exploration(spec, folds, trainer, deadline)
    racing = spec.race and math.isinf(deadline)
    (screen if spec.finishers else race if racing else sweep)(exploration)
    spec, search_work = exploration.spec, trainer.work_done
    held_out = exploration.held_out(exploration.finished(), spec.replicas)
    trials = _trials(exploration, held_out)
    best = ranking(trials, spec.metric)[0]

    model = single = None
    if trials[best].mean is not None:
        winner = trials[best].config
        weights = blend_weights(held_out, spec.metric) if spec.blend else {winner: 1.0}
        model, single = _models(exploration, held_out, weights, winner, deadline)
    places = {trial.config: place for place, trial in enumerate(trials)}
    blend = model.blend if model and spec.blend else {}
    classes, positive = spec.rows.classes or (), spec.metric.positive
    results = Results(
        data=_describe_data(spec, model.encoding if model else folds.layout),
        metric=spec.metric.name,
        higher_is_better=spec.metric.higher_is_better,
        configurations=trials,
        best=None if trials[best].mean is None else best,
        blend=[{"configuration": places[c], "weight": round(w, 12)} for c, w in blend.items()],
        positive=None if positive is None else classes[positive],
        calibration=model.calibration.facts() if model and classes else {},
        run={
            "seeds": spec.scores_each,
            "seed": spec.seed,
            "race": spec.race,
            "portfolio": spec.finishers is not None,
            "refit": spec.refits,
            "refits_diverged": model.diverged if model else None,
            "time_limit": spec.time_limit,
            "untried": 0 if spec.finishers else len(spec.configs) - len(trials),
            "members": {name: trainer.tally[name] for name in ("trained", "reused")},
            **trainer.device(folds, spec.members),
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
    return Found(results, single)


def _trials(exploration: Exploration, held_out: HeldOut) -> list[Trial]:
    spec, finished = exploration.spec, set(exploration.finished())
    tied = _tied(held_out, spec)

    def trial(config: Config) -> Trial:
        parameters = architecture_of(config, exploration.folds.dimensions).parameters
        members = exploration.stopped.get(config) or [Member(config, r) for r in spec.replicas]
        run, replicas = members[0].config, [member.replica for member in members]  # or its rung
        kept = held_out if config in finished else exploration.held_out([run], replicas)
        own, folds = kept.outcomes(run, spec.metric), len({replica.fold for replica in replicas})
        whole = trial_of(config, parameters, own, len(own) // (1 if spec.finishers else folds))
        if config in finished:
            return replace(whole, tied_with_best=config in tied)
        return as_stopped(whole, float(own[0].epochs[-1]), folds, spec.scores_each)

    return [trial(c) for c in spec.configs if c in finished or c in exploration.stopped]


def _tied(held_out: HeldOut, spec: SearchSpec) -> set[Config]:
    if not held_out.configs:
        return set()
    predictions = (held_out.for_metric(config, spec.metric) for config in held_out.configs)
    clusters = independent_units(spec.rows, held_out.rows)
    marks = tied_with_best(predictions, held_out.truth, held_out.weights, clusters, spec.metric)
    return {config for config, mark in zip(held_out.configs, marks, strict=True) if mark}


def _models(
    exploration: Exploration,
    held_out: HeldOut,
    weights: dict[Config, float],
    winner: Config,
    deadline: float,
) -> tuple[Ensemble | None, Ensemble | None]:
    """The model with these weights, and the winner's alone; or None where all seeds diverged."""
    spec, folds, outcomes = exploration.spec, exploration.folds, exploration.outcomes
    if spec.refits:
        folds = Folds(spec.rows, scale=spec.scale, stopping_seed=folds.stopping_seed)
        fresh = [Replica(0, spec.seed, number, refit=True) for number in range(spec.scores_each)]
        wanted = dict.fromkeys([winner, *weights], fresh)
        request = Request(keeps_weights=True, piece="member" if spec.finishers else "any")
        # A time limit may cost the blend some networks, but never the winner.
        first = wanted if math.isinf(deadline) else {winner: fresh}
        outcomes = exploration.trainer.train("Refitting", folds, first, request, spec.members)
        if rest := {config: fresh for config in wanted if config not in first}:
            outcomes |= exploration.trainer.train(
                "Refitting", folds, rest, request, spec.members, deadline
            )
            refitted = {member.config for member in outcomes}
            weights = {c: w for c, w in weights.items() if c in refitted} or {winner: 1.0}

    def calibrated(weights: dict[Config, float]) -> Ensemble | None:
        try:
            model = assemble(folds, outcomes, weights)
        except DivergedError:
            return None
        predictions, features = held_out.blended(model.blend), None
        if spec.rows.classes is None:  # an interval's width may depend on them
            features = model.encoding.training_features(spec.rows.take(held_out.rows))
        calibration = fit_calibration(
            predictions, held_out.truth, held_out.weights, spec.metric, features
        )
        return replace(model, calibration=calibration)

    model = calibrated(weights)
    return model, model if list(weights) == [winner] else calibrated({winner: 1.0})


def _describe_data(spec: SearchSpec, encoding: Encoding) -> dict[str, Any]:
    rows, splits = spec.rows, spec.splits
    held = len(splits[0][1]) if len(splits) == 1 else 0
    counts = rows.classes and np.bincount(rows.codes, minlength=len(rows.classes)).tolist()
    return {
        "name": "data",
        "task": rows.task,
        "target": rows.target,
        "rows": {"train": len(rows.present()) - held, "validation": held, "test": 0},
        "folds": len(splits),
        "split_by_time": rows.times is not None,
        "features": list(encoding.columns),
        "dropped": encoding.dropped,
        "classes": rows.classes and list(rows.classes),
        "class_counts": counts,
        "notes": list(rows.notes),
    }
