"""Which equation states which entry, when some are for slices such as a1[0,n]."""

from collections.abc import Mapping, Sequence

from jaxmlp.check import limits
from jaxmlp.check.expressions import Equation, Index, Ref
from jaxmlp.check.limits import Budget, RuleError
from jaxmlp.check.network import WEIGHTS, Network
from jaxmlp.errors import InputError

Binding = Mapping[str, Index]


def at_indices(ref: Ref, binding: Binding) -> Ref:
    """`ref` with each letter replaced by its value."""
    return Ref(ref.name, tuple(binding[i] if isinstance(i, str) else i for i in ref.indices))


def bind(pattern: Ref, entry: Ref) -> Binding | None:
    """The values of the letters that make `pattern` equal `entry`, if there are any."""
    binding: dict[str, Index] = {}
    for wanted, found in zip(pattern.indices, entry.indices, strict=True):
        if (binding.setdefault(wanted, found) if isinstance(wanted, str) else wanted) != found:
            return None
    return binding


def governing(equations: Sequence[Equation], entry: Ref, budget: Budget) -> list[Equation]:
    """The equations that state `entry`. One for a slice overrides one for more than that slice."""
    matching = [equation for equation in equations if bind(equation.target, entry) is not None]
    budget.spend(len(matching) ** 2)

    def overrides(narrow: Equation, wide: Equation) -> bool:
        return bind(wide.target, narrow.target) is not None and (
            bind(narrow.target, wide.target) is None
        )

    return [wide for wide in matching if not any(overrides(other, wide) for other in matching)]


def assign_weights(
    equations: Sequence[Equation], network: Network
) -> list[tuple[Equation, list[Ref]]]:
    """Each update rule, and the weights that it states."""
    rules = [equation for equation in equations if equation.target.name in WEIGHTS]
    stated: dict[int, list[Ref]] = {rule.line: [] for rule in rules}
    missing = []
    for weight in network.entries(*WEIGHTS):
        own = [rule for rule in rules if rule.target.name == weight.name]
        found = governing(own, weight, Budget(limits.TERMS))
        if not found:
            missing.append(weight)
        for rule in found:
            stated[rule.line].append(weight)
    if missing:
        raise InputError(f"has no rule for {network.list_weights(missing)}.")
    for rule in rules:
        if not stated[rule.line]:
            raise RuleError(rule.line, f"other lines already state every weight of {rule.target}.")
    return [(rule, stated[rule.line]) for rule in rules]
