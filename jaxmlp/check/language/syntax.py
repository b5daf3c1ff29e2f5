"""The syntax tree of one equation: the names and indices in it, and the text of its parts."""

import functools
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from lark import Tree

from jaxmlp.check import limits
from jaxmlp.check.language.expressions import Index, Partial, Ref, Shift, Span
from jaxmlp.check.language.literals import whole_number
from jaxmlp.check.language.names import LOSS, LOSS_NAMES, Names, Symbol
from jaxmlp.check.language.notation import OWN_FUNCTION
from jaxmlp.check.limits import Fault


@dataclass
class Syntax:
    source: str
    names: Names
    equation: Tree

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
            function, argument = map(self.text, left.children[:2])
            if function.startswith(OWN_FUNCTION):
                return Ref(f"{function.removeprefix(OWN_FUNCTION)}()")
            letters = self._variable(left.children[1]).indices
            return Ref(f"{function}({argument})", tuple(i for i in letters if isinstance(i, str)))
        if left.data == "partial":
            return Partial(*self.variables(*left.children))
        return self._variable(left)

    def parameter(self) -> str | None:
        """The u of a left side f(u)."""
        match self.equation.children[0]:
            case Tree(data="call", children=[_, Tree(data="symbol", children=[str(name)])]):
                return self.names.new(Symbol.of(name), self._letters).name
        return None

    def index(self, tree: Any) -> Index:
        match tree.data, *tree.children:
            case "number", digits if digits.isdecimal():
                return whole_number(digits)
            case "symbol", letter if letter.isidentifier():
                return str(letter)
            case "binary", left, "+" | "-" as sign, right:
                return Shift(self.index(left), str(sign), self.index(right))
            case "span", *ends if all(end is None or end.data == "number" for end in ends):
                return Span(*(end and whole_number(end.children[0]) for end in ends))
        self.refuse(tree, "is out of range as an index, which is a letter or a whole number from 0")

    def variables(self, of: Tree, by: Tree) -> tuple[Ref, Ref]:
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
            case "transpose", Tree(data="symbol", children=[name]) if self.text(tree)[-1] == "'":
                return Ref(f"{name}'")
            case "pick", inner, *indices:
                ref = self._variable(inner, indexed=True)
                return Ref(ref.name, within_limit(ref.indices + tuple(map(self.index, indices))))
        self.refuse(tree, "is not a name with its indices, such as W or W[i,j]")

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

    def text(self, part: Tree | str) -> str:
        if isinstance(part, Tree):
            part = self.source[part.meta.start_pos : part.meta.end_pos]
        return part if len(part) <= 60 else f"{part[:28]} … {part[-28:]}"

    def two_meanings(self, part: Tree | str, first: str, second: str) -> NoReturn:
        raise Fault(f"`{self.text(part)}` could mean `{first}` or `{second}`. Write one of those.")

    def refuse(self, part: Tree | str, why: str) -> NoReturn:
        raise Fault(f"{self.text(part)!r} {why}.")


def within_limit(indices: tuple[Index, ...]) -> tuple[Index, ...]:
    if len(indices) > limits.INDICES:
        raise Fault(f"a name has more than {limits.INDICES} indices.")
    return indices
