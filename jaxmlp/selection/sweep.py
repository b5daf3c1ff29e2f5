"""Training a whole grid or, under a time limit, as much of it as fits."""

import math
import random

from jaxmlp.config import Config
from jaxmlp.selection.exploration import COMPILE_SECONDS, Exploration
from jaxmlp.training.packing import Request


def sweep(exploration: Exploration) -> None:
    spec, request = exploration.spec, Request(piece="configuration")  # which is what is refitted
    if math.isinf(exploration.deadline):
        exploration.train("Searching", spec.configs, spec.replicas, request)
        return
    cheapest = min(spec.configs, key=lambda c: (exploration.seconds(c, 1), c.order()))
    stage = [exploration.shrink_to_fit(cheapest)]
    spec = exploration.spec
    among = spec.members
    # In random order, so that those that fit are a fair sample of the grid.
    waiting = sorted(spec.configs, key=Config.order)
    random.Random(spec.seed).shuffle(waiting)
    while stage:
        exploration.train("Searching", stage, spec.replicas, request, among)
        waiting = [config for config in waiting if config not in stage]
        stage = _affordable(exploration, waiting)


def _affordable(exploration: Exploration, waiting: list[Config]) -> list[Config]:
    """What about half the remaining time buys, leaving enough to refit whichever wins."""
    members, left = len(exploration.spec.replicas), exploration.seconds_left
    refit = max(map(exploration.refit_seconds, exploration.finished()))
    shapes = {config.hidden for config in exploration.finished()}
    stage, spent = [], 0.0
    for config in waiting:
        cost = exploration.seconds(config, members) + COMPILE_SECONDS * (
            config.hidden not in shapes
        )
        longer_refit = max(refit, exploration.refit_seconds(config))
        if spent + cost + longer_refit <= left:
            stage.append(config)
            shapes.add(config.hidden)
            spent, refit = spent + cost, longer_refit
        if spent > (left - refit) / 2:
            break
    return stage
