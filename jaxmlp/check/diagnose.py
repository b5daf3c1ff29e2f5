"""Naming the slip behind a wrong rule, from its values alone.

Backpropagation is run with combinations of the known slips. The fewest slips that give the rule's
numbers, up to a constant factor, explain it, in whatever form it was written.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from jaxmlp.check.circuit import Node, slopes
from jaxmlp.check.language.expressions import Ref
from jaxmlp.check.network import ALPHA, Network
from jaxmlp.check.results import Slip
from jaxmlp.check.sample import Sample, few_points
from jaxmlp.check.slips import Edge, Variant, variants

MATCH = 1e-7  # relative to the rule's error
COMBINATIONS = 1_500
CATALOGUE_SIZE = 8_000_000  # numbers; a large network gets fewer combinations
NO_ALPHA = Slip("missing alpha", "the step is not scaled by alpha")

Changes = dict[Edge, np.ndarray]


def diagnose(
    network: Network, one_hot: bool, weights: Sequence[Ref], excess: np.ndarray
) -> list[Slip]:
    """The slips that put `weights` this far above their true new values, if any do."""
    slips, gradients = _catalogue(network, one_hot)
    alpha = few_points(network, one_hot).given[ALPHA]

    def fit(entries: np.ndarray, count: int, rate: Any) -> tuple[np.ndarray, np.ndarray]:
        steps = np.hstack([gradients[weight][entries] * rate for weight in weights[:count]])
        right = np.hstack([gradients[weight][0] * alpha for weight in weights[:count]])
        error = -excess[:count].ravel()
        # Fit the factor's distance from 1, so that one as near as 1 + 1e-20 is still found.
        unexplained = error - (steps - right)
        offsets = np.nan_to_num((unexplained * steps).sum(axis=1) / (steps * steps).sum(axis=1))
        misfit = np.abs(unexplained - offsets[:, None] * steps).max(axis=1)
        fits = (misfit < MATCH * np.abs(error).max()) & (np.abs(1 + offsets) > MATCH)
        return entries[fits], offsets[fits]

    explanations = []
    for rate, extra in ((alpha, []), (1, [NO_ALPHA])):
        with np.errstate(all="ignore"):  # one weight rules out most entries
            entries, offsets = fit(fit(np.arange(len(slips)), 1, rate)[0], len(weights), rate)
        for entry, offset in zip(entries, offsets, strict=True):
            exact = entry == 0 and not extra
            explanations.append(_scaling(float(offset), exact) + extra + slips[entry])
    return min(explanations, key=len, default=[])


def _scaling(offset: float, exact: bool) -> list[Slip]:
    """The slips in a step that is 1 + `offset` times what it should be."""
    slips = []
    if offset < -1:
        slips.append(Slip("sign", "the step has the wrong sign, so it climbs the loss"))
        offset, exact = -offset - 2, False
    if abs(offset) > (0 if exact else MATCH):
        near = f"1 {'-+'[offset > 0]} {abs(offset):.3g}"
        factor = near if abs(offset) < 1e-4 else f"{1 + offset:.6g}"
        slips.append(Slip("constant factor", f"the step is {factor} times its right size"))
    return slips


@functools.lru_cache(maxsize=4)
def _catalogue(network: Network, one_hot: bool) -> tuple[list[list[Slip]], dict[Ref, np.ndarray]]:
    """Combinations of slips, from none upwards, and each weight's gradient under each."""
    points = few_points(network, one_hot)
    most = min(COMBINATIONS, CATALOGUE_SIZE // (points.count * len(network.weights)))
    combinations = list(itertools.islice(_combinations(variants(network)), most))
    values = functools.cache(lambda node: points.floats([node])[0])
    changes = [
        {edge: values(node) for variant in chosen for edge, node in variant.edges.items()}
        for chosen in combinations
    ]
    for chosen, change in zip(combinations, changes, strict=True):
        if len(chosen) > 1 and all(variant.kind == "updated" for variant in chosen):
            _update_in_turn(points, chosen, change)
    slips = [[variant.slip for variant in chosen] for chosen in combinations]
    return slips, _backpropagate(points, changes)


def _combinations(found: list[Variant]) -> Iterator[tuple[Variant, ...]]:
    yield ()
    yield from zip(found)
    for kind in dict.fromkeys(variant.kind for variant in found if variant.kind):
        same = [variant for variant in found if variant.kind == kind]
        for size in range(2, min(len(same), 5) + 1):
            yield from itertools.islice(itertools.combinations(same[::-1], size), 10)
    for size in (2, 3):
        for chosen in itertools.combinations(found, size):
            if all(
                a.edges.keys().isdisjoint(b.edges) for a, b in itertools.combinations(chosen, 2)
            ):
                yield chosen


def _update_in_turn(points: Sample, chosen: Sequence[Variant], change: Changes) -> None:
    """Where each layer is updated before the next, its own step already holds the slip."""
    network = points.network
    weights = {new: weight for weight, new in network.updated.items()}
    for _ in chosen[1:]:
        gradients = _backpropagate(points, [change])
        for edge, new in (item for variant in chosen for item in variant.edges.items()):
            old = points.given[network.weights[weights[new]]]
            change[edge] = old - points.given[ALPHA] * gradients[weights[new]][0]


def _backpropagate(points: Sample, changes: Sequence[Changes]) -> dict[Ref, np.ndarray]:
    """Each weight's gradient, for each set of `changes` and at each point."""
    network, shape = points.network, (len(changes), points.count)
    changed: dict[Edge, dict[int, np.ndarray]] = {}
    for row, change in enumerate(changes):
        for edge, value in change.items():
            changed.setdefault(edge, {})[row] = value
    errors: dict[Node, np.ndarray] = {network.loss: np.ones(shape)}
    with np.errstate(all="ignore"):
        for node in reversed(network.nodes):
            if not node.operands or node not in errors:
                continue
            error, true = errors.pop(node), dict(slopes(node))
            for place, operand in enumerate(node.operands):
                rows: Mapping[int, np.ndarray] = changed.get((node, place), {})
                if operand.constant or not (rows or place in true):
                    continue
                passed = error * (points.floats([true[place]])[0] if place in true else 0)
                if rows:
                    passed[list(rows)] = error[list(rows)] * np.array(list(rows.values()))
                errors[operand] = errors[operand] + passed if operand in errors else passed
    return {weight: errors[node] for weight, node in network.weights.items()}
