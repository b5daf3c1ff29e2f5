"""The whitelist: which of Python's syntax an equation may use, and what it means."""

import ast
import math
import operator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, NoReturn

from jaxmlp.check import limits
from jaxmlp.check.expressions import (
    Apply,
    Choice,
    Equation,
    Expression,
    Index,
    Partial,
    Ref,
    Sum,
)
from jaxmlp.check.limits import RuleError
from jaxmlp.check.network import Network
from jaxmlp.errors import unknown

FUNCTIONS = ("sigmoid", "exp", "log")
OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
COMPARISONS = {
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
}
ARITHMETIC: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": math.pow,
    "neg": operator.neg,
}


@dataclass
class Translator:
    """Turns the syntax trees of one line into expressions, or says what is wrong with them."""

    source: str
    line: int
    network: Network
    arities: dict[str, int]  # every name that can be read, and how many indices it takes
    derivatives: bool = False
    unbound: list[str] = field(default_factory=list)
    constants: dict[int, float] = field(default_factory=dict)  # arithmetic on numbers alone, by id

    def named(self, node: ast.expr) -> Ref:
        match node:
            case ast.Name(name):
                return Ref(name)
            case ast.Subscript(ast.Name(name), ast.Tuple(indices)):
                if len(indices) > limits.INDICES:
                    self._refuse(node, f"has more than {limits.INDICES} indices")
                return Ref(name, tuple(map(self._index, indices)))
            case ast.Subscript(ast.Name(name), index):
                return Ref(name, (self._index(index),))
        self._refuse(node, "is not a name with its indices, such as a1[k,n]")

    def equation(self, target: Ref, right: ast.expr) -> Equation:
        value = self._expression(right, {i for i in target.indices if isinstance(i, str)}, 0)
        return Equation(self.line, target, value, next(iter(self.unbound), None))

    def require_bound(self, but: str | None = None) -> None:
        for letter in self.unbound:
            if letter != but:
                self._fail(f"the index {letter} is neither on the left nor summed over.")

    def _expression(self, node: ast.expr, bound: set[str], depth: int) -> Expression:
        if depth > limits.NESTING:
            self._fail(f"the nesting is deeper than {limits.NESTING} levels.")

        def inner(child: ast.expr) -> Expression:
            return self._expression(child, bound, depth + 1)

        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return self._number(node)
            case ast.Constant(value) if value is ...:
                self._fail("the ... is still to be filled in.")
            case ast.Name(name) if name in bound and name not in self.arities:
                self._fail(f"{name} is an index, so it can only stand in brackets or be compared.")
            case ast.Name() | ast.Subscript():
                return self._reference(node, bound)
            case ast.UnaryOp(ast.UAdd(), operand):
                return inner(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self._bounded(Apply("neg", (inner(operand),)), node)
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return self._bounded(
                    Apply(OPERATORS[type(sign)], (inner(left), inner(right))), node
                )
            case ast.Compare():
                return Choice(*self._condition(node, bound))
            case ast.IfExp(test, then, otherwise):
                return Choice(*self._condition(test, bound), inner(then), inner(otherwise))
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return Apply(name, (inner(argument),))
            case ast.Call(ast.Name("sum"), [ast.GeneratorExp() | ast.ListComp() as terms], []):
                return self._sum(terms.elt, terms.generators, bound, depth + 1)
            case ast.Call(ast.Name("d"), [of, by], []) if self.derivatives:
                return Partial(self._reference(of, bound), self._reference(by, bound))
            case ast.Call(ast.Name("sum")):
                self._refuse(node, "must have the form sum(... for n in outputs)")
            case ast.Call(ast.Name(name)) if name in FUNCTIONS:
                self._refuse(node, "must have one argument")
            case ast.Call(ast.Name(name)) if name not in self.arities:
                self._fail(str(unknown("function", name, [*FUNCTIONS, "sum"])))
            case ast.Call(ast.Name() | ast.Subscript() | ast.BinOp() | ast.Constant()):
                self._refuse(node, "is not a function call. Products need *, and indices [ ]")
        self._refuse(node, "is not part of the rule format")

    def _sum(
        self, term: ast.expr, loops: list[ast.comprehension], bound: set[str], depth: int
    ) -> Expression:
        if not loops:
            return self._expression(term, bound, depth)
        loop = loops[0]
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            self._refuse(loop.target, "is not an index letter")
        bound = bound | {loop.target.id}
        body = self._sum(term, loops[1:], bound, depth + 1 + len(loop.ifs))
        for test in loop.ifs:
            body = Choice(*self._condition(test, bound), body)
        return Sum(loop.target.id, self._range(loop.iter), body)

    def _range(self, node: ast.expr) -> str | range:
        match node:
            case ast.Name(name) if name in self.network.ranges:
                return name
            case ast.Name(name):
                self._fail(str(unknown("range", name, self.network.ranges)))
            case ast.Call(ast.Name("range"), [_] | [_, _] as ends, []):
                numbers = [end for end in map(self._index, ends) if isinstance(end, int)]
                if len(numbers) == len(ends):
                    return range(*numbers)
        self._refuse(node, "is not inputs, hidden, outputs or a range of numbers such as range(3)")

    def _condition(self, node: ast.expr, bound: set[str]) -> tuple[Index, str, Index]:
        match node:
            case ast.Compare(left, [sign], [right]) if type(sign) in COMPARISONS:
                first, second = self._index(left), self._index(right)
                self._use((first, second), bound)
                return first, COMPARISONS[type(sign)], second
        self._refuse(node, "is not a comparison of two indices, such as m == n")

    def _reference(self, node: ast.expr, bound: set[str]) -> Ref:
        ref = self.checked(self.named(node))
        self._use(ref.indices, bound)
        return ref

    def checked(self, ref: Ref) -> Ref:
        """`ref`, if its name is known and its indices fit that name."""
        if ref.name not in self.arities:
            self._fail(str(unknown("name", ref.name, self.arities)))
        axes = self.network.axes.get(ref.name)
        if not ref.indices and axes == (range(1),):  # the only output, or its target
            return Ref(ref.name, (0,))
        if len(ref.indices) != (arity := self.arities[ref.name]):
            count = f"{arity or 'no'} {'index' if arity < 2 else 'indices'}"
            self._fail(f"{ref.name} takes {count}, but {ref} has {len(ref.indices) or 'none'}.")
        if axes and (fault := self.network.range_fault(ref)):
            self._fail(fault)
        return ref

    def _use(self, indices: tuple[Index, ...], bound: set[str]) -> None:
        self.unbound += [i for i in indices if isinstance(i, str) and i not in bound]

    def _index(self, node: ast.expr) -> Index:
        match node:
            case ast.Name(letter):
                return letter
            case ast.Constant(int(number)) if not isinstance(number, bool):
                return int(self._number(node))
        self._refuse(
            node, "is out of range as an index, which is a letter or a whole number from 0"
        )

    def _number(self, node: Any) -> Fraction:
        """The number exactly as written: 0.1 is a tenth, not the float nearest to it."""
        try:
            number = Decimal(node.value if isinstance(node.value, int) else self._text(node))
            if max(number.adjusted() + 1, -int(number.as_tuple().exponent)) <= limits.DIGITS:
                return Fraction(number)
        except InvalidOperation:
            pass
        self._refuse(node, f"passes the limit of {limits.DIGITS} digits on each side of the point")

    def _bounded(self, applied: Apply, node: ast.expr) -> Apply:
        """`applied`, unless it is arithmetic on plain numbers that gets out of hand."""
        values: list[Any] = [
            float(x) if isinstance(x, Fraction) else self.constants.get(id(x))
            for x in applied.operands
        ]
        if applied.operator == "**" and abs(values[1] or 0) > limits.EXPONENT:
            self._refuse(node, f"has an exponent beyond the limit of ±{limits.EXPONENT}")
        if None in values:
            return applied
        try:
            self.constants[id(applied)] = value = ARITHMETIC[applied.operator](*values)
            if math.isfinite(value):
                return applied
        except (ArithmeticError, ValueError):
            pass
        self._refuse(node, "has no finite value: it overflows, divides by zero or is not real")

    def _text(self, node: ast.expr) -> str:
        return self.source.encode()[node.col_offset : node.end_col_offset].decode(errors="replace")

    def _refuse(self, node: ast.expr, why: str) -> NoReturn:
        text = self._text(node)
        self._fail(f"{text if len(text) <= 60 else text[:57] + '...'!r} {why}.")

    def _fail(self, cause: str) -> NoReturn:
        raise RuleError(self.line, cause)
