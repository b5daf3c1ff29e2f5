"""A network, from the file that states its forward pass and its loss."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from jaxmlp.check import limits
from jaxmlp.check.circuit import ZERO, Node, gradient, mark, ordered, require_small
from jaxmlp.check.declarations import Declarations
from jaxmlp.check.functions import Activation
from jaxmlp.check.language.expressions import Declaration, Equation, Partial, Ref, Span
from jaxmlp.check.language.names import (
    LOSS,
    LOSS_NAMES,
    OUTPUT_NAMES,
    RATE_NAMES,
    TARGET_NAMES,
    Names,
)
from jaxmlp.check.language.parse import parse
from jaxmlp.check.limits import Fault, RuleError
from jaxmlp.check.slices import require_definable
from jaxmlp.check.tensors import Tensor
from jaxmlp.check.unroll import Loose, Unroller
from jaxmlp.errors import InputError

ALPHA = Node("variable", label=Ref("alpha"))


@dataclass(frozen=True)
class Use:
    """The label of one place where the network file reads a name."""

    name: str
    line: int
    place: int


class Derivative(NamedTuple):
    """The label of a true derivative."""

    of: Node
    by: Node


class _Forward(Unroller):
    """Marks each use of a name, so that a slip can drop the path through it."""

    def read(self, ref: Ref, indices: tuple[int | Span, ...]) -> Tensor:
        value, use = super().read(ref, indices), Use(ref.name, self._path[-1][1], id(ref))
        return replace(value, entries={at: mark(node, use) for at, node in value.entries.items()})


class Network(Declarations):
    """The one statement of a network. Its derivatives, template and slips all come from here.

    Its `values` gain each line of the forward pass, and are every name that a rule may read.
    """

    def __init__(self, text: str, name: str = "network", sizes: tuple[int, ...] = ()) -> None:
        self.text, self.name, self.sizes = text, name, sizes
        declarations, self.equations = parse(text, Names(), declares=True)
        super().__init__(declarations)
        if not self.roles["weight"]:
            raise InputError("declares no weights. Add a line such as `weights W[4,3], b[4]`.")
        self.batched = any(len(self.values[name].axes) > 1 for name in self.roles["input"])
        self.loss_line = self._run_forward()
        self.values["alpha"] = Tensor.scalar(ALPHA)
        self.nodes = ordered([self.loss])
        self._gradients = functools.cache(gradient)
        self._require_usable(declarations)

    def __str__(self) -> str:
        return f"{self.name} {'-'.join(map(str, self.sizes))}".strip()

    def names(self) -> Names:
        """What a rule file may call things."""
        aliases = dict.fromkeys(RATE_NAMES, "alpha")
        if len(targets := self.roles["target"]) == 1:
            aliases |= dict.fromkeys(TARGET_NAMES, targets[0])
        in_loss = {
            use.name
            for n in self.nodes
            if isinstance(use := n.label, Use) and use.line == self.loss_line
        }
        outputs = [
            name for name in in_loss if not any(name in names for names in self.roles.values())
        ]
        if len(outputs) == 1:
            aliases |= dict.fromkeys(OUTPUT_NAMES, outputs[0])
        return Names(self.values, aliases | dict.fromkeys(LOSS_NAMES[:3], _LOSS_VALUE))

    def unroller(
        self, definitions: Iterable[Equation], budget: limits.Budget | None = None
    ) -> Unroller:
        given = self.values | {_LOSS_VALUE: Tensor.scalar(self.loss)}
        return Unroller(given, self.ranges, definitions, self.batched, budget)

    @functools.cached_property
    def weights(self) -> dict[Ref, Node]:
        return self.variables("weight")

    @functools.cached_property
    def updated(self) -> dict[Ref, Node]:
        """Each weight after one step of gradient descent."""
        return {ref: w - ALPHA * self.slope(self.loss, w) for ref, w in self.weights.items()}

    @functools.cached_property
    def layers(self) -> list[list[Node]]:
        """The units of each activation."""
        found: dict[Activation, list[Node]] = {}
        for node in ordered([*(n for v in self.values.values() for n in v.nodes), self.loss]):
            if isinstance(node.label, Activation):
                found.setdefault(node.label, []).append(node)
        return list(found.values())

    def slope(self, of: Node, by: Node) -> Node:
        return self._gradients(of).get(by, ZERO)

    def derivative(self, of: Ref, by: Ref) -> Tensor:
        """The true ∂of/∂by, in which each entry is marked with the two nodes that it is of."""
        values = self.values | {LOSS: Tensor.scalar(self.loss)}
        for ref in (of, by):
            if ref.name not in values:
                raise Fault(
                    f"the network has no {ref.name}, so {Partial(of, by).ref} is not known."
                )
        top, bottom = (values[ref.name].pick(ref.indices, ref.name) for ref in (of, by))  # type: ignore[arg-type]
        if len(top.entries) * len(bottom.entries) > limits.OPERATIONS:
            raise Fault(f"{Partial(of, by).ref} has too many entries.")
        slopes = (  # a bias unit is a constant, so it has no derivative of its own to state
            ZERO if y.constant else Node("mark", self.slope(x, y), label=Derivative(x, y))
            for x, y in itertools.product(top.nodes, bottom.nodes)
        )
        return Tensor.of(top.axes + bottom.axes, slopes)

    def _run_forward(self) -> int:
        """Work out each value and the loss, and return the loss's line."""
        require_definable(self.equations, [*self.values, "alpha"])
        defined = {equation.target.name: equation for equation in self.equations}
        loss = next((defined[name] for name in LOSS_NAMES if name in defined), None)
        if loss is None:
            raise InputError("has no loss. End it with a line such as `loss = sum((out - t)^2)`.")
        forward = _Forward(dict(self.values), self.ranges, self.equations, self.batched)
        for name, equation in defined.items():
            if equation.parameter and not equation.is_identity:
                continue
            with forward.within(equation):
                self.values[name] = forward.whole(name)
            for node in self.values[name].nodes:
                if node.operands and isinstance(loose := node.operands[0].label, Loose):
                    raise RuleError(loose.line, f"{loose}.")
        for equation in self.equations:
            if equation.steps or equation not in forward.used:
                cause = "has more than one =" if equation.steps else "is never used"
                raise RuleError(equation.line, f"it {cause}.")
        value = self.values.pop(loss.target.name)
        if len(value.entries) != 1:
            raise RuleError(
                loss.line, f"the loss must be one number, but its shape is {value}. Use sum."
            )
        self.loss = value.nodes[0]
        self._name_ranges()
        return loss.line

    def _name_ranges(self) -> None:
        """Offer `inputs`, `hidden` and `outputs`, each where it can mean only one range."""
        axes = {name: value.axes[-1] for name, value in self.values.items() if value.axes}
        inputs, outputs = (
            {axes[n] for n in self.roles[r] if n in axes} for r in ("input", "target")
        )
        declared = {name for names in self.roles.values() for name in names}
        hidden = {axis for name, axis in axes.items() if name not in declared}
        for name, found in (
            ("inputs", inputs),
            ("hidden", hidden - outputs or hidden),
            ("outputs", outputs),
        ):
            if len(found) == 1:
                self.ranges.setdefault(name, found.pop())

    def _require_usable(self, declarations: Sequence[Declaration]) -> None:
        nodes = ordered([self.loss, *(n for value in self.values.values() for n in value.nodes)])
        require_small(nodes, limits.NETWORK_OPERATIONS, self.loss_line)
        try:
            idle = [ref for ref, w in self.weights.items() if w not in self._gradients(self.loss)]
        except Fault as error:
            raise RuleError(self.loss_line, str(error)) from error
        if idle:
            line = next(d.line for d in declarations if d.name == idle[0].name)
            raise RuleError(line, f"the loss does not depend on {self.list_weights(idle)}.")


_LOSS_VALUE = "the loss"  # no file can spell this, so a rule file is free to define its own E
