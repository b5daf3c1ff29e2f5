"""What each form in the grammar means, and which forms could mean two things."""

import functools
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, NoReturn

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
from jaxmlp.check.language.names import LOSS, LOSS_NAMES, Names, Symbol, subscript_indices
from jaxmlp.check.language.notation import OWN_FUNCTION
from jaxmlp.check.limits import Fault

Letters = frozenset[str]
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@dataclass
class Translator:
    """Turns the syntax tree of one equation into expressions."""

    source: str
    names: Names
    equation: Tree
    loose: list[str] = field(default_factory=list)
    depth: int = 0

    def define(self) -> None:
        """Make the name on the left known."""
        left: Any = self.equation.children[0]
        if left.data == "symbol":
            self.names.define(Symbol.of(left.children[0]), self._letters)
        elif left.data != "call" and isinstance(target := self.target(), Ref):
            self.names.add(target.name)

    def target(self) -> Ref | Partial:
        left: Any = self.equation.children[0]
        if left.data == "call":  # f(u) = ..., or an identity such as σ′(z) = h (1 − h)
            function, argument = map(self._text, left.children[:2])
            if function.startswith(OWN_FUNCTION):
                return Ref(f"{function.removeprefix(OWN_FUNCTION)}()")
            letters = self._variable(left.children[1]).indices
            return Ref(f"{function}({argument})", tuple(i for i in letters if isinstance(i, str)))
        if left.data == "partial":
            return Partial(*self._variables(*left.children))
        return self._variable(left)

    def parameter(self) -> str | None:
        """The u of a left side f(u)."""
        match self.equation.children[0]:
            case Tree(data="call", children=[_, Tree(data="symbol", children=[str(name)])]):
                return self.names.new(Symbol.of(name), self._letters).name
        return None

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
                a, b, c = map(self._text, (above, below, rest))
                self._two_meanings(tree, f"({a} / {b}) * {c}", f"{a} / ({b} * {c})")
            case "binary", _, "/", Tree(data="number", children=["0"]):
                self._refuse(tree, "divides by zero")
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
                if "e" in self.names.known:
                    exponent = self._text(power)
                    self._two_meanings(tree, f"exp({exponent})", f"power(e, {exponent})")
                return Apply("exp", (inner(power),))
            case "power", base, power:
                return Apply("**", (inner(base), inner(power)))
            case "transpose", Tree(data="symbol", children=[str(name)]) if self._primed(tree, name):
                return Ref(f"{name}'")
            case "transpose", value:
                return Apply("transpose", (inner(value),))
            case "dot", left, right:
                return Apply("@", (inner(left), inner(right)))
            case "pick", Tree(data="symbol", children=["delta" | "δ"]), m, n if (
                "delta" not in self.names.known
            ):
                return Ref("delta", self._used((self._index(m), self._index(n)), bound))
            case "pick", value, *indices:
                return _picked(inner(value), self._used(tuple(map(self._index, indices)), bound))
            case "subscript", value, text:
                found = [subscript_indices(piece) for piece in re.findall(r"[^\s,_{}]+", text)]
                if None in found:
                    self._refuse(tree, "has a subscript that is not an index")
                return _picked(inner(value), self._used(sum(filter(None, found), ()), bound))
            case "comparison", left, sign, right:
                pair = self._compared_indices(tree, bound)
                return pair or Apply(COMPARISONS[sign], (inner(left), inner(right)))
            case "choice", then, test, otherwise:
                return _chosen(inner(test), inner(then), inner(otherwise))
            case ("partial", of, by) | ("call", Tree(children=["d"]), of, by):
                partial = Partial(*self._variables(of, by))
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
        self._refuse(tree, "must have the form sum(... for n in outputs)")

    def _symbol(self, text: str, bound: Letters) -> Expression:
        if text in bound and text not in self.names.known:
            raise Fault(f"{text} is an index, so it can only stand in brackets or be compared.")
        if text == "I" and text not in self.names.known:
            return Apply("eye", ())
        value = self.names.resolve(Symbol.of(text))
        for part in parts(value):
            if isinstance(part, Ref):
                self._used(part.indices, bound)
        return value

    def _factors(self, tree: Any) -> list[Tree]:
        factors = []
        while tree.data == "factors":
            first, tree = tree.children
            second = tree.children[0] if tree.data == "factors" else tree
            a, b = self._text(first), self._text(second)
            if first.data == "bare_call":
                name, argument = map(self._text, first.children)
                self._two_meanings(
                    f"{a} {b}", f"{name}({argument}) * {b}", f"{name}({argument} * {b})"
                )
            if first.data == second.data == "number":
                self._two_meanings(f"{a} {b}", f"{a} * {b}", f"{a}{b}")
            if (
                first.data == "symbol"
                and re.fullmatch(r"\(\w\)", b)
                and b[1] not in self.names.known
            ):
                self.names.resolve(Symbol.of(a))  # a misspelt function is the likelier fault
                self._two_meanings(f"{a}{b}", f"{a}[{b[1]}]", f"{a} * {b[1]}")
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
        words = re.findall(r"[^\s+-]+", f"{self._text(left)} {self._text(right)}")
        if not all(word in bound or word.isdecimal() for word in words):
            return None
        return Choice(self._index(left), COMPARISONS[sign], self._index(right))

    def _variables(self, of: Tree, by: Tree) -> tuple[Ref, Ref]:
        top = self._variable(of)
        is_loss = top.name in LOSS_NAMES and top.name not in self.names.given
        return Ref(LOSS) if is_loss and not top.indices else top, self._variable(by)

    def _variable(self, tree: Any, indexed: bool = False) -> Ref:
        """A name with its indices, which no line need define."""
        match tree.data, *tree.children:
            case "symbol", text:
                return self.names.new(Symbol.of(text), () if indexed else self._letters)
            case "group", inner:
                return self._variable(inner, indexed)
            case "transpose", Tree(data="symbol", children=[name]) if self._text(tree)[-1] == "'":
                return Ref(f"{name}'")
            case "pick", inner, *indices:
                ref = self._variable(inner, indexed=True)
                return Ref(ref.name, _few(ref.indices + tuple(map(self._index, indices))))
        self._refuse(tree, "is not a name with its indices, such as W or W[i,j]")

    @functools.cached_property
    def _letters(self) -> set[str]:
        """The letters that may be indices on the right side."""
        right = self.source[self.equation.children[1].end_pos :]  # type: ignore[union-attr]
        letters = set(re.findall(r"\w+", " ".join(re.findall(r"\[[^\]]*\]|[)\]}]_\{?\w+", right))))
        letters |= {letter for word in letters if word[0] == "_" for letter in word}
        for side in self.equation.children[2::2]:
            for token in side.scan_values(lambda t: getattr(t, "type", "") == "SYMBOL"):  # type: ignore[union-attr]
                if not self.names.exists(symbol := Symbol.of(token)):
                    letters.update(*symbol.subscripts)
        return letters

    def _primed(self, tree: Tree, name: str) -> bool:
        return self._text(tree).endswith("'") and f"{name}'" in self.names.known

    def _index(self, tree: Any) -> Index:
        match tree.data, *tree.children:
            case "number", digits if digits.isdecimal():
                return whole_number(digits)
            case "symbol", letter if letter.isidentifier():
                return str(letter)
            case "binary", left, "+" | "-" as sign, right:
                return Shift(self._index(left), str(sign), self._index(right))
            case "span", *ends if all(end is None or end.data == "number" for end in ends):
                return Span(*(end and whole_number(end.children[0]) for end in ends))
        self._refuse(
            tree, "is out of range as an index, which is a letter or a whole number from 0"
        )

    def _used(self, indices: tuple[Index, ...], bound: Letters) -> tuple[Index, ...]:
        for index in _few(indices):
            if isinstance(index, Shift):
                self._used((index.left, index.right), bound)
            elif isinstance(index, str) and index not in bound:
                self.loose.append(index)
        return indices

    def _text(self, part: Tree | str) -> str:
        if isinstance(part, Tree):
            part = self.source[part.meta.start_pos : part.meta.end_pos]
        return part if len(part) <= 60 else f"{part[:28]} … {part[-28:]}"

    def _two_meanings(self, part: Tree | str, first: str, second: str) -> NoReturn:
        raise Fault(f"`{self._text(part)}` could mean `{first}` or `{second}`. Write one of those.")

    def _refuse(self, part: Tree | str, why: str) -> NoReturn:
        raise Fault(f"{self._text(part)!r} {why}.")


def _few(indices: tuple[Index, ...]) -> tuple[Index, ...]:
    if len(indices) > limits.INDICES:
        raise Fault(f"a name has more than {limits.INDICES} indices.")
    return indices


def _picked(value: Expression, indices: tuple[Index, ...]) -> Expression:
    match value:
        case Ref(name, earlier) if not any(isinstance(index, Span) for index in earlier):
            return Ref(name, _few(earlier + indices))
        case Fraction():
            raise Fault("a number takes no index. Put a space or * before the bracket.")
    return Pick(value, indices)


def _chosen(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    if isinstance(test, Choice) and (test.then, test.otherwise) == (1, 0):
        return replace(test, then=then, otherwise=otherwise)
    return Apply("where", (test, then, otherwise))
