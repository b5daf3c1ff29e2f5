"""A portfolio's search: try each configuration on one fold, and finish those a blend would use."""

import math
from collections.abc import Iterable, Sequence

from jaxmlp.config import Config, Role, axes_with
from jaxmlp.selection.blending import blend_weights
from jaxmlp.selection.exploration import COMPILE_SECONDS, Exploration
from jaxmlp.training.members import Member, Replica
from jaxmlp.training.packing import Request

SCREENING_SHARE = 0.3  # of the time that is left, in each round under a time limit
REFITTED = 4  # configurations that a time limit leaves room to refit


def screen(exploration: Exploration) -> None:
    if math.isinf(exploration.deadline):
        spec = exploration.spec
        _train(exploration, "Screening", spec.configs, _probe(exploration))
        _train(exploration, "Finishing", _promising(exploration)[: spec.finishers], spec.replicas)
    else:
        _screen_in_rounds(exploration)
    finished, probe = exploration.finished(), _probe(exploration)
    for config in exploration.spec.configs:
        if config not in finished and exploration.has(config, probe):
            exploration.stopped[config] = [Member(config, replica) for replica in probe]


def _screen_in_rounds(exploration: Exploration) -> None:
    first = exploration.shrink_to_fit(exploration.spec.configs[0])
    spec, probe = exploration.spec, _probe(exploration)
    _train(exploration, "Searching", [first], spec.replicas)
    if spec.refits:
        exploration.deadline -= min(
            REFITTED * exploration.refit_seconds(first), exploration.seconds_left / 2
        )
    while True:
        before, left = len(exploration.outcomes), exploration.seconds_left
        untried = [config for config in spec.configs if not exploration.has(config, probe)]
        screened = _within(exploration, untried, len(probe), SCREENING_SHARE * left)
        _train(exploration, "Screening", screened, probe)
        finished, rest = exploration.finished(), len(spec.replicas) - len(probe)
        promising = [config for config in _promising(exploration) if config not in finished]
        left = exploration.seconds_left
        chosen = _within(exploration, promising, rest, left / 2) or _within(
            exploration, promising, rest, left
        )
        _train(exploration, "Finishing", chosen[: max(len(screened) // 2, 1)], spec.replicas)
        if len(exploration.outcomes) == before:
            return


def _probe(exploration: Exploration) -> list[Replica]:
    """What screening trains on: in time order, the last fold has most rows to learn from."""
    return exploration.spec.replicas[-exploration.spec.seeds :][:1]


def _train(
    exploration: Exploration, title: str, configs: Iterable[Config], replicas: Sequence[Replica]
) -> None:
    spec = exploration.spec
    request = Request(keeps_weights=not spec.refits, piece="member")
    exploration.train(title, configs, replicas, request, spec.members)


def _promising(exploration: Exploration) -> list[Config]:
    """The screened configurations: those in a blend of them first, then the rest by their loss."""
    probe, metric = _probe(exploration), exploration.spec.metric
    screened = [config for config in exploration.spec.configs if exploration.has(config, probe)]
    held_out = exploration.held_out(screened, probe)

    def loss(config: Config) -> float:
        predictions = held_out.predictions(config)[0]
        return float(metric.smooth.score(predictions, held_out.truth, held_out.weights))

    return list(
        dict.fromkeys([*blend_weights(held_out, metric), *sorted(held_out.configs, key=loss)])
    )


def _within(
    exploration: Exploration, configs: Sequence[Config], members: int, seconds: float
) -> list[Config]:
    """The first of `configs`, as many as can train that many members each in the time."""
    compiled, chosen = {_shape(member.config) for member in exploration.outcomes}, []
    for config in configs:
        needed = exploration.seconds(config, members)
        if needed > seconds:
            break
        needed += COMPILE_SECONDS * (_shape(config) not in compiled)
        if needed <= seconds:  # one that fails only for its compiling waits for a longer limit
            compiled.add(_shape(config))
            chosen.append(config)
            seconds -= needed
    return chosen


def _shape(config: Config) -> tuple[object, ...]:
    """What configurations that share a compiled program have in common."""
    return tuple(getattr(config, name) for name in axes_with(Role.STATIC))
