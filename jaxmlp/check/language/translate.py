"""What each form in the grammar means, and which forms could mean two things."""

import functools
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from lark import Token, Tree

from jaxmlp.check import limits
from jaxmlp.check.language.expressions import (
    Apply,
    Blank,
    Choice,
    Expression,
    Index,
    Partial,
    Pick,
    Ref,
    Shift,
    Span,
    Sum,
    parts,
)
from jaxmlp.check.language.literals import interval, number, summation, whole_number
from jaxmlp.check.language.names import Symbol, subscript_indices
from jaxmlp.check.language.notation import OWN_FUNCTION
from jaxmlp.check.language.syntax import Syntax, within_limit
from jaxmlp.check.limits import Fault

Letters = frozenset[str]
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@dataclass
class Translator:
    """Turns the syntax tree of one equation into expressions."""

    syntax: Syntax
    loose: list[str] = field(default_factory=list)
    depth: int = 0

    def formula(self, tree: Any, bound: Letters) -> Expression:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise Fault(f"the nesting is deeper than {limits.NESTING} levels.")
        value = self._formula(tree, bound)
        self.depth -= 1
        return value

    def _formula(self, tree: Any, bound: Letters) -> Expression:
        inner = functools.partial(self.formula, bound=bound)
        match tree.data, *tree.children:
            case "number", digits:
                return number(digits)
            case "symbol", text:
                return self._symbol(text, bound)
            case ["blank"]:
                return Blank()
            case ("group", value) | ("signed", "+", value):
                return inner(value)
            case "signed", _, value:
                return Apply("neg", (inner(value),))
            case "binary", above, "/", Tree(data="factors", children=[below, rest]):
                a, b, c = map(self.syntax.text, (above, below, rest))
                self.syntax.two_meanings(tree, f"({a} / {b}) * {c}", f"{a} / ({b} * {c})")
            case "binary", _, "/", Tree(data="number", children=["0"]):
                self.syntax.refuse(tree, "divides by zero")
            case "binary", left, sign, right:
                return Apply(str(sign), (inner(left), inner(right)))
            case "fraction", above, below:
                return Apply("/", (inner(above), inner(below)))
            case "factors", *_:
                factors = map(inner, self._factors(tree))
                return functools.reduce(lambda x, y: Apply("beside", (x, y)), factors)
            case "power", Tree(data="symbol", children=["e"]), power if any(
                power.find_data("symbol")
            ):
                if "e" in self.syntax.names.known:
                    exponent = self.syntax.text(power)
                    self.syntax.two_meanings(tree, f"exp({exponent})", f"power(e, {exponent})")
                return Apply("exp", (inner(power),))
            case "power", base, power:
                return Apply("**", (inner(base), inner(power)))
            case "transpose", Tree(data="symbol", children=[str(name)]) if self._primed(tree, name):
                return Ref(f"{name}'")
            case "transpose" | "column" | "row" as form, value:
                return Apply(str(form), (inner(value),))
            case "method", value, name, *axis:
                return Apply(name.strip(".("), (inner(value), *(Fraction(x[-1]) for x in axis)))
            case "dot", left, right:
                return Apply("@", (inner(left), inner(right)))
            case "pick", Tree(data="symbol", children=["delta" | "δ"]), m, n if (
                "delta" not in self.syntax.names.known
            ):
                return Ref("delta", self._used((self.syntax.index(m), self.syntax.index(n)), bound))
            case "pick", value, *indices:
                return _picked(
                    inner(value), self._used(tuple(map(self.syntax.index, indices)), bound)
                )
            case "subscript", value, text:
                found = [subscript_indices(piece) for piece in re.findall(r"[^\s,_{}]+", text)]
                if None in found:
                    self.syntax.refuse(tree, "has a subscript that is not an index")
                return _picked(inner(value), self._used(sum(filter(None, found), ()), bound))
            case "comparison", left, sign, right:
                pair = self._compared_indices(tree, bound)
                return pair or Apply(COMPARISONS[sign], (inner(left), inner(right)))
            case "choice", then, test, otherwise:
                return _chosen(inner(test), inner(then), inner(otherwise))
            case ("partial", of, by) | ("call", Tree(children=["d"]), of, by):
                partial = Partial(*self.syntax.variables(of, by))
                self._used(partial.ref.indices, bound)
                return partial
            case "sigma", sign, term:
                return self._sigma(sign, term, bound)
            case "looped_call", Tree(children=["sum"]), term, *loops:
                return self._loops(term, loops, bound)
            case "call", Tree(children=["sum"]), term:
                return self._sum_of_all(term, bound)
            case "call" | "bare_call", Tree(children=[str(name), *marks]), *arguments:
                axes = [Fraction(x[-1]) for x in arguments if isinstance(x, Token)]
                operands = [inner(x) for x in arguments if isinstance(x, Tree)]
                value = Apply(
                    name.removeprefix(OWN_FUNCTION) + "'" * ("'" in marks), (*operands, *axes)
                )
                powers = [number(str(mark)) for mark in marks if mark != "'"]
                return Apply("**", (value, *powers)) if powers else value
        self.syntax.refuse(tree, "must have the form sum(... for n in outputs)")

    def _symbol(self, text: str, bound: Letters) -> Expression:
        if text in bound and text not in self.syntax.names.known:
            raise Fault(f"{text} is an index, so it can only stand in brackets or be compared.")
        if text == "I" and text not in self.syntax.names.known:
            return Apply("eye", ())
        value = self.syntax.names.resolve(Symbol.of(text))
        for part in parts(value):
            if isinstance(part, Ref):
                self._used(part.indices, bound)
        return value

    def _factors(self, tree: Any) -> list[Tree]:
        factors = []
        while tree.data == "factors":
            first, tree = tree.children
            second = tree.children[0] if tree.data == "factors" else tree
            a, b = self.syntax.text(first), self.syntax.text(second)
            if first.data == "bare_call":
                name, argument = map(self.syntax.text, first.children)
                self.syntax.two_meanings(
                    f"{a} {b}", f"{name}({argument}) * {b}", f"{name}({argument} * {b})"
                )
            if first.data == second.data == "number":
                self.syntax.two_meanings(f"{a} {b}", f"{a} * {b}", f"{a}{b}")
            if (
                first.data == "symbol"
                and re.fullmatch(r"\(\w\)", b)
                and b[1] not in self.syntax.names.known
            ):
                self.syntax.names.resolve(Symbol.of(a))  # a misspelt function is the likelier fault
                self.syntax.two_meanings(f"{a}{b}", f"{a}[{b[1]}]", f"{a} * {b[1]}")
            factors.append(first)
        return [*factors, tree]

    def _sigma(self, sign: str, term: Any, bound: Letters) -> Expression:
        letters, over, excluded = summation(sign)
        if not letters:
            return self._sum_of_all(term, bound)
        value = self.formula(term, bound | set(letters))
        if excluded:
            value = Choice(letters, "ne", self._used((excluded,), bound)[0], value)
        for letter in reversed(letters):
            value = Sum(letter, over, value)
        return value

    def _sum_of_all(self, term: Any, bound: Letters) -> Expression:
        """A sum over the letters that nothing else binds, or else over every entry."""
        if term.data == "generator":
            return self._loops(term.children[0], term.children[1:], bound)
        before = len(self.loose)
        value = self.formula(term, bound)
        letters = dict.fromkeys(self.loose[before:])
        del self.loose[before:]
        for letter in letters:
            value = Sum(letter, None, value)
        return value if letters else Apply("sum", (value,))

    def _loops(self, term: Tree, loops: list[Any], bound: Letters) -> Expression:
        if not loops:
            return self.formula(term, bound)
        letter, *rest = loops[0].children
        over: str | range | None = None
        if rest and isinstance(rest[0], Token):
            over = interval(rest.pop(0)) if rest[0].type == "INTERVAL" else str(rest.pop(0))
        elif rest and rest[0].data == "range":
            over = range(*map(whole_number, rest.pop(0).children))
        bound |= {letter}
        body = self._loops(term, loops[1:], bound)
        for test in rest:
            body = _chosen(self.formula(test, bound), body, Fraction(0))
        return Sum(str(letter), over, body)

    def _compared_indices(self, tree: Any, bound: Letters) -> Choice | None:
        left, sign, right = tree.children
        words = re.findall(r"[^\s+-]+", f"{self.syntax.text(left)} {self.syntax.text(right)}")
        if not all(word in bound or word.isdecimal() for word in words):
            return None
        return Choice(self.syntax.index(left), COMPARISONS[sign], self.syntax.index(right))

    def _primed(self, tree: Tree, name: str) -> bool:
        return self.syntax.text(tree).endswith("'") and f"{name}'" in self.syntax.names.known

    def _used(self, indices: tuple[Index, ...], bound: Letters) -> tuple[Index, ...]:
        for index in within_limit(indices):
            if isinstance(index, Shift):
                self._used((index.left, index.right), bound)
            elif isinstance(index, str) and index not in bound:
                self.loose.append(index)
        return indices


def _picked(value: Expression, indices: tuple[Index, ...]) -> Expression:
    match value:
        case Ref(name, earlier) if not any(isinstance(index, Span) for index in earlier):
            return Ref(name, within_limit(earlier + indices))
        case Fraction():
            raise Fault("a number takes no index. Put a space or * before the bracket.")
    return Pick(value, indices)


def _chosen(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    if isinstance(test, Choice) and (test.then, test.otherwise) == (1, 0):
        return replace(test, then=then, otherwise=otherwise)
    return Apply("where", (test, then, otherwise))
