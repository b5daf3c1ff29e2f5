"""Racing: a short run of every configuration, from which only the leaders go on."""

import math
from dataclasses import replace

import numpy as np

from jaxmlp.config import Config, without
from jaxmlp.nets.architecture import architecture_of
from jaxmlp.selection.exploration import Exploration
from jaxmlp.selection.trials import scores_of
from jaxmlp.stats import beaten
from jaxmlp.training.hardware import usable_memory
from jaxmlp.training.members import Member, Replica
from jaxmlp.training.packing import Request

RUNG = 1 / 3  # of the longest epoch budget
FEWEST_SEEDS = 5  # on the rung, which otherwise has half of them
# Short runs favour high rates, so the leaders go on even where the first of them beats the rest.
LEADING_SHARE, FEWEST_LEADERS = 1 / 12, 3
ALPHA = 0.2
SNAPSHOT_BYTES = 16  # for each weight: it, Adam's two averages, and early stopping's copy


def race(exploration: Exploration) -> None:
    """Configurations that differ only in epochs share their work, so they share one rung too."""
    spec, outcomes = exploration.spec, exploration.outcomes
    longest = {_family(c): c.epochs or 1 for c in sorted(spec.configs, key=Config.order)}
    rungs = {c: replace(c, epochs=math.ceil(RUNG * longest[_family(c)])) for c in spec.configs}
    seeds = max(FEWEST_SEEDS, math.ceil(spec.seeds / 2))
    replicas = [replica for replica in spec.replicas if replica.number < seeds]
    among = dict.fromkeys([*spec.configs, *rungs.values()], spec.replicas)
    weights = sum(architecture_of(c, exploration.folds.dimensions).parameters for c in longest)
    has_room = SNAPSHOT_BYTES * weights * len(replicas) < usable_memory() / 2
    request = Request(keeps_fork=has_room, piece="configuration")
    exploration.train("Racing", rungs.values(), replicas, request, among)

    going_on = _ahead(exploration, set(rungs.values()), replicas) or set(rungs.values())
    for config, rung in rungs.items():
        if rung not in going_on:
            exploration.stopped[config] = [Member(rung, replica) for replica in replicas]
    snapshots = {}
    for (config, replica), outcome in outcomes.items():
        if outcome.snapshot and config in going_on:
            snapshots[Member(_family(config), replica)] = outcome.snapshot
        outcome.snapshot = None
    running = [config for config in spec.configs if config not in exploration.stopped]
    request = Request(piece="configuration", snapshots=snapshots)
    exploration.train("Searching", running, spec.replicas, request, among)


def _family(config: Config) -> Config:
    return without(config, ("epochs",))


def _ahead(exploration: Exploration, rungs: set[Config], replicas: list[Replica]) -> set[Config]:
    """The leaders, and all that none of them beats."""
    spec, seeds = exploration.spec, len({replica.number for replica in replicas})
    held_out = exploration.held_out(list(rungs), replicas)
    by_rung = {
        rung: scores_of(held_out.outcomes(rung, spec.metric), seeds)
        for rung in sorted(rungs, key=Config.order)
    }
    if not (healthy := [rung for rung, scores in by_rung.items() if np.isfinite(scores).all()]):
        return set()
    scores = spec.metric.sign * np.array([by_rung[rung] for rung in healthy])
    places = max(FEWEST_LEADERS, math.ceil(LEADING_SHARE * len(rungs)))
    leaders = np.argsort(-scores.mean(axis=1), kind="stable")[:places]
    behind = beaten(scores, scores[leaders], ALPHA)
    behind[leaders] = False
    return {rung for rung, out in zip(healthy, behind, strict=True) if not out}
