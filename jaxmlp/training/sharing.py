"""Which configurations share a program. Narrower layers are padded where that saves compiling."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from jaxmlp.config import Config, Role, axes_with, without
from jaxmlp.config.axes import BUILT_IN
from jaxmlp.nets.architecture import Dimensions
from jaxmlp.training.members import Replica
from jaxmlp.training.pack import ELEMENT_WORK
from jaxmlp.training.program import Program

Wanted = Mapping[Config, Sequence[Replica]]
Widths = tuple[int, ...]

MOST_LISTED = 6  # shapes of one depth; more are taken for a sample, and share at most
MOST_PADDED = 3
_NOT_STATIC = axes_with(*(role for role in Role if role != Role.STATIC))


def compile_work(platform: str) -> float:
    """The operations that take as long as compiling a program."""
    return 1.5e11 if platform == "cpu" else 2e13


def programs_for(
    wanted: Wanted, dimensions: Dimensions, rows: int, platform: str
) -> dict[Config, Program]:
    """The program for each configuration, when it trains on about `rows` rows."""
    families = defaultdict(list)
    for config in sorted(wanted, key=Config.order):
        built_in = BUILT_IN.holds(config)
        # A user's code may depend on the shapes, so it is never padded.
        shape = (
            len(config.hidden) if built_in and isinstance(config.optimizer, str) else config.hidden
        )
        static = without(config, (*_NOT_STATIC, "hidden"))
        families[static, shape, config.patience is None].append(config)

    programs: dict[Config, Program] = {}
    for family in families.values():
        longest = {without(config, ("epochs",)): config for config in family}
        epochs: dict[Widths, int] = defaultdict(int)
        for config in longest.values():
            epochs[config.hidden] += (config.epochs or 1) * len(wanted[config])
        batch = family[0].batch_size if isinstance(family[0].batch_size, int) else rows
        threshold = compile_work(platform) / rows
        for shapes in _merged(epochs, dimensions, min(batch, rows), threshold):
            configs = [config for config in family if config.hidden in shapes]
            programs |= dict.fromkeys(
                configs, Program.covering(configs, _widest(shapes), dimensions)
            )
    return programs


def _merged(
    epochs: dict[Widths, int], dimensions: Dimensions, batch: int, threshold: float
) -> list[list[Widths]]:
    """Sets of shapes. Neighbours in size join, cheapest first, while that costs under `threshold`.

    `epochs` is how many each shape trains for, over all its members. Costs are for one row.
    """

    def row_work(hidden: Widths) -> float:
        sizes = dimensions.inputs, *hidden, dimensions.outputs
        weights = sum(math.prod(pair) for pair in pairwise(sizes))
        return (6 + ELEMENT_WORK / batch) * weights + ELEMENT_WORK * sum(hidden)

    def work(shapes: list[Widths]) -> float:
        return row_work(_widest(shapes)) * sum(epochs[shape] for shape in shapes)

    def waste(first: list[Widths], second: list[Widths]) -> float:
        return work(first + second) - work(first) - work(second)

    sets = [[shape] for shape in sorted(epochs, key=row_work)]
    most = len(sets) if len(sets) <= MOST_LISTED else MOST_PADDED
    wastes = [waste(*pair) for pair in pairwise(sets)]
    while wastes and (min(wastes) < threshold or len(sets) > most):
        at = wastes.index(min(wastes))
        sets[at : at + 2] = [sets[at] + sets[at + 1]]
        before = max(at - 1, 0)
        wastes[before : at + 2] = [waste(*pair) for pair in pairwise(sets[before : at + 2])]
    return sets


def _widest(shapes: list[Widths]) -> Widths:
    return tuple(map(max, zip(*shapes, strict=True)))
