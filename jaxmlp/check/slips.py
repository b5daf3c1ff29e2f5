"""The slips that a network invites, each as a change to some slopes of its backward pass."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from jaxmlp.check.circuit import ONE, ZERO, Node, number, ordered
from jaxmlp.check.functions import ACTIVATIONS, greater, slope
from jaxmlp.check.language.expressions import Ref
from jaxmlp.check.network import Network, Use
from jaxmlp.check.results import Slip

Edge = tuple[Node, int]  # a node, and the place of one of its operands
MISSING_SUM = "missing sum over outputs"
TRANSPOSE = "missing or extra transpose"
PRIMES = {"sigmoid": "σ′", "relu": "ReLU mask", "leaky_relu": "ReLU mask"}
BY_OUTPUT: dict[str, Callable[[Node], Node]] = {  # slopes, as textbooks give them
    "sigmoid": lambda y: y * (ONE - y),
    "tanh": lambda y: ONE - y * y,
    "relu": lambda y: greater(y * 2, ZERO),
}


@dataclass(frozen=True)
class Variant:
    """A backward pass with one slip."""

    slip: Slip
    edges: dict[Edge, Node]  # the slopes that it takes in place of the true ones
    kind: object = None  # shared by the same slip in other layers, where it is likely made too


def variants(network: Network) -> list[Variant]:
    """The most likely come first."""
    products = _products(network)
    found = [variant for units in network.layers for variant in _slope_slips(units, network)]
    found += [
        variant for name in products for variant in _weight_slips(name, products[name], network)
    ]
    found += [*_output_slips(network), *_path_slips(network)]
    return found + [variant for name in products for variant in _sum_slips(products[name])]


def _slope_slips(units: list[Node], network: Network) -> Iterator[Variant]:
    function, inner = units[0].label.function, units[0].operands[-1]
    named = [
        name
        for name, value in network.values.items()
        if any(units[0] in node.operands for node in value.nodes)
    ]
    y = named[0] if named else f"the {function} on line {units[0].label.site[0]}"
    use = inner.operands[0].label if inner.operands else None
    x = use.name if isinstance(use, Use) else f"the pre-activation of {y}"
    prime = PRIMES.get(function, f"{function}′")
    pairs = [(unit.operands[1], unit) for unit in units]

    def instead(name: str, why: str, wrong: Callable[[Node, Node], Node], kind: object) -> Variant:
        edges = {(unit, 0): ZERO for unit in units} | {(o, 1): wrong(z, o) for z, o in pairs}
        return Variant(Slip(name, why), edges, kind)

    def again(name: str, why: str) -> Variant:
        return Variant(Slip(name, why), {(z, 0): o * (ONE - o) for z, o in pairs})

    if function == "softmax":
        name = "only the diagonal of the softmax Jacobian"
        why = f"each entry of {x} moves every output, but only its effect on its own is counted"
        yield instead(name, why, lambda _, o: o * (ONE - o), None)
        yield again(
            name, "the error already holds the whole Jacobian, yet is multiplied by its diagonal"
        )
        return
    why = f"the slope of the {function} at {x} is missing"
    yield instead(f"missing {prime}", why, lambda *_: ONE, "missing")
    if "relu" not in function:
        why = f"{prime}({y}) stands for {prime}({x}): {y} has already been through the {function}"
        yield instead(f"{prime} taken of the output", why, lambda _, o: slope(function, o), "twice")
    if function in ("sigmoid", "tanh"):
        why = f"the formula for {prime} is applied to {x}, but it needs the output, {y}"
        name = f"{prime} written in the pre-activation"
        yield instead(name, why, lambda z, _: BY_OUTPUT[function](z), "raw")
    if function == "sigmoid":
        yield again("extra σ′", f"the error at {x} already holds σ′, yet is multiplied by it again")
    why = f"{y} itself stands where its slope belongs"
    yield instead("activation in place of its slope", why, lambda _, o: o, "itself")
    for other in ACTIVATIONS:
        if other != function:
            name, why = (
                "another activation's slope",
                f"{y} is a {function}, but gets the slope of {other}",
            )
            yield instead(name, why, lambda z, _, f=other: slope(f, z), other)  # type: ignore[misc]
            if other in BY_OUTPUT:
                yield instead(name, why, lambda _, o, f=other: BY_OUTPUT[f](o), (other,))  # type: ignore[misc]


@dataclass(frozen=True)
class _Product:
    """A weight times the value that it carries."""

    node: Node
    place: int  # of the weight, among the two operands
    weight: Ref
    passes_back: bool  # whether the value depends on earlier weights

    @property
    def back(self) -> Edge:
        return self.node, 1 - self.place

    @property
    def carried(self) -> Node:
        return self.node.operands[1 - self.place]


def _products(network: Network) -> dict[str, list[_Product]]:
    weights = set(network.weights.values())
    moved, fed = (
        _reached(network, weights),
        _reached(network, set(network.variables("input").values())),
    )
    found: dict[str, list[_Product]] = {}
    for node in network.nodes:
        for place, operand in enumerate(node.operands if node.operation == "mul" else ()):
            weight, other = (operand.operands or [operand])[0], node.operands[1 - place]
            if operand.operation == "mark" and weight in weights and other in fed:
                product = _Product(node, place, weight.label, other in moved)
                found.setdefault(weight.label.name, []).append(product)
    return found


def _weight_slips(name: str, products: list[_Product], network: Network) -> Iterator[Variant]:
    source = getattr(products[0].carried.label, "name", "")
    why = f"the factor {source}, which the weight multiplies, is missing".replace(" ,", "")
    yield Variant(Slip("missing input", why), {(p.node, p.place): ONE for p in products})
    if not (back := [product for product in products if product.passes_back]):
        return
    why = f"the error is passed back through weights that were already updated, those of {name}"
    edges = {product.back: network.updated[product.weight] for product in back}
    yield Variant(Slip("already-updated weights", why), edges, "updated")
    mirrored = {p.back: network.weights.get(Ref(name, p.weight.indices[::-1])) for p in back}
    if len(back[0].weight.indices) == 2 and all(mirrored.values()):
        why = f"the error is passed back through {name} the wrong way round"
        yield Variant(Slip(TRANSPOSE, why), mirrored, "transposed")  # type: ignore[arg-type]


def _sum_slips(products: list[_Product]) -> Iterator[Variant]:
    back = [product for product in products if product.passes_back]
    fed = [p.weight.indices for p in back if p.carried is back[0].carried]
    if len(set(fed)) < 2 or len(fed[0]) != 2:
        return
    axis = int(fed[0][0] == fed[1][0])  # of the outputs

    def without(why: str, dropped: Callable[[tuple], bool]) -> Variant:
        edges = {product.back: ZERO for product in back if dropped(product.weight.indices)}
        return Variant(Slip(MISSING_SUM, f"a hidden unit feeds every output, but {why}"), edges)

    for n in dict.fromkeys(at[axis] for at in fed):
        yield without(f"only output {n} is counted", lambda at, n=n: at[axis] != n)  # type: ignore[misc]
        yield without(f"output {n} is left out", lambda at, n=n: at[axis] == n)  # type: ignore[misc]
    yield without("only output k is counted for unit k", lambda at: at[0] != at[1])


def _output_slips(network: Network) -> Iterator[Variant]:
    """A slope for an output that has none."""
    for name, uses in _uses(network).items():
        reads = [node for node in uses if node.label.line == network.loss_line]
        if reads and name not in network.roles["weight"] and not _is_activation(reads[0]):
            slip = Slip("extra σ′", f"{name} is linear, so no σ′ belongs to it")
            yield Variant(slip, {(node, 0): BY_OUTPUT["sigmoid"](node) for node in reads})
            yield Variant(slip, {(node, 0): slope("sigmoid", node) for node in reads})


def _path_slips(network: Network) -> Iterator[Variant]:
    """Where a name is read in several places, the slips that lose one of them."""
    inputs = set(network.variables("input").values())
    blind = {  # the lines that do not depend on the input
        equation.line
        for equation in network.equations
        if (value := network.values.get(equation.target.name))
        and inputs.isdisjoint(ordered(value.nodes))
    }
    for name, nodes in _uses(network).items():
        uses: list[Use] = list(dict.fromkeys(node.label for node in nodes))
        by_line = [[*same] for _, same in itertools.groupby(sorted(uses, key=_line), _line)]
        for group in by_line + [[use] for same in by_line if len(same) > 1 for use in same]:
            if len(group) == len(uses):
                continue
            line, edges = group[0].line, [(node, 0) for node in nodes if node.label in group]
            why = f"of the paths from {name} to the loss, one through line {line} is left out"
            if name not in network.roles["weight"]:
                in_loss = all(use.line == network.loss_line for use in uses)
                slip = Slip("dropped term of the loss" if in_loss else "dropped skip path", why)
            elif line != network.loss_line and line not in blind:
                slip = Slip("dropped use of a shared weight", why)
            else:
                slip = Slip(
                    "dropped penalty", f"the penalty on {name}, on line {line}, is left out"
                )
                for factor in (number(-1), ONE / 2, number(2)):
                    why = f"the penalty's slope is {factor.label} times what it should be"
                    yield Variant(Slip("penalty's factor", why), dict.fromkeys(edges, factor))
            yield Variant(
                slip, dict.fromkeys(edges, ZERO), slip.name if "skip" in slip.name else None
            )


def _uses(network: Network) -> dict[str, list[Node]]:
    """Where the forward pass reads each weight, and each value that depends on one."""
    moved, found = _reached(network, set(network.weights.values())), {}  # type: ignore[var-annotated]
    for node in network.nodes:
        if isinstance(node.label, Use) and node in moved:
            found.setdefault(node.label.name, []).append(node)
    return found


def _reached(network: Network, sources: set[Node]) -> set[Node]:
    reached = set(sources)
    for node in network.nodes:
        if not reached.isdisjoint(node.operands):
            reached.add(node)
    return reached


def _is_activation(node: Node) -> bool:
    while node.operation == "mark" and len(node.operands) == 1:
        node = node.operands[0]
    return node.operation == "mark"


def _line(use: Use) -> int:
    return use.line
