"""Finding swapped indices and transposes, by trying small edits until the rule is right.

Values alone cannot show these slips: unless two layers have the same size, a swapped index leaves
its range and the rule has no value at all.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace

from jaxmlp.check import limits
from jaxmlp.check.answer import Answer, Rule
from jaxmlp.check.language.expressions import (
    Apply,
    Equation,
    Expression,
    Partial,
    Ref,
    parts,
    substitute,
)
from jaxmlp.check.limits import Budget, RuleError
from jaxmlp.check.results import Slip
from jaxmlp.check.sample import TOLERANCE, few_points, worst_error
from jaxmlp.check.slips import TRANSPOSE

SWAP = "swapped indices"
Edit = tuple[str, str, Mapping[int, Expression]]  # the slip, what is right, and the changes


class Repairs:
    """The edits of one file. Its rules share lines, so each edit is written out only once."""

    def __init__(self, answer: Answer) -> None:
        self.answer, self.budget = answer, Budget(limits.REPAIR_TERMS)
        self._edited: dict[tuple[Equation, int], Answer] = {}

    def find(self, rule: Rule) -> list[Slip]:
        """The edit, on one line, that makes `rule` right, if there is one."""
        for suspect in _needed(self.answer, rule.equation):
            edits = itertools.chain(_transposes(suspect), _swaps(suspect))
            for number, (name, mended, changes) in enumerate(edits):
                self.budget.left -= 50 + 5 * len(self.answer.equations)
                if self.budget.left < 0:
                    return []
                if (suspect, number) not in self._edited:
                    self._edited[suspect, number] = self._with(suspect, changes)
                edited = self._edited[suspect, number]
                own = edited.equations[self.answer.equations.index(rule.equation)]
                if _is_right(edited, replace(rule, equation=own)):
                    return [Slip(name, f"it is right with {mended} on line {suspect.line}")]
        return []

    def _with(self, suspect: Equation, changes: Mapping[int, Expression]) -> Answer:
        edited = replace(suspect, value=substitute(suspect.value, changes))
        equations = [edited if e is suspect else e for e in self.answer.equations]
        return Answer(equations, self.answer.network, self.budget)


def _needed(answer: Answer, equation: Equation) -> list[Equation]:
    needed = [equation]
    for line in needed:
        refs = (part.ref if isinstance(part, Partial) else part for part in parts(line.value))
        names = {ref.name for ref in refs if isinstance(ref, Ref)}
        needed += [e for e in answer.definitions if e.target.name in names and e not in needed]
    return needed


def _is_right(answer: Answer, rule: Rule) -> bool:
    network = answer.network
    try:
        new = answer.new_weights(rule)
    except RuleError:
        return False
    points = few_points(network, network.one_hot)
    fork = points.fork()
    for weight, node in new.items():  # the first weight rules out most edits
        true = points.floats([network.updated[weight]])
        if worst_error(fork.floats([node]), true, points.step_size) > TOLERANCE:
            return False
    return True


def _transposes(equation: Equation) -> Iterator[Edit]:
    for part in parts(equation.value):
        for mended, old, new in _transposed_parts(part):
            yield TRANSPOSE, mended, {id(old): new}


def _transposed_parts(part: Expression) -> Iterator[tuple[str, Expression, Expression]]:
    match part:
        case Apply("transpose", (inner,)):
            of = f" of {inner}" if isinstance(inner, Ref) else ""
            yield f"no transpose{of}", part, inner
        case Apply("outer" | "⊗", (first, second)):
            yield "outer's two vectors exchanged", part, Apply("outer", (second, first))
        case Apply("@" | "dot" | "·" | "beside", sides):
            for side in sides:
                if isinstance(side, Ref) and not side.indices:
                    yield f"{side}.T for {side}", side, Apply("transpose", (side,))
            if _applies(sides[-1], "transpose", "row"):
                yield "the product transposed", part, Apply("transpose", (part,))
        case Apply("*") if any(_applies(inner, "column", "row") for inner in parts(part)):
            yield "the product transposed", part, Apply("transpose", (part,))


def _applies(expression: Expression, *operators: str) -> bool:
    return isinstance(expression, Apply) and expression.operator in operators


def _swaps(equation: Equation) -> Iterator[Edit]:
    for changes in _exchanges(equation):
        mended = " and ".join(dict.fromkeys(f"{new} for {old}" for old, new in changes))
        yield SWAP, mended, {id(old): new for old, new in changes}


def _exchanges(equation: Equation) -> Iterator[list[tuple[Ref, Ref]]]:
    """Two letters exchanged: in one place, all, all but the old weight, one name, or two places."""
    refs = [part for part in parts(equation.value) if isinstance(part, Ref)]
    indices = [index for ref in [equation.target, *refs] for index in ref.indices]
    letters = dict.fromkeys(index for index in indices if isinstance(index, str))
    for first, second in itertools.combinations(letters, 2):
        other = {first: second, second: first}
        changes = [
            (ref, Ref(ref.name, tuple(other.get(i, i) for i in ref.indices)))  # type: ignore[arg-type]
            for ref in refs
            if first in ref.indices or second in ref.indices
        ]
        yield from ([change] for change in changes)
        yield changes
        yield [(old, new) for old, new in changes if old != equation.target]
        for name in dict.fromkeys(old.name for old, _ in changes):
            yield [(old, new) for old, new in changes if old.name == name]
        yield from map(list, itertools.combinations(changes, 2))
