"""From the text of a file to its equations and declarations."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from jaxmlp.check import limits
from jaxmlp.check.language.expressions import Apply, Declaration, Equation, Expression, Partial
from jaxmlp.check.language.lines import Statement, statements
from jaxmlp.check.language.literals import interval, whole_number
from jaxmlp.check.language.names import FUNCTION_NAMES, LOSS_NAMES, SEAMS, Names, Symbol
from jaxmlp.check.language.notation import with_operators
from jaxmlp.check.language.syntax import Syntax
from jaxmlp.check.language.translate import Translator
from jaxmlp.check.limits import Fault, RuleError

HEAD = re.compile(
    r"(?!Σ_\{|Σ\w*\s*[^\w\s=\[]|Σ\w*\s+\w)(\w+)[^=/]*="
)  # the name that a line defines
OWN_FUNCTION_HEAD = re.compile(r"(\w+)'?\([^\W\d]\)\s*=")


def parse(
    text: str, names: Names, declares: bool = False
) -> tuple[list[Declaration], list[Equation]]:
    """The lines of `text`, which may come in any order. `names` gains those that they define."""
    lines = statements(text)
    heads = {head[1] for line in lines if (head := HEAD.match(line.text))}
    values = {*names.known, *LOSS_NAMES, *heads}
    functions = {head[1] for line in lines if (head := OWN_FUNCTION_HEAD.match(line.text))}
    functions -= {*FUNCTION_NAMES, *names.known}
    lines = [Statement(s.line, with_operators(s.text, values, heads, functions)) for s in lines]
    trees = {line: _tree(line) for line in lines}

    declarations: list[Declaration] = []
    equations = []
    for line in lines:
        with _blaming(line):
            if trees[line].data == "declaration":
                if not declares:
                    raise Fault("a declaration belongs in the network file.")
                declarations += _declarations(trees[line], line.line, names)
    stated = [(s, Syntax(s.text, names, trees[s])) for s in lines if trees[s].data == "equation"]
    for line, syntax in stated:
        with _blaming(line):
            syntax.define()
    for line, syntax in stated:
        with _blaming(line), names.including(syntax.parameter()):
            if (spaced := _spaced(line, trees[line], names)) != line:
                syntax = Syntax(spaced.text, names, _tree(spaced))
            equations.append(_equation(syntax, line.line))
        names.lines = dict.fromkeys(names.aliased, line.line) | names.lines
    return declarations, equations


def _spaced(line: Statement, tree: Tree, names: Names) -> Statement:
    """`line` with spaces between names that are run together on its right side."""
    text, right = line.text, Tree("right", tree.children[2::2])
    symbols: list[Any] = [symbol.children[0] for symbol in right.find_data("symbol")]
    for token in sorted(symbols, key=lambda token: -token.start_pos):
        if SEAMS.search(token):
            text = (
                text[: token.start_pos] + (names.separated(token) or token) + text[token.end_pos :]
            )
    return Statement(line.line, text)


def _equation(syntax: Syntax, line: int) -> Equation:
    tree: Any = syntax.equation
    translator = Translator(syntax)
    signs, sides = tree.children[1::2], tree.children[2::2]
    if set(signs[1:]) - {"="}:
        raise Fault("expected one equation, such as `W -= alpha * ...`.")
    left = syntax.target()
    target = left.ref if isinstance(left, Partial) else left
    bound = frozenset(index for index in target.indices if isinstance(index, str))
    if Equation(line, target, target).is_identity:
        sides = [tree.children[0], *sides]
    values: list[Expression] = []
    for side in sides:
        translator.loose.clear()  # only the last side's matter
        value = translator.formula(side, bound)
        values.append(value if signs[0] == "=" else Apply(str(signs[0])[0], (target, value)))
    loose = tuple(dict.fromkeys(translator.loose))
    return Equation(line, target, values[-1], loose, tuple(values[:-1]), syntax.parameter())


def _declarations(tree: Tree, line: int, names: Names) -> Iterator[Declaration]:
    role, *declared = tree.children
    for item in declared:
        symbol, *rest = (token for token in item.children if isinstance(token, Token))
        axes: list[range | str] = []
        for token in rest:
            if token.type == "NUMBER":
                axes.append(range(whole_number(token)))
            elif token.type in ("INTERVAL", "SYMBOL"):
                axes.append(interval(token) if token.type == "INTERVAL" else str(token))
        kind = next((str(token) for token in rest if token.type == "KIND"), None)
        name = Names().new(Symbol.of(symbol), ()).name
        if role != "range":
            names.add(name)
            names.given.add(name)
        yield Declaration(line, str(role).removesuffix("s"), name, tuple(axes), kind)


def _tree(line: Statement) -> Tree:
    try:
        return _parser().parse(line.text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedCharacters):
            cause = f"{error.char!r} is not part of the format"
        elif "=" not in line.text and not re.match("input|target|weight|range", line.text):
            cause = "expected one equation, such as `W -= alpha * ...`. Start a comment with #"
        elif isinstance(error, UnexpectedToken) and error.token.type != "$END":
            at = error.token.start_pos or 0
            cause = f"{line.text[at : at + 20]!r} cannot follow {line.text[:at][-30:]!r}"
        else:
            cause = "the line ends too soon. Is a bracket still open?"
        raise RuleError(
            line.line, f"bad syntax: {cause.removesuffix('.')}{'.' * (cause[-1] != '?')}"
        ) from error


@contextmanager
def _blaming(line: Statement) -> Iterator[None]:
    try:
        yield
    except Fault as error:
        raise RuleError(line.line, str(error)) from error
    except RecursionError as error:
        raise RuleError(
            line.line, f"the nesting is deeper than {limits.NESTING} levels."
        ) from error


@functools.cache
def _parser() -> Lark:
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", propagate_positions=True)
