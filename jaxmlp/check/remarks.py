"""The lines of a file that are not rules. None of them is passed over in silence."""

import re
from collections.abc import Collection, Iterator

from jaxmlp.check.answer import Answer
from jaxmlp.check.evidence import Evidence
from jaxmlp.check.language.expressions import Equation, Partial, Ref, parts
from jaxmlp.check.language.names import LOSS, LOSS_NAMES
from jaxmlp.check.limits import Fault, RuleError
from jaxmlp.check.results import Remark
from jaxmlp.check.tensors import Tensor


def other_lines(answer: Answer, evidence: Evidence, rules: Collection[Equation]) -> list[Remark]:
    """Remarks on each line besides the `rules`, and on lines that override others."""
    for equation in answer.definitions:
        if equation.is_identity:  # writing it out brings its sides before _chains
            with answer.unroller.within(equation):
                answer.unroller.whole(equation.target.name)
    unroller = answer.unroller
    found = [*_restatements(answer, evidence), *_derivatives(answer, evidence, rules)]
    idle = [e for e in answer.definitions if e not in rules and e not in unroller.used]
    for equation in idle:
        if _is_the_networks(equation, answer, evidence):
            found.append(Remark(equation.line, "note", f"{equation.target} is as in the network."))
            unroller.used.add(equation)
    found += [*_chains(answer, evidence), *_old_weights(answer)]
    for equation in idle:
        if equation not in unroller.used:
            text = f"no rule uses {equation.target}. Use it, or delete the line."
            found.append(Remark(equation.line, "unused", text))
    for wide, narrow in unroller.overridden:
        text = f"line {narrow.line} overrides it for {narrow.target}."
        found.append(Remark(wide.line, "note", text))
    return found


def _old_weights(answer: Answer) -> Iterator[Remark]:
    """Lines in matrix form look like a program, in which their order would matter."""
    for rule in answer.rules:
        update = rule.equation
        if update.target != Ref(rule.weight):
            continue
        for later in (equation for equation in answer.equations if not equation.is_identity):
            names = {part.name for part in parts(later.value) if isinstance(part, Ref)}
            if later.line > update.line and rule.weight in names - {later.target.name}:
                text = f"{rule.weight} is the old one here. In a program, line {update.line}"
                yield Remark(later.line, "note", f"{text} would already have changed it.")


def _restatements(answer: Answer, evidence: Evidence) -> Iterator[Remark]:
    """A homework often repeats the forward pass, which must then be the network's."""
    for equation in answer.restated:
        name = equation.target.name
        rivals = [other for other in answer.restated if other.target.name == name]
        if not _states(equation, answer.network.values[name], rivals, answer, evidence):
            cause = (
                f"{name} is given, and this line says something else of it. Choose another name."
            )
            raise RuleError(equation.line, cause)
        yield Remark(equation.line, "note", f"{equation.target} is as in the network.")


def _derivatives(
    answer: Answer, evidence: Evidence, rules: Collection[Equation]
) -> Iterator[Remark]:
    """A true ∂u/∂v need not be used. A false ∂E/∂v is a mistake, whatever the rules make of it."""
    network, unroller = answer.network, answer.unroller
    for equation in answer.definitions:
        found = re.fullmatch("d(.*)/d(.*)", name := equation.target.name)
        if not found or equation in rules:
            continue
        used = set(unroller.used)
        try:
            true = network.derivative(*map(Ref, found.groups()))
            holds = _states(equation, true, unroller.stated[name], answer, evidence)
        except (Fault, RuleError):  # it is of the file's own names, or in a layout of its own
            unroller.used = used
            continue
        if holds and equation not in used:
            unroller.used.add(equation)
            yield Remark(
                equation.line, "note", f"{equation.target} is right, though no rule uses it."
            )
        elif not holds and found[1] == LOSS:
            unroller.used.add(equation)
            yield Remark(equation.line, "unequal", f"{equation.target} is not that derivative.")


def _states(
    equation: Equation, true: Tensor, rivals: list[Equation], answer: Answer, evidence: Evidence
) -> bool:
    stated = answer.entries(equation, true, rivals)
    return bool(stated) and all(evidence.equal(x, true.entries[at]) for at, x in stated.items())


def _chains(answer: Answer, evidence: Evidence) -> Iterator[Remark]:
    """In `a = b = c`, c is what counts, and b must equal it. There ∂u/∂v is the true derivative."""
    unroller = answer.unroller
    for equation, binding, last in unroller.chains:  # it grows as steps need more lines
        for step in equation.steps:
            unroller.derivative = answer.network.derivative
            try:
                with unroller.within(equation):
                    nodes = unroller.value(step, binding).spread(last.shape)
            except RuleError as error:
                # A chain rule between matrices is shorthand, which need not have a value.
                if any(isinstance(part, Partial) for part in parts(step)):
                    text = f"only its last side is checked: {error.cause}"
                    yield Remark(equation.line, "note", text)
                else:
                    yield Remark(equation.line, "unequal", error.cause)
                continue
            finally:
                unroller.derivative = None
            if nodes is None or not all(map(evidence.equal, nodes, last.nodes)):
                yield Remark(equation.line, "unequal", "its sides are not all equal.")


def _is_the_networks(equation: Equation, answer: Answer, evidence: Evidence) -> bool:
    """Whether the line states the loss, or names a pre-activation for use in a ∂E/∂z."""
    network, name = answer.network, equation.target.name
    if name in LOSS_NAMES:
        candidates = [[network.loss]]
    elif name in answer.mentioned_in_derivatives():
        candidates = [[unit.operands[1] for unit in units] for units in network.layers]
    else:
        return False
    used = set(answer.unroller.used)
    try:
        with answer.unroller.within(equation):
            nodes = answer.unroller.whole(name).nodes
    except RuleError:
        nodes = []
    if any(len(c) == len(nodes) and all(map(evidence.equal, nodes, c)) for c in candidates):
        return True
    answer.unroller.used = used
    return False
