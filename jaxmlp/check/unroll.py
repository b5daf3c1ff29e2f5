"""Writing out indices, sums and definitions as one circuit of scalar operations.

The proof and the numeric check run the same circuit. Equal subexpressions share a node, so a
chain of definitions that doubles at each line stays as short as the file.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from jaxmlp.check import limits
from jaxmlp.check.expressions import Apply, Choice, Equation, Expression, Partial, Ref, Sum
from jaxmlp.check.limits import Budget, Exhausted, RuleError
from jaxmlp.check.network import BIAS_UNITS, Network
from jaxmlp.check.slices import Binding, at_indices, bind, governing

Leaf = Fraction | Ref | Partial


class OutOfRange(RuleError):
    """An index letter takes a value that the network does not have."""


@dataclass(frozen=True)
class Case:
    """What one rule says of one weight."""

    weight: Ref
    node: int  # the weight's new value
    output: int | None = None  # what a loose letter stood for


class Circuit:
    """Nodes in the order of evaluation: leaves, and add, mul, pow, exp and log of earlier nodes."""

    def __init__(
        self, network: Network, equations: Sequence[Equation] = (), budget: Budget | None = None
    ) -> None:
        self.network = network
        self.nodes: dict[Leaf | tuple[Any, ...], int] = {}
        self._budget = budget or Budget(limits.TERMS)
        self._stated: dict[str, list[Equation]] = {}
        for equation in equations:
            self._stated.setdefault(equation.target.name, []).append(equation)
        self._any_loose = any(equation.loose for equation in equations)
        self._output = 0
        self._defined: dict[tuple[Ref, int], int] = {}
        self._path: list[tuple[Ref, int]] = []  # the values being written out, and their lines

    def run(self, leaf: Callable[[Leaf], Any], operations: Mapping[str, Callable]) -> list[Any]:
        """The value of every node, in whatever arithmetic `leaf` and `operations` define."""
        values: list[Any] = []
        for node in self.nodes:
            if isinstance(node, tuple):
                values.append(operations[node[0]](*(values[i] for i in node[1:])))
            else:
                values.append(leaf(node))
        return values

    def cases(self, rule: Equation, weights: Sequence[Ref]) -> list[Case]:
        """Add `rule` for each of `weights`, and for each reading of a loose letter."""
        cases = []
        for weight in weights:
            readings: dict[int, int] = {}
            for output in self.network.ranges["outputs"] if self._any_loose else [0]:
                self._output = output
                readings.setdefault(self.add_equation(rule, weight), output)
            cases += [
                Case(weight, n, o if len(readings) > 1 else None) for n, o in readings.items()
            ]
        return cases

    def add_equation(self, equation: Equation, entry: Ref, depth: int = 0) -> int:
        """Add the right side of `equation` for one entry of its target."""
        binding = dict(bind(equation.target, entry) or {})
        if equation.loose:
            binding[equation.loose] = self._output
        self._path.append((entry, equation.line))
        try:
            return self.add(equation.value, binding, depth)
        except Exhausted:
            raise RuleError(
                equation.line,
                f"written out, the rules pass the limit of {limits.TERMS:,} terms or "
                f"{limits.OPERATIONS:,} distinct operations. Use fewer sums or smaller sizes.",
            ) from None
        finally:
            self._path.pop()

    def add(self, expression: Expression, binding: Binding, depth: int = 0) -> int:
        self._budget.spend()
        if depth > limits.NESTING:
            raise self._error(
                f"with definitions written out, the nesting is deeper than {limits.NESTING} levels."
            )
        match expression:
            case Apply(sign, operands):
                return self._apply(sign, *[self.add(x, binding, depth + 1) for x in operands])
            case Ref():
                return self._entry(at_indices(expression, binding), depth)
            case Partial(of, by):
                return self._node(
                    Partial(*(self._known(at_indices(ref, binding)) for ref in (of, by)))
                )
            case Choice(left, comparison, right, then, otherwise):
                pair = at_indices(Ref("", (left, right)), binding).indices
                holds = getattr(operator, comparison)(*pair)
                return self.add(then if holds else otherwise, binding, depth + 1)
            case Sum(letter, over, term):
                total = None
                for index in self.network.ranges[over] if isinstance(over, str) else over:
                    node = self.add(term, {**binding, letter: index}, depth + 1)
                    total = node if total is None else self._node(("add", total, node))
                return self._node(Fraction(0)) if total is None else total
        return self._node(expression)

    def _apply(self, sign: str, x: int, y: int = -1) -> int:
        match sign:
            case "neg":
                return self._apply("*", self._node(Fraction(-1)), x)
            case "-":
                return self._apply("+", x, self._apply("neg", y))
            case "/":
                return self._apply("*", x, self._apply("**", y, self._node(Fraction(-1))))
            case "sigmoid":
                one, decay = self._node(Fraction(1)), self._apply("exp", self._apply("neg", x))
                return self._apply("/", one, self._apply("+", one, decay))
            case "exp" | "log":
                return self._node((sign, x))
        return self._node(({"+": "add", "*": "mul", "**": "pow"}[sign], x, y))

    def _entry(self, entry: Ref, depth: int) -> int:
        if entry.name in self.network.axes:  # a weight on the right is the old one
            return self._node(Fraction(1) if entry in BIAS_UNITS else self._known(entry))
        if (entry, self._output) not in self._defined:
            if any(entry == pending for pending, _ in self._path):
                raise self._error(f"{entry} is defined in terms of itself.")
            stated = self._stated.get(entry.name, [])
            self._budget.spend(len(stated))
            found = governing(stated, entry, self._budget)
            if not found:
                raise self._error(f"{entry} is out of range: no line defines it.", OutOfRange)
            if len(found) > 1:
                raise RuleError(found[1].line, f"line {found[0].line} defines {entry} too.")
            self._defined[entry, self._output] = self.add_equation(found[0], entry, depth + 1)
        return self._defined[entry, self._output]

    def _known(self, entry: Ref) -> Ref:
        if entry.indices and (fault := self.network.range_fault(entry)):
            reached = ", which needs ".join(f"{ref} (line {line})" for ref, line in self._path[:4])
            raise self._error(f"{fault} It is read for {reached or 'this formula'}.", OutOfRange)
        return entry

    def _node(self, node: Leaf | tuple[Any, ...]) -> int:
        if len(self.nodes) > limits.OPERATIONS:
            raise Exhausted
        return self.nodes.setdefault(node, len(self.nodes))

    def _error(self, cause: str, kind: type[RuleError] = RuleError) -> RuleError:
        return kind(self._path[-1][1] if self._path else 1, cause)
