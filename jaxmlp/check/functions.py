"""The operators and functions of the language, each in terms of the circuit's few operations."""

import functools
import inspect
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from jaxmlp.check import limits, tensors
from jaxmlp.check.circuit import ONE, ZERO, Node, gradient, mark, number, total
from jaxmlp.check.limits import Fault
from jaxmlp.check.tensors import Tensor

LEAK = number(Fraction(1, 100))


@dataclass(frozen=True)
class Activation:
    """The label of a unit's output, whose operands are its formula and its pre-activation."""

    function: str
    site: Hashable  # one for all the units of a layer


def exp(x: Node) -> Node:
    return Node("exp", x)


def beyond_zero(x: Node, side: int) -> Node:
    """1 where `x` is above 0, or for a `side` of -1, below it."""
    if x.constant:
        return number(int(side * x.label > 0))
    # A ReLU's output has the sign of its input, so (h > 0) is the same mask as (z > 0).
    inner = x
    while inner.operation == "mark":
        function = getattr(inner.label, "function", None)
        if function == "relu" and side < 0:
            return ZERO
        if function in ("relu", "leaky_relu"):
            return beyond_zero(inner.operands[1], side)
        inner = inner.operands[0]
    return Node("step", x * side)


def greater(x: Node, y: Node) -> Node:
    return beyond_zero(y, -1) if x is ZERO else beyond_zero(x - y, 1)


def where(test: Node, then: Node, otherwise: Node) -> Node:
    return test * then + (ONE - test) * otherwise


def leaky_relu(x: Node, leak: Node = LEAK) -> Node:
    if not (leak.constant and leak.label > 0):
        raise Fault("the slope of leaky_relu must be a number above 0.")
    return x * where(greater(x, ZERO), ONE, leak)


ACTIVATIONS: dict[str, Callable[..., Node]] = {
    "sigmoid": lambda x: (exp(-x) + 1) ** -1,
    "tanh": lambda x: ONE - (exp(x * 2) + 1) ** -1 * 2,
    "relu": lambda x: x * greater(x, ZERO),
    "leaky_relu": leaky_relu,
    "softplus": lambda x: Node("log", exp(x) + 1),
}


def slope(function: str, x: Node, *settings: Node) -> Node:
    """The derivative of an activation at `x`."""
    x = Node("mark", x, label="argument")
    return gradient(ACTIVATIONS[function](x, *settings), {x}).get(x, ZERO)


ENTRYWISE: dict[str, Callable[..., Node]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": lambda x, y: x**y,
    "neg": operator.neg,
    "square": lambda x: x**2,
    "multiply": operator.mul,
    "power": lambda x, y: x**y,
    "gt": greater,
    "lt": lambda x, y: greater(y, x),
    "ge": lambda x, y: ONE - greater(y, x),
    "le": lambda x, y: ONE - greater(x, y),
    "where": where,
    "exp": exp,
    "log": lambda x: Node("log", x),
    "sqrt": lambda x: x ** Fraction(1, 2),
    "sinh": lambda x: (exp(x) - exp(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "sech": lambda x: (exp(x) + exp(-x)) ** -1 * 2,
    "step": lambda x: beyond_zero(x, 1),
    "sign": lambda x: beyond_zero(x, 1) - beyond_zero(x, -1),
    "abs": lambda x: x * (beyond_zero(x, 1) - beyond_zero(x, -1)),
    "max": lambda x, y: where(greater(x, y), x, y),
    "sigmoid'": lambda x: slope("sigmoid", x),
    "tanh'": lambda x: slope("tanh", x),
    "relu'": lambda x: slope("relu", x),
    "softplus'": lambda x: slope("softplus", x),
    "leaky_relu'": lambda x, leak=LEAK: slope("leaky_relu", x, leak),
}


def _sum(x: Tensor, axis: Tensor | None = None) -> Tensor:
    if axis is None or len(x.axes) < 2:
        return Tensor.scalar(total(x.nodes))
    if len(x.axes) > 2 or axis.nodes not in ([ZERO], [ONE]):
        raise Fault("a sum along an axis takes a matrix, and axis=0 or axis=1.")
    if axis.nodes == [ONE]:
        return Tensor.of(x.axes[:1], map(total, x.rows))
    return Tensor.of(x.axes[1:], map(total, zip(*x.rows, strict=True)))


def _mean(x: Tensor, axis: Tensor | None = None) -> Tensor:
    sums = _sum(x, axis)
    return Tensor.of(sums.axes, (s * len(sums.entries) / len(x.entries) for s in sums.nodes))


def _diag(x: Tensor) -> Tensor:
    if len(x.axes) == 2 and x.shape[0] == x.shape[1]:
        return Tensor.of(x.axes[:1], (row[i] for i, row in enumerate(x.rows)))
    if len(x.axes) != 1:
        raise Fault(f"diag takes a vector or a square matrix, but the shape is {x}.")
    entries = (node if i == j else ZERO for i, node in x.entries.items() for j in x.entries)
    return Tensor.of(x.axes * 2, entries)


def _eye(size: Tensor) -> Tensor:
    if size.nodes[0] not in [number(n) for n in range(1, limits.AXIS + 1)]:
        raise Fault(f"eye takes a whole number from 1 to {limits.AXIS}.")
    count = int(size.nodes[0].label)
    return _diag(Tensor.of([range(count)], [ONE] * count))


WHOLE: dict[str, Callable[..., Tensor]] = {
    "@": tensors.matmul,
    "dot": tensors.matmul,
    "·": lambda x, y: tensors.beside(x, y, "·"),
    "beside": lambda x, y: tensors.beside(x, y, ""),
    "outer": tensors.outer,
    "⊗": tensors.outer,
    "transpose": Tensor.transposed,
    "column": tensors.column,
    "row": lambda x: tensors.column(x).transposed(),
    "sum": _sum,
    "mean": _mean,
    "norm": lambda x: Tensor.scalar(total(node**2 for node in x.nodes) ** Fraction(1, 2)),
    "diag": _diag,
    "eye": _eye,
}
FUNCTIONS: dict[str, Callable] = WHOLE | ENTRYWISE | ACTIVATIONS


def apply(name: str, operands: Sequence[Tensor], site: Hashable, batched: bool) -> Tensor:
    """The operator or function `name`, written at `site`, applied to its operands."""
    if name == "max" and Tensor.scalar(ZERO) in operands and len(operands) == 2:
        name, operands = "relu", [operands[operands[0] == Tensor.scalar(ZERO)]]
    if name in ("eq", "ne"):
        raise Fault("== and != compare indices only. Compare values with < or >.")
    if name == "softmax'":
        raise Fault("softmax' could mean the whole Jacobian or its diagonal. Write it out.")
    function: Callable | None = _softmax if name == "softmax" else FUNCTIONS.get(name)
    if function is None or not _takes(function, len(operands) + (name == "softmax")):
        raise Fault(
            f"{name} is not a function of {len(operands)} argument{'s' * (len(operands) != 1)}."
        )
    if name == "softmax":
        return _softmax(operands[0], Activation(name, site))
    if name in WHOLE:
        return WHOLE[name](*operands)
    if name in ACTIVATIONS:
        function = functools.partial(_activate, Activation(name, site))
    return tensors.entrywise(function, operands, name, batched)


def _activate(label: Activation, x: Node, *settings: Node) -> Node:
    x = mark(x, label.site)
    return Node("mark", ACTIVATIONS[label.function](x, *settings), x, label=label)


def _softmax(x: Tensor, label: Activation) -> Tensor:
    """Of a vector, or of each row of a matrix."""
    if not x.axes:
        raise Fault("softmax takes a whole vector. For one output, write softmax(z)[n].")
    outputs = []
    for row in x.rows:
        row = [mark(node, label.site) for node in row]
        normaliser = total(map(exp, row))
        outputs += [Node("mark", exp(node) / normaliser, node, label=label) for node in row]
    return Tensor.of(x.axes, outputs)


@functools.cache
def _takes(function: Callable, count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True
