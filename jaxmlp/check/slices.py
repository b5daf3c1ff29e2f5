"""Which equation states which entry, when some are for slices such as a1[0,n]."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxmlp.check import limits
from jaxmlp.check.language.expressions import Equation, Ref, Shift, Span
from jaxmlp.check.limits import RuleError

Binding = Mapping[str, int]


def bind(pattern: Ref, entry: Sequence[Any]) -> Binding | None:
    """The values of the letters that make `pattern` cover `entry`, if there are any."""
    binding: dict[str, int] = {}
    for wanted, found in zip(pattern.indices, entry, strict=False):
        if isinstance(wanted, Span):
            fits = wanted == Span() or (
                isinstance(found, int) and wanted.within(range(found, found + 1))
            )
        else:
            fits = (
                binding.setdefault(wanted, found) if isinstance(wanted, str) else wanted
            ) == found
        if not fits:
            return None
    return binding


def overrides(narrow: Equation, wide: Equation) -> bool:
    """Whether `narrow` is for a slice of what `wide` states, as a1[0,n] is of a1[k,n]."""

    def covers(first: Ref, second: Ref) -> bool:
        spans = [i for i in second.indices if isinstance(i, Span)]
        entry = [f"any {n}" if i in spans else i for n, i in enumerate(second.indices)]
        return bind(first, entry + [f"any {n}" for n in range(len(entry), 4)]) is not None

    return covers(wide.target, narrow.target) and not covers(narrow.target, wide.target)


def require_definable(definitions: Sequence[Equation], given: Iterable[str]) -> None:
    """Refuse a definition of a given name, or with a left side that is not a name and letters."""
    taken = set(given)
    first: dict[str, Equation] = {}
    for equation in definitions:
        name, indices = equation.target.name, equation.target.indices
        if name in taken:
            raise RuleError(equation.line, f"{name} is given, and cannot be defined.")
        if any(isinstance(index, Span | Shift) for index in indices):
            raise RuleError(
                equation.line, f"an index of {name} on the left must be a letter or a number."
            )
        if len((earlier := first.setdefault(name, equation)).target.indices) != len(indices):
            cause = f"line {earlier.line} defines {earlier.target}, with another number of indices."
            raise RuleError(equation.line, cause)
    require_distinct(definitions)


def require_distinct(equations: Sequence[Equation]) -> None:
    """Refuse the same left side twice: a1[k,0] and a1[j,0], or W and W[i,j]."""
    stated: dict[Ref, Equation] = {}
    for equation in equations:
        at = equation.target.indices
        slots = [str(at.index(i)) if isinstance(i, str) else i for i in at]
        slots += [Span()] * (limits.INDICES - len(at))
        key = Ref(
            equation.target.name, tuple(str(n) if i == Span() else i for n, i in enumerate(slots))
        )
        if (earlier := stated.setdefault(key, equation)) is not equation:
            raise RuleError(equation.line, f"line {earlier.line} already states {equation.target}.")
