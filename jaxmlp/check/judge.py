"""The verdict on a rule file, and on each of its rules."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from jaxmlp.check import limits
from jaxmlp.check.answer import Answer, Rule
from jaxmlp.check.circuit import Node, ordered, require_small
from jaxmlp.check.diagnose import diagnose
from jaxmlp.check.evidence import Evidence
from jaxmlp.check.language.expressions import Ref, parts
from jaxmlp.check.language.lines import read_text
from jaxmlp.check.language.names import lookalikes
from jaxmlp.check.limits import RuleError
from jaxmlp.check.mistakes import find_mistakes
from jaxmlp.check.network import Network
from jaxmlp.check.remarks import other_lines
from jaxmlp.check.repairs import SWAP, Repairs
from jaxmlp.check.results import FileVerdict, Remark, RuleVerdict, Slip
from jaxmlp.check.slips import MISSING_SUM, TRANSPOSE
from jaxmlp.check.unroll import Loose, OutOfRange, Unfinished
from jaxmlp.errors import InputError

ONE_HOT_ONLY = "It holds for one-hot labels, but not for all labels that sum to 1."
BIASES = Slip("only the biases wrong", "row 0 belongs to the bias unit, whose output is always 1")


def check_file(path: Path, network: Network) -> FileVerdict:
    """The verdict on a rule file. An unusable one gets a verdict too, with the cause."""
    try:
        return replace(check_text(read_text(path), network), file=str(path))
    except InputError as error:
        return FileVerdict(str(path), "unusable", error=str(error))


def check_text(text: str, network: Network) -> FileVerdict:
    """The verdict on the rules in `text`. Raises InputError if the text is unusable."""
    try:
        return _check(Answer.read(text, network))
    except RuleError:
        # If O_2 makes no sense as the network's O2, it may be a name of the file's own.
        if own := lookalikes(text, network.values):
            with suppress(InputError):
                result = _check(Answer.read(text, network, verbatim=own))
                if all(remark.kind != "unused" for remark in result.remarks):
                    return result
        raise


def _check(answer: Answer) -> FileVerdict:
    network = answer.network
    evidence, repairs = Evidence(network), Repairs(answer)
    stated, remarks = _write_out(answer, repairs)
    remarks += answer.remarks + other_lines(answer, evidence, {r.equation for r in answer.rules})
    verdicts = {rule: _judge(rule, new, answer, evidence, repairs) for rule, new in stated.items()}

    wrong = [rule for rule, verdict in verdicts.items() if verdict.verdict == "wrong"]
    mistakes, follows = find_mistakes(answer, stated, wrong) if wrong else ([], {})
    for rule in wrong:
        slips = [BIASES] * _only_biases(rule, verdicts, network) + verdicts[rule].slips
        verdicts[rule] = replace(verdicts[rule], slips=slips, follows_from=follows.get(rule, []))

    covered = {weight for new in stated.values() for weight in new}
    missing = [str(weight) for weight in network.weights if weight not in covered]
    remarks = sorted(dict.fromkeys(remarks), key=lambda remark: remark.line)
    kinds = {remark.kind for remark in remarks}
    found = FileVerdict("", "right", [*verdicts.values()], None, missing, mistakes, remarks)
    if wrong or "unequal" in kinds:
        return replace(found, verdict="wrong")
    return replace(found, verdict="incomplete") if missing or kinds - {"note"} else found


def _write_out(
    answer: Answer, repairs: Repairs
) -> tuple[dict[Rule, dict[Ref, Node]], list[Remark]]:
    """The new weights by each finished rule, and a remark for each unfinished one."""
    stated, unfinished = {}, []
    for rule in answer.rules:
        try:
            stated[rule] = answer.new_weights(rule)
        except Unfinished as error:
            unfinished.append(error)
            continue
        except OutOfRange as error:
            slips = repairs.find(rule)
            named = "".join(f" The slip is {slip.name}: {slip.explanation}." for slip in slips)
            raise RuleError(error.line, error.cause + named) from error
        if not stated[rule]:
            cause = f"other lines already state every weight of {rule.equation.target}."
            raise RuleError(rule.equation.line, cause)
    if not stated:
        weights = ", ".join(answer.network.roles["weight"][:12])
        raise unfinished[0] if unfinished else InputError(f"has no rule for {weights}.")
    nodes = ordered(node for new in stated.values() for node in new.values())
    require_small(nodes, limits.OPERATIONS, answer.rules[-1].equation.line)
    return stated, [Remark(error.line, "unfinished", error.cause) for error in unfinished]


def _judge(
    rule: Rule, new: Mapping[Ref, Node], answer: Answer, evidence: Evidence, repairs: Repairs
) -> RuleVerdict:
    network, equation, note = answer.network, rule.equation, None
    with answer.unroller.within(equation):
        finding = evidence.examine(new, one_hot=False)
        if finding.wrong and network.one_hot:
            finding, note = evidence.examine(new, one_hot=True), ONE_HOT_ONLY
    verdict = RuleVerdict(
        equation.line,
        str(equation.target),
        "right",
        "proved" if finding.proved else "numerical",
        [*map(str, new)],
        note=note,
    )
    if finding.wrong:
        wrong = {weight: new[weight] for weight in finding.wrong}
        slips = _slips(wrong, answer, evidence) or repairs.find(rule)
        first = finding.wrong[0]
        verdict = replace(
            verdict,
            verdict="wrong",
            wrong_weights=[*map(str, wrong)],
            slips=slips,
            counterexample=evidence.counterexample(first, new[first], finding.witness),
            note=None,
        )
    return _with_loose_letter(verdict, new, answer)


def _slips(wrong: Mapping[Ref, Node], answer: Answer, evidence: Evidence) -> list[Slip]:
    one_hot = answer.network.one_hot
    slips = diagnose(answer.network, one_hot, list(wrong), evidence.excess(wrong, one_hot))
    if all(equation.target.indices for equation in answer.equations):  # no matrix form
        return [replace(slip, name=SWAP) if slip.name == TRANSPOSE else slip for slip in slips]
    return slips


def _with_loose_letter(
    verdict: RuleVerdict, new: Mapping[Ref, Node], answer: Answer
) -> RuleVerdict:
    """An error passed back with no sum around it is a slip. Any other loose letter is bad input."""
    if not any(equation.loose for equation in answer.equations):
        return verdict
    labels = (node.label for node in ordered(new.values()))
    if (loose := next((label for label in labels if isinstance(label, Loose)), None)) is None:
        return verdict
    line = (part for e in answer.equations if e.line == loose.line for part in parts(e.value))
    weights = [p for p in line if isinstance(p, Ref) and p.name in answer.network.roles["weight"]]
    passes_back = any(loose.letter in weight.indices for weight in weights)
    named = any(slip.name == MISSING_SUM for slip in verdict.slips)
    if verdict.verdict == "right" or not (passes_back or named):
        raise RuleError(loose.line, f"{loose}.")
    meanings = (
        f"It could mean sum(... for {loose.letter}) or one value; it is read as {loose.read_as}."
    )
    return replace(verdict, note=f"On line {loose.line}, {loose}. {meanings}")


def _only_biases(rule: Rule, verdicts: Mapping[Rule, RuleVerdict], network: Network) -> bool:
    """In a network with bias units: whether no rule for this matrix is wrong outside row 0."""
    if not any(network.values[name].nodes[0].constant for name in network.roles["input"]):
        return False
    wrong = [
        w
        for r, verdict in verdicts.items()
        if r.weight == rule.weight
        for w in verdict.wrong_weights
    ]
    return all(weight.startswith(f"{rule.weight}[0,") for weight in wrong)
