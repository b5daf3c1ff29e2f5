"""What each line of a rule file is for: a rule, a definition, or the network stated again."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from jaxmlp.check.circuit import Node
from jaxmlp.check.language.expressions import Equation, Partial, Ref, Shift, Span, parts
from jaxmlp.check.language.names import LOSS_NAMES, OUTPUT_NAMES, RATE_NAMES, Names
from jaxmlp.check.language.parse import parse
from jaxmlp.check.language.prose import without_prose
from jaxmlp.check.limits import Budget, Fault, RuleError
from jaxmlp.check.network import ALPHA, Network
from jaxmlp.check.results import Remark
from jaxmlp.check.slices import bind, require_definable, require_distinct
from jaxmlp.check.tensors import Tensor, transpose_hint
from jaxmlp.errors import InputError

RATE = Ref("alpha")
Form = Literal["new value", "gradient", "step"]
# Names that stand for a weight's rule, where no line states one outright.
STAND_INS: dict[Form, str] = {
    "new value": "{0}_?(?:new|next|')|new_?{0}",
    "gradient": "(?:d|g|grad_?|nabla_?|d(?:E|L|J|C|loss)_?d){0}|{0}_?grad",
    "step": "Delta_?{0}",
}


@dataclass(frozen=True)
class Rule:
    equation: Equation
    weight: str
    form: Form


class Answer:
    """A rule file's equations, for one network."""

    def __init__(
        self, equations: Sequence[Equation], network: Network, budget: Budget | None = None
    ) -> None:
        self.equations, self.network = equations, network
        self.remarks: list[Remark] = []
        self.definitions = [e for e in equations if e.target.name not in network.values]
        updates = [e for e in equations if e.target.name in network.roles["weight"]]
        self.restated = [e for e in equations if e not in self.definitions and e not in updates]
        self.rules = [Rule(equation, equation.target.name, "new value") for equation in updates]
        for weight in network.roles["weight"]:
            gradients = [e for e in self.definitions if _is_gradient(e.target.name, weight)]
            self.rules += [Rule(equation, weight, "gradient") for equation in gradients]
            if not any(rule.weight == weight for rule in self.rules):
                self.rules += self._stand_ins(weight)
        self.rules.sort(key=lambda rule: rule.equation.line)
        rules = {rule.equation for rule in self.rules}
        require_definable([e for e in self.definitions if e not in rules], network.values)
        require_distinct([rule.equation for rule in self.rules])
        self.unroller = network.unroller(self.definitions, budget)

    @classmethod
    def read(cls, text: str, network: Network, verbatim: Collection[str] = ()) -> "Answer":
        """The answer in `text`. The names in `verbatim` are its own, whatever they look like."""
        names = network.names()
        names.verbatim = verbatim
        text, prose = without_prose(text, names.known)
        _, equations = parse(text, names)
        if not equations:
            raise InputError(
                "holds no equations. `jaxmlp check --template` prints a file to fill in."
            )
        # Beside alpha, a file's own `eta = 0.5` is a number like any other.
        spellings = ["alpha"] if "alpha" in names.read else RATE_NAMES
        rates = [e for e in equations if e.target.name in spellings and _sets_rate(e, network)]
        kept = [_with_argument(e, network) for e in equations if e not in rates]
        renamed = [replace(e, value=RATE) for e in rates if e.target.name != "alpha"]
        answer = cls(kept + renamed, network)
        answer.unroller.used.update(renamed)
        answer.remarks += [
            Remark(e.line, "note", "the rules are judged for any rate.") for e in rates
        ]
        answer.remarks += [
            Remark(line, "note", "its words are skipped, as prose.") for line in prose
        ]
        answer.remarks += _alias_notes(names, network)
        return answer

    def new_weights(self, rule: Rule) -> dict[Ref, Node]:
        """The value that `rule` gives each weight that it states."""
        same = [r.equation for r in self.rules if (r.weight, r.form) == (rule.weight, rule.form)]
        stated = {}
        weights = self.network.values[rule.weight]
        for at, node in self.entries(rule.equation, weights, same).items():
            old = weights.entries[at]
            with self.unroller.within(rule.equation):
                forms = {"new value": node, "gradient": old - ALPHA * node, "step": old + node}
            stated[Ref(rule.weight, at)] = forms[rule.form]
        return stated

    def entries(
        self, equation: Equation, array: Tensor, rivals: Sequence[Equation]
    ) -> dict[tuple[int, ...], Node]:
        """What `equation` says of each entry of `array` that no rival overrides."""
        target, name, unroller = equation.target, equation.target.name, self.unroller
        found: dict[tuple[int, ...], Node] = {}
        blocks: dict[tuple, list[tuple[int, ...]]] = {}
        with unroller.within(equation):
            if any(isinstance(index, Shift) for index in target.indices):
                raise Fault(
                    "an index on the left must be a letter, a number or a range such as 1:."
                )
            array.pick([Span() if isinstance(i, str) else i for i in target.indices], name)  # type: ignore[misc]
            for at, node in array.entries.items():
                binding = bind(target, at)
                if binding is not None and not (
                    node.constant and len(array.entries) > 1 and at != target.indices
                ):
                    blocks.setdefault(tuple(binding.items()), []).append(at)
            for letters, block in blocks.items():
                if not (own := [at for at in block if equation in unroller.governing(rivals, at)]):
                    continue
                binding = dict(letters)
                wanted = array.pick([binding.get(i, i) for i in target.indices], name)  # type: ignore[arg-type,misc]
                nodes = _fitted(unroller.equation(equation, binding), wanted, target)
                values = dict(zip(block, nodes, strict=True))
                found |= {at: values[at] for at in own}
        return found

    def mentioned_in_derivatives(self) -> set[str]:
        """The names in each ∂u/∂v, on either side of any line."""
        names = {
            name
            for equation in self.equations
            if (found := re.fullmatch("d(.*)/d(.*)", equation.target.name))
            for name in found.groups()
        }
        sides = (side for equation in self.equations for side in (equation.value, *equation.steps))
        partials = [part for side in sides for part in parts(side) if isinstance(part, Partial)]
        return names | {ref.name for partial in partials for ref in (partial.of, partial.by)}

    def _stand_ins(self, weight: str) -> Iterator[Rule]:
        for form, pattern in STAND_INS.items():
            pattern = pattern.format(re.escape(weight).replace("_", "_?"))
            for equation in self.definitions:
                if re.fullmatch(pattern, equation.target.name.replace("_", "")):
                    what = "step that is added to" if form == "step" else f"{form} of"
                    note = f"{equation.target.name} is read as the {what} {weight}."
                    self.remarks.append(Remark(equation.line, "note", note))
                    yield Rule(equation, weight, form)


def _sets_rate(equation: Equation, network: Network) -> bool:
    name = equation.target.name
    return (name == "alpha" or name not in network.values) and isinstance(equation.value, Fraction)


def _alias_notes(names: Names, network: Network) -> Iterator[Remark]:
    """How other names for the target and the output are read. Two for one thing are refused."""
    for alias, name in names.aliased.items():
        line = names.lines[alias]
        spellings = [other for other, meant in names.aliased.items() if meant == name]
        spellings = [name] * (name in names.read) + spellings
        if name in network.roles["target"]:
            if len(spellings) > 1:
                cause = f"Unknown name {alias!r}. It could mean the target, {name}, or the output."
                raise RuleError(line, f"{cause} Use the network's names.")
            yield Remark(line, "note", f"{alias} is read as the target, {name}.")
        elif alias in OUTPUT_NAMES:
            yield Remark(line, "note", f"{alias} is read as the output, {name}.")
        elif name == "alpha" and alias != spellings[0]:
            raise RuleError(line, f"{spellings[0]} and {alias} cannot both be the rate. Use one.")


def _with_argument(equation: Equation, network: Network) -> Equation:
    """An identity such as σ′(u) = ..., with something for its u."""
    if equation.is_identity and equation.parameter and equation.parameter not in network.values:
        u = next(iter(network.weights))  # any value that takes either sign
        *steps, value = (equation.applied(x, u) for x in (*equation.steps, equation.value))
        return replace(equation, value=value, steps=tuple(steps))
    return equation


def _is_gradient(name: str, weight: str) -> bool:
    return any(name == f"d{loss}/d{weight}" for loss in LOSS_NAMES)


def _fitted(value: Tensor, wanted: Tensor, target: Ref) -> list[Node]:
    if (nodes := value.spread(wanted.shape)) is None:
        hint = transpose_hint(value.shape, wanted.shape)
        raise Fault(
            f"the shapes do not fit: {target} is {wanted}, but the right side is {value}.{hint}"
        )
    return nodes
