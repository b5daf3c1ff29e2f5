"""Finding swapped indices, by trying exchanges until the rule's values are right.

Values alone cannot show this slip: unless two layers have the same size, a swapped index leaves
its range and the rule has no value at all.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jaxmlp.check.compare import TOLERANCE, Sample
from jaxmlp.check.expressions import Equation, Ref, references, substitute
from jaxmlp.check.limits import Budget, RuleError
from jaxmlp.check.results import Slip
from jaxmlp.check.unroll import Circuit

Changes = list[tuple[Ref, Ref]]


def find_swap(
    equations: Sequence[Equation],
    rule: Equation,
    weights: Sequence[Ref],
    sample: Sample,
    budget: Budget,
) -> list[Slip]:
    """The exchange of index letters, on one line, that makes `rule` right, if there is one."""
    definitions = [e for e in equations if e.target.name not in sample.network.axes]
    for suspect in [rule, *definitions]:
        size = len(definitions) + sum(1 for _ in references(suspect.value))
        for changes in _exchanges(suspect):
            budget.left -= 50 + 2 * size
            if budget.left < 0:
                return []
            value = substitute(suspect.value, {id(old): new for old, new in changes})
            mended = [replace(e, value=value) if e is suspect else e for e in [rule, *definitions]]
            if _is_right(mended, weights, sample, budget):
                edits = " and ".join(dict.fromkeys(f"{new} for {old}" for old, new in changes))
                return [Slip("swapped indices", f"it is right with {edits} on line {suspect.line}")]
    return []


def _is_right(
    equations: Sequence[Equation], weights: Sequence[Ref], sample: Sample, budget: Budget
) -> bool:
    for tried in (weights[-1:], weights):  # one weight rules out most exchanges
        circuit = Circuit(sample.network, equations, budget)
        try:
            cases = circuit.cases(equations[0], tried)
        except (RuleError, KeyError):  # the letter is out of range, or outside its sum
            return False
        values = sample.run(circuit)
        if any(sample.error(values[case.node], case.weight) > TOLERANCE for case in cases):
            return False
    return True


def _exchanges(equation: Equation) -> Iterator[Changes]:
    """Two letters exchanged: in one place, all, all but the old weight, one name, or two places."""
    refs = list(references(equation.value))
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
