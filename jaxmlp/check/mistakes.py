"""Finding the wrong intermediate that wrong rules follow from.

Each of a file's own names is given, in turn, every true quantity of its size: the error of a layer,
a gradient, a slope. If that makes wrong rules right and no right one wrong, its line is to blame.
"""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from jaxmlp.check.answer import Answer, Rule
from jaxmlp.check.circuit import ONE, ZERO, Node, Values, ordered
from jaxmlp.check.language.expressions import Ref
from jaxmlp.check.network import Network
from jaxmlp.check.results import Mistake
from jaxmlp.check.sample import Sample, few_points, relative_errors

FACTORS = (1, -1, 0.5, -0.5)  # courses differ on an error's sign, and on where a square's 2 goes
MATCH = 1e-8
MOST_NAMES = 30

Stated = Mapping[Rule, Mapping[Ref, Node]]


def find_mistakes(
    answer: Answer, stated: Stated, wrong: Sequence[Rule]
) -> tuple[list[Mistake], dict[Rule, list[int]]]:
    """The lines to blame, first one first, and for each rule those given which it is right."""
    network = answer.network
    points = few_points(network, network.one_hot).fork()
    needs = {rule: set(ordered(new.values())) for rule, new in stated.items()}
    own = dict(list(_intermediates(answer).items())[:MOST_NAMES])
    mended: dict[Node, np.ndarray] = {}
    blamed: list[str] = []
    follows: dict[Rule, list[int]] = {}
    while left := [rule for rule in wrong if rule not in follows]:
        options = []
        for position, (name, nodes) in enumerate(own.items()):
            users = [rule for rule in stated if not needs[rule].isdisjoint(nodes)]
            if name in blamed or not set(users) & set(left):
                continue
            truths, is_true = _truths(points, nodes)
            tried = mended | dict(zip(nodes, truths.swapaxes(0, 1), strict=True))
            right = _right_given(points, tried, {rule: stated[rule] for rule in users}, len(truths))
            for truth, holds in zip(truths, right, strict=True):
                gained = [
                    rule for rule, good in zip(users, holds, strict=True) if good and rule in left
                ]
                if gained and all(
                    good or rule in left for rule, good in zip(users, holds, strict=True)
                ):
                    # A name that is some true quantity is blamed last, and then the latest one.
                    rank = (len(gained), not is_true, position if is_true else -position)
                    options.append((rank, name, truth, gained))
        if not options:
            break
        _, name, truth, gained = max(options, key=lambda option: option[0])
        blamed.append(name)
        mended |= dict(zip(own[name], truth, strict=True))
        for rule in gained:
            follows[rule] = [
                _line(answer, n) for n in blamed if _reads(stated[rule], own[n], mended)
            ]
    return [Mistake(_line(answer, name), name) for name in own if name in blamed], follows


def _intermediates(answer: Answer) -> dict[str, list[Node]]:
    """The entries of each of the file's own names, each name after those that it needs."""
    found: dict[str, dict[tuple, Node]] = {}
    for entry, value in answer.unroller.defined.items():
        for rest, node in value.entries.items():
            if not node.constant:
                found.setdefault(entry.name, {})[entry.indices + rest] = node
    return {name: [nodes[at] for at in sorted(nodes)] for name, nodes in found.items()}


def _truths(points: Sample, nodes: list[Node]) -> tuple[np.ndarray, bool]:
    """What `nodes` could have been meant to be, and whether they already are such a quantity."""
    now, found, is_true = points.floats(nodes), [], False
    for quantity in _quantities(points.network):
        if quantity.shape == now.shape:
            if np.allclose(now, quantity, rtol=MATCH, atol=1e-12):
                is_true = True
            else:
                found += [factor * quantity for factor in FACTORS]
    return np.array(found).reshape(-1, *now.shape), is_true


@functools.lru_cache(maxsize=4)
def _quantities(network: Network) -> list[np.ndarray]:
    given = {*network.roles["input"], *network.roles["target"], "alpha"}
    arrays = [value.nodes for name, value in network.values.items() if name not in given]
    arrays += [[unit.operands[1] for unit in units] for units in network.layers]
    found = [[network.slope(network.loss, x) for x in nodes if not x.constant] for nodes in arrays]
    found += [[network.slope(y, y.operands[1]) for y in units] for units in network.layers]
    points = few_points(network, network.one_hot)
    return [points.floats(nodes) for nodes in found if set(nodes) - {ZERO, ONE}]


def _right_given(
    points: Sample, given: Mapping[Node, np.ndarray], stated: Stated, count: int
) -> np.ndarray:
    """For each of `count` sets of values in `given`, whether each rule is then right."""
    values = Values(points.values.operations, {**points.given, **given})
    right = np.ones((count, len(stated)), bool)
    for column, new in zip(right.T, stated.values(), strict=True):
        for weight, node in new.items():
            with np.errstate(all="ignore"):
                found = values[node] + np.zeros((count, points.count))
            true = points.floats([points.network.updated[weight]])
            column &= (relative_errors(found, true, points.step_size) < MATCH).all(axis=1)
            if not column.any():
                break
    return right


def _reads(new: Mapping[Ref, Node], nodes: list[Node], mended: Mapping[Node, np.ndarray]) -> bool:
    """Whether a rule reads `nodes`, other than through another mended name."""
    own = set(nodes)
    return not own.isdisjoint(ordered(new.values(), mended.keys() - own))


def _line(answer: Answer, name: str) -> int:
    return answer.unroller.stated[name][0].line
