"""Formulas as a graph of scalar operations, and their symbolic derivatives.

The proof, the numbers and jax.grad all run this one graph. Equal formulas are one node, so a chain
of definitions that doubles at each line stays as short as the file.
"""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from jaxmlp.check import limits
from jaxmlp.check.limits import Fault, RuleError

_NODES: WeakValueDictionary[tuple, "Node"] = WeakValueDictionary()


class Node:
    """One of these, by its `operation`:

    number, variable   a leaf; the label is its value or its name
    add, mul, pow, exp, log, step   of the operands; a step is 1 where its operand is above 0
    mark               its first operand, under a label by which it can be found again
    """

    __slots__ = ("__weakref__", "label", "operands", "operation")
    operation: str
    operands: tuple["Node", ...]
    label: Any

    def __new__(cls, operation: str, *operands: "Node", label: Hashable = None) -> "Node":
        key = (operation, label, *map(id, operands))
        if (node := _NODES.get(key)) is None:
            _NODES[key] = node = super().__new__(cls)
            node.operation, node.operands, node.label = operation, operands, label
        return node

    @property
    def constant(self) -> bool:
        return self.operation == "number"

    @property
    def needs_positive_operand(self) -> bool:
        """Whether it is a logarithm, or a power that is not whole."""
        if self.operation == "pow":
            return getattr(self.operands[1].label, "denominator", 0) != 1
        return self.operation == "log"

    def __add__(self, other: "Node | int") -> "Node":
        return total([self, number(other)])

    def __mul__(self, other: "Node | int") -> "Node":
        other = number(other)
        if self.constant and other.constant:
            return number(self.label * other.label)
        # A factor of 0 stays, so that 0 / 0 is still found to have no value.
        return other if self is ONE else self if other is ONE else Node("mul", self, other)

    def __pow__(self, other: "Node | int | Fraction") -> "Node":
        other = number(other)
        if other.constant and abs(other.label) > limits.EXPONENT:
            raise Fault(f"it has an exponent beyond the limit of ±{limits.EXPONENT}.")
        whole = other.constant and other.label.denominator == 1
        if self.constant and whole and (self.label or other.label >= 0):
            return number(self.label**other.label)
        return ONE if other is ZERO else self if other is ONE else Node("pow", self, other)

    def __neg__(self) -> "Node":
        return self * -1

    def __sub__(self, other: "Node | int") -> "Node":
        return self + -number(other)

    def __truediv__(self, other: "Node | int") -> "Node":
        return self * number(other) ** -1


def number(value: Node | int | Fraction) -> Node:
    if isinstance(value, Node):
        return value
    if max(abs(value.numerator), value.denominator).bit_length() > limits.BITS:
        raise Fault("it has no finite value: its arithmetic overflows.")
    return Node("number", label=Fraction(value))


ZERO, ONE = number(0), number(1)


def total(terms: Iterable[Node]) -> Node:
    kept = [term for term in terms if term is not ZERO]
    if all(term.constant for term in kept):
        return number(sum(term.label for term in kept))
    return kept[0] if len(kept) == 1 else Node("add", *kept)


def mark(node: Node, label: Hashable) -> Node:
    return node if node.constant else Node("mark", node, label=label)


def ordered(roots: Iterable[Node], known: Container[Node] = ()) -> list[Node]:
    """The nodes that `roots` need, each after its operands, leaving out what is `known`."""
    order: dict[Node, None] = {}
    pending = [(root, False) for root in roots][::-1]
    while pending:
        node, ready = pending.pop()
        if ready:
            order[node] = None
        elif node not in order and node not in known:
            pending.append((node, True))
            pending += [(operand, False) for operand in reversed(node.operands)]
    return list(order)


class Values(dict[Node, Any]):
    """The value of each node, worked out when first asked for, in some kind of arithmetic."""

    def __init__(self, operations: Mapping[str, Callable], known: Mapping[Node, Any]) -> None:
        super().__init__(known)
        self.operations = operations

    def __missing__(self, root: Node) -> Any:
        for node in ordered([root], self):
            operands = [self[operand] for operand in node.operands] or [node.label]
            marked = node.operation == "mark"
            self[node] = operands[0] if marked else self.operations[node.operation](*operands)
        return self[root]

    def copy(self) -> "Values":
        return Values(self.operations, self)


def slopes(node: Node) -> Iterator[tuple[int, Node]]:
    """The derivative of `node` by each operand that moves it, with that operand's place."""
    if not node.operands:
        return
    x, y = node.operands[0], node.operands[-1]
    match node.operation:
        case "add":
            yield from ((place, ONE) for place in range(len(node.operands)))
        case "mark":
            yield 0, ONE
        case "mul":
            yield from ((0, y), (1, x))
        case "pow":
            yield 0, y * (x if y is number(2) else Node("pow", x, y - 1))
            if not y.constant:
                yield 1, node * Node("log", x)
        case "exp":
            yield 0, node
        case "log":
            yield 0, Node("pow", x, number(-1))


def gradient(root: Node, given: Container[Node] = ()) -> dict[Node, Node]:
    """The derivative of `root` by every node that moves it, as far back as those `given`."""
    order = ordered([root], given)
    paths: dict[Node, list[Node]] = {root: [ONE]}
    derivatives = {}
    for node in reversed(order):
        if node in paths and not node.constant:
            derivatives[node] = total(paths.pop(node))
            for place, slope in slopes(node):
                paths.setdefault(node.operands[place], []).append(derivatives[node] * slope)
    return derivatives | {node: total(terms) for node, terms in paths.items() if not node.constant}


def require_small(nodes: Sequence[Node], limit: int, line: int) -> None:
    operations = [node for node in nodes if node.operands and node.operation != "mark"]
    costly = [node for node in operations if node.operation == "exp" or node.needs_positive_operand]
    if len(operations) > limit or len(costly) > limits.FUNCTIONS:
        raise RuleError(
            line,
            f"written out, the file passes the limit of {limit:,} distinct operations, or of "
            f"{limits.FUNCTIONS:,} exponentials, logarithms and roots. Use smaller sizes.",
        )
