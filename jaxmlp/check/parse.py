"""From the text of a rule file to equations.

Python's parser splits each line into a syntax tree, and `translate` copies the few allowed kinds
of node out of it. Nothing is compiled or run.
"""

import ast
import re
import warnings
from pathlib import Path

from jaxmlp.check import limits
from jaxmlp.check.expressions import Equation, Expression, Ref, references
from jaxmlp.check.limits import RuleError
from jaxmlp.check.network import WEIGHTS, Network
from jaxmlp.check.translate import FUNCTIONS, Translator
from jaxmlp.errors import InputError


def read_rules(path: Path) -> str:
    """The text of a rule file, or enough of it to show that it is too long."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(limits.FILE_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError("is not UTF-8 text. Save it as plain text in UTF-8.") from error


def parse_rules(text: str, network: Network) -> list[Equation]:
    """The definitions and update rules in `text`. They may come in any order."""
    if len(text) > limits.FILE_CHARACTERS:
        line = text.count("\n", 0, limits.FILE_CHARACTERS) + 1
        raise RuleError(
            line, f"the file passes its limit of {limits.FILE_CHARACTERS:,} characters."
        )
    arities = {name: len(axes) for name, axes in network.axes.items()}
    lines: list[tuple[Translator, Ref, ast.expr]] = []
    stated: dict[Ref, int] = {}
    for number, line_text in enumerate(text.replace("\r\n", "\n").split("\n"), start=1):
        if not (source := line_text.partition("#")[0].strip()):
            continue
        if len(lines) == limits.EQUATIONS:
            raise RuleError(number, f"a file may hold at most {limits.EQUATIONS} equations.")
        translator, left, right = _split(source, number, network, arities)
        target = translator.named(left)
        _require_definable(target, number, network)
        arities.setdefault(target.name, len(target.indices))
        if (earlier := stated.setdefault(_slice(target), number)) != number:
            raise RuleError(number, f"line {earlier} already states {target}.")
        lines.append((translator, translator.checked(target), right))
    if not lines:
        raise InputError("holds no equations. `jaxmlp check --template` prints a file to fill in.")
    equations = [translator.equation(target, right) for translator, target, right in lines]
    for (translator, *_), equation in zip(lines, equations, strict=True):
        # An error passed back through a1 with no sum around it is a slip to report, not bad input.
        slip = equation.loose and equation.target.name != "a1" and _passes_back(equation, equations)
        translator.require_bound(but=equation.loose if slip else None)
    return equations


def parse_formula(source: str, network: Network, letters: str) -> Expression:
    """One formula over the index `letters`, in which `E` is the loss and `d(u, v)` is ∂u/∂v."""
    arities = {name: len(axes) for name, axes in network.axes.items()} | {"E": 0}
    translator, _, right = _split(f"_ = {source}", 1, network, arities, derivatives=True)
    value = translator.equation(Ref("E", tuple(letters)), right).value
    translator.require_bound()
    return value


def parse_network(network: Network) -> list[Equation]:
    """The network's own equations."""
    arities = {name: len(axes) for name, axes in network.axes.items()} | {"E": 0}
    lines = [_split(source, 1, network, arities) for source in network.equations]
    return [line.equation(line.named(left), right) for line, left, right in lines]


def _split(
    source: str, line: int, network: Network, arities: dict[str, int], derivatives: bool = False
) -> tuple[Translator, ast.expr, ast.expr]:
    """A line's translator, and the syntax trees on each side of its equals sign."""
    if len(source) > limits.LINE_CHARACTERS:
        raise RuleError(
            line, f"an equation may have at most {limits.LINE_CHARACTERS:,} characters."
        )
    source = source.replace("^", "**")
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source).body
    except (RecursionError, MemoryError) as error:
        raise RuleError(line, f"the nesting is deeper than {limits.NESTING} levels.") from error
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", "unreadable characters")
        # Python's advice, and its own count of lines, do not apply to a rule file.
        cause = re.split(r"\. |; | \(detected", cause)[0].rstrip(".?")
        raise RuleError(line, f"bad syntax: {cause}.") from error
    translator = Translator(source, line, network, arities, derivatives)
    match statements:
        case [ast.Assign(targets=[left], value=right)]:
            return translator, left, right
        case [ast.AugAssign(target=left, op=operator, value=right)]:
            return translator, left, ast.copy_location(ast.BinOp(left, operator, right), right)
    raise RuleError(line, "expected one equation, such as `a1[k,n] = a1[k,n] - alpha * ...`.")


def _passes_back(loose: Equation, equations: list[Equation]) -> bool:
    """Whether the loose letter picks a column of a1, at once or through definitions."""
    seen: set[tuple[str, int]] = set()
    pending = [(loose, loose.loose)]
    while pending:
        equation, letter = pending.pop()
        refs = references(equation.value)
        places = {(r.name, at) for r in refs for at, i in enumerate(r.indices) if i == letter}
        for name, at in places - seen:
            named = [e for e in equations if e.target.name == name and name not in WEIGHTS]
            pending += [(e, i) for e in named if isinstance(i := e.target.indices[at], str)]
        seen |= places
    return ("a1", 1) in seen


def _slice(target: Ref) -> Ref:
    """`target` with its letters renamed, so that a1[k,0] and a1[j,0] compare equal."""
    at = target.indices
    return Ref(target.name, tuple(str(at.index(i)) if isinstance(i, str) else i for i in at))


def _require_definable(target: Ref, line: int, network: Network) -> None:
    reserved = {*network.axes, *network.ranges, *FUNCTIONS, "sum", "range"} - set(WEIGHTS)
    if target.name in reserved:
        raise RuleError(
            line, f"{target.name} is given, and cannot be defined. Choose another name."
        )
