"""What a network file declares: its ranges, and its inputs, targets and weights."""

import itertools
import math
from collections.abc import Iterable

from jaxmlp.check import limits
from jaxmlp.check.circuit import ONE, Node
from jaxmlp.check.language.expressions import Declaration, Ref, Span
from jaxmlp.check.limits import RuleError
from jaxmlp.check.tensors import Tensor

_SUITS = dict.fromkeys(("one-hot", "sums-to-one"), "a target with at least 2 entries")
_SUITS["bias-first"] = "an input vector"


class Declarations:
    def __init__(self, declarations: Iterable[Declaration]) -> None:
        self.ranges: dict[str, range] = {}
        self.values: dict[str, Tensor] = {}
        self.roles: dict[str, list[str]] = {"input": [], "target": [], "weight": []}
        self.labels: list[list[Node]] = []  # targets that sum to 1
        self.one_hot = False
        for declaration in declarations:
            self._declare(declaration)

    def variables(self, *roles: str) -> dict[Ref, Node]:
        names = [name for role in roles for name in self.roles[role]]
        nodes = (node for name in names for node in self.values[name].nodes)
        return {node.label: node for node in nodes if not node.constant}

    def list_weights(self, weights: Iterable[object]) -> str:
        """The weights by name, with a whole array or row as `a1[:,:]` or `a1[0,:]`."""
        listed = set(map(str, weights))

        def blocks(name: str, start: tuple[int, ...]) -> list[str]:
            axes = self.values[name].axes[len(start) :]
            entries = [str(Ref(name, start + at)) in listed for at in itertools.product(*axes)]
            if all(entries) and (len(entries) > 1 or not axes):
                return [str(Ref(name, start + (Span(),) * len(axes)))]
            return [b for at in axes[0] for b in blocks(name, (*start, at))] if any(entries) else []

        parts = [block for name in self.roles["weight"] for block in blocks(name, ())]
        return ", ".join(parts[:12] + ["..."] * (len(parts) > 12))

    def _declare(self, declared: Declaration) -> None:
        line, role, name = declared.line, declared.role, declared.name
        for axis in declared.axes:
            if isinstance(axis, str) and axis not in self.ranges:
                raise RuleError(line, f"{axis} is not a size, nor a range declared above.")
        axes = [self.ranges[axis] if isinstance(axis, str) else axis for axis in declared.axes]
        if len(axes) > limits.INDICES or not all(
            0 <= a.start < a.stop <= limits.AXIS for a in axes
        ):
            raise RuleError(
                line,
                f"{name} may have at most {limits.INDICES} sizes, each from 1 to {limits.AXIS}. "
                "Small layers test a derivation as well as large ones.",
            )
        if role == "range":
            if len(axes) != 1:
                raise RuleError(line, "a range is written as `range hidden = 0..3`.")
            self.ranges[name] = axes[0]
            return
        if name in self.values or name in ("alpha", "loss"):
            raise RuleError(line, f"the name {name} is taken.")
        count = sum(len(value.entries) for value in self.values.values())
        if count + math.prod(map(len, axes)) > limits.DECLARED:
            raise RuleError(line, f"a network may declare at most {limits.DECLARED:,} numbers.")
        nodes = [Node("variable", label=Ref(name, at)) for at in itertools.product(*axes)]
        if declared.kind == "bias-first" and role == "input" and len(axes) == 1:
            nodes[0] = ONE
        elif declared.kind:
            if declared.kind == "bias-first" or role != "target" or not axes or len(axes[-1]) < 2:
                raise RuleError(
                    line,
                    f"{declared.kind} does not suit {name}. It is for {_SUITS[declared.kind]}.",
                )
            if self.labels and self.one_hot != (declared.kind == "one-hot"):
                raise RuleError(line, "targets cannot mix one-hot and sums-to-one.")
            self.labels += Tensor.of(axes, nodes).rows
            self.one_hot = declared.kind == "one-hot"
        self.values[name] = Tensor.of(axes, nodes)
        self.roles[role].append(name)
