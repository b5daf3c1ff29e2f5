"""What random points cannot show. A formula with such a part is never right on numbers alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jaxmlp.check.circuit import ZERO, Node, ordered
from jaxmlp.check.network import ALPHA
from jaxmlp.check.prove import Proof
from jaxmlp.check.sample import Sample

EXTREME = 1e60  # past this or its inverse, a term can be lost among the digits


def blind_spot(formulas: Iterable[Node], points: Sample, proof: Proof) -> str | None:
    """Why `formulas` could be right at every point tried and still be wrong, if they could."""
    nodes = ordered(formulas)
    # The points would miss the narrow band in which (z > 0.001) is not (z > 0).
    if not all(proof.is_the_networks(node) for node in nodes if node.operation == "step"):
        return "it makes a comparison that the network does not"
    # They would also miss that sqrt((z + 30)^2) - 30 is z only above -30.
    positive = _positive(nodes)
    partial = [n for n in nodes if n.needs_positive_operand and n.operands[0] not in positive]
    if not all(map(proof.is_the_networks, partial)):
        return "it takes a logarithm or a root of something that may not be above 0"
    if _has_extreme_term(ordered(nodes, set(points.network.nodes)), points):
        return f"it has a term below {1 / EXTREME:.0e} or above {EXTREME:.0e}"
    return None


def _positive(nodes: Sequence[Node]) -> set[Node]:
    """Those of `nodes` whose form shows that they are above 0 everywhere."""
    positive, never_negative = {ALPHA}, {ALPHA}
    for node in nodes:
        form: tuple[Any, ...] = (node.operation, *node.operands)
        match form:
            case ["number"]:
                above, at_least = node.label > 0, node.label >= 0
            case "exp", _:
                above = at_least = True
            case "mark", x, *_:
                above, at_least = x in positive, x in never_negative
            case "pow", x, y:
                above = x in positive
                at_least = x in never_negative or _is_even(y)
            case "mul", x, y:
                above, at_least = {x, y} <= positive, x is y or {x, y} <= never_negative
            case "add", *terms:
                at_least = never_negative.issuperset(terms)
                above = at_least and not positive.isdisjoint(terms)
            case _:
                above = at_least = False
        if above:
            positive.add(node)
        if at_least:
            never_negative.add(node)
    return positive


def _is_even(power: Node) -> bool:
    return power.constant and power.label % 2 == 0


def _has_extreme_term(nodes: Sequence[Node], points: Sample) -> bool:
    """Whether a value is extreme at every point, other than by cancelling or a factor of 0."""
    sizes = np.abs(points.floats(nodes))
    ordinary = ((sizes > 1 / EXTREME) & (sizes < EXTREME)).any(axis=1)
    extreme = {node for node, seen in zip(nodes, ordinary, strict=True) if not seen} | {ZERO}
    return any(
        node.operation in ("number", "mul", "pow", "exp") and extreme.isdisjoint(node.operands)
        for node in extreme - {ZERO}
    )
