"""The verdict on each rule of a file.

Algebra decides wherever it can, and jax.grad where it cannot. The heavy imports wait until they
are needed: a file that does not parse loads neither SymPy nor JAX, and a proved one only SymPy.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from jaxmlp.check import limits
from jaxmlp.check.expressions import Equation, Ref
from jaxmlp.check.limits import Budget, RuleError
from jaxmlp.check.network import Network
from jaxmlp.check.parse import parse_rules, read_rules
from jaxmlp.check.results import FileVerdict, RuleVerdict, Slip
from jaxmlp.check.slices import assign_weights
from jaxmlp.check.unroll import Case, Circuit, OutOfRange
from jaxmlp.errors import InputError

if TYPE_CHECKING:
    from jaxmlp.check.evidence import Evidence

ONE_HOT_ONLY = "It holds for one-hot labels, but not for all labels that sum to 1."
BIASES = Slip("only the biases wrong", "row 0 belongs to the bias unit, whose output is always 1")


def check_file(path: Path, network: Network) -> FileVerdict:
    """The verdict on a rule file. An unusable one gets a verdict too, with the cause."""
    try:
        rules = check_rules(read_rules(path), network)
    except InputError as error:
        return FileVerdict(str(path), "unusable", error=str(error))
    right = all(rule.verdict == "right" for rule in rules)
    return FileVerdict(str(path), "right" if right else "wrong", rules)


def check_rules(text: str, network: Network) -> list[RuleVerdict]:
    """A verdict for each update rule in `text`. Raises InputError if the text is unusable."""
    equations = parse_rules(text, network)
    circuit, budget = Circuit(network, equations), Budget(limits.SWAP_TERMS)
    rules = []
    for rule, weights in assign_weights(equations, network):
        try:
            rules.append((rule, weights, circuit.cases(rule, weights)))
        except OutOfRange as error:
            for slip in _swaps(equations, rule, weights, network, budget):
                cause = f"{error.cause} The slip is {slip.name}: {slip.explanation}."
                raise RuleError(error.line, cause) from error
            raise

    from jaxmlp.check.evidence import Evidence

    evidence = Evidence(circuit)
    verdicts = []
    for rule, weights, cases in rules:
        verdict = _judge(rule, cases, evidence)
        if verdict.verdict == "wrong" and not verdict.slips:
            verdict = replace(verdict, slips=_swaps(equations, rule, weights, network, budget))
        verdicts.append(verdict)
    return [_with_bias_slip(verdict, verdicts, network) for verdict in verdicts]


def _judge(rule: Equation, cases: list[Case], evidence: "Evidence") -> RuleVerdict:
    decided = all(evidence.exact(case) is not None for case in cases)
    weights = list(dict.fromkeys(str(case.weight) for case in cases))
    right = RuleVerdict(
        rule.line, str(rule.target), "right", "proved" if decided else "numerical", weights
    )
    wrong = [case for case in cases if not evidence.holds(case)]
    if not wrong:
        return right
    if evidence.network.softmax:
        wrong = [case for case in cases if not evidence.holds(case, one_hot=True)]
        if not wrong:
            return replace(right, note=ONE_HOT_ONLY)
    first_readings = {case.weight: case for case in reversed(wrong)}
    wrong = [case for case in wrong if first_readings[case.weight] is case]
    note = None
    if wrong[0].output is not None:
        note = f"An output's index is not summed over; here it is read as {wrong[0].output}."
    return replace(
        right,
        verdict="wrong",
        method="numerical" if evidence.exact(wrong[0]) is None else "proved",
        wrong_weights=[str(case.weight) for case in wrong],
        slips=evidence.slips(wrong),
        counterexample=evidence.counterexample(wrong[0]),
        note=note,
    )


def _swaps(
    equations: Sequence[Equation],
    rule: Equation,
    weights: list[Ref],
    network: Network,
    budget: Budget,
) -> list[Slip]:
    from jaxmlp.check.compare import random_sample
    from jaxmlp.check.swaps import find_swap

    return find_swap(equations, rule, weights, random_sample(network, network.softmax), budget)


def _with_bias_slip(
    verdict: RuleVerdict, verdicts: list[RuleVerdict], network: Network
) -> RuleVerdict:
    """Whether only biases are wrong depends on every rule for the same matrix."""
    matrix = verdict.rule.partition("[")[0]
    others = {str(weight) for weight in network.entries(matrix) if weight.indices[0] != 0}
    if verdict.verdict == "right" or any(others.intersection(v.wrong_weights) for v in verdicts):
        return verdict
    return replace(verdict, slips=[BIASES, *verdict.slips])
