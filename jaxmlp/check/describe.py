"""Verdicts as text for the terminal."""

import math
from collections.abc import Sequence
from typing import Any

from jaxmlp.check.network import Network
from jaxmlp.check.results import VERDICTS, Counterexample, FileVerdict, RuleVerdict

RIGHT = {"proved": "right (proved)", "numerical": "right (equal numerically, not proved)"}


def describe_file(result: FileVerdict, network: Network) -> str:
    """Each rule's verdict in full, and what else there is to say, in the order of the lines."""
    found = [(remark.line, [f"line {remark.line}: {remark.text}"]) for remark in result.remarks]
    shown: list[dict[str, Any]] = []
    for rule in result.rules:
        verdict = RIGHT[rule.method] if rule.verdict == "right" else "wrong"
        if rule.follows_from:
            verdict += f", but right given {_lines(rule.follows_from)}"
        details = [f"  {detail}" for detail in _details(rule, network, shown)]
        found.append((rule.line, [f"line {rule.line}: {rule.rule} is {verdict}", *details]))
    lines = [f"{result.file}, for the {network} network", *_mistakes(result)]
    lines += [text for _, texts in sorted(found, key=lambda item: item[0]) for text in texts]
    if result.missing:
        lines.append(f"Missing: there is no rule for {network.list_weights(result.missing)}.")
    if result.verdict == "incomplete":
        lines.append("The file is incomplete.")
    return "\n".join(map(one_line, lines))


def describe_class(results: Sequence[FileVerdict], network: Network) -> str:
    """A row for each file, and the totals."""
    names = [one_line(result.file) for result in results]
    width = max(map(len, names))
    rows = [
        f"{name:{width}}  {result.verdict:10}  {one_line(summary(result, network))}"
        for name, result in zip(names, results, strict=True)
    ]
    verdicts = [result.verdict for result in results]
    totals = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS)
    return "\n".join([*rows, f"{len(results)} files: {totals}"])


def one_line(text: str) -> str:
    """`text` with control characters spelled out, so that a file's name cannot forge a row."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def summary(result: FileVerdict, network: Network) -> str:
    """A file's verdict in one line."""
    if result.error:
        return result.error
    found = []
    if result.verdict == "right":
        proved = all(rule.method == "proved" for rule in result.rules)
        caveat = ", for one-hot labels only" * any(rule.note for rule in result.rules)
        found.append(("proved" if proved else "equal numerically") + caveat)
    for mistake in result.mistakes:
        rules = [rule for rule in result.rules if mistake.line in rule.follows_from]
        nearest = min(rules, key=lambda rule: (len(rule.follows_from), not rule.slips))
        found.append(f"line {mistake.line} ({mistake.name}): {_slip_names(nearest)}")
    others = [rule for rule in result.rules if rule.verdict == "wrong" and not rule.follows_from]
    found += [f"line {rule.line}: {_slip_names(rule)}" for rule in others]
    found += [f"line {r.line}: {r.kind}" for r in result.remarks if r.kind != "note"]
    if result.missing:
        found.append(f"no rule for {network.list_weights(result.missing)}")
    if noted := [remark.line for remark in result.remarks if remark.kind == "note"]:
        found.append(f"a note on {_lines(noted)}")
    return "; ".join(found)


def _slip_names(rule: RuleVerdict) -> str:
    return ", ".join(dict.fromkeys(slip.name for slip in rule.slips)) or "no known slip"


def _mistakes(result: FileVerdict) -> list[str]:
    lines: list[str] = []
    rest_follows = all(rule.verdict == "right" or rule.follows_from for rule in result.rules)
    for mistake in result.mistakes:
        rules = [rule.line for rule in result.rules if mistake.line in rule.follows_from]
        given = (
            f"the rules on {_lines(rules)} are"
            if len(rules) > 1
            else f"the rule on {_lines(rules)} is"
        )
        if rest_follows and len(result.mistakes) == 1:
            given = "the rest is"
        title = "Another mistake" if lines else "First mistake"
        lines.append(f"{title}: line {mistake.line}, {mistake.name}. Given it, {given} right.")
    return lines


def _lines(numbers: Sequence[int]) -> str:
    distinct = sorted(set(numbers))
    return f"line{'s' * (len(distinct) > 1)} {', '.join(map(str, distinct))}"


def _details(rule: RuleVerdict, network: Network, shown: list[dict[str, Any]]) -> list[str]:
    lines = []
    if rule.counterexample:
        count = f"{len(rule.wrong_weights)} of its {len(rule.weights)}"
        lines.append(f"Weights affected: {network.list_weights(rule.wrong_weights)} ({count})")
        lines += [f"Slip: {slip.name} ({slip.explanation})" for slip in rule.slips]
        lines += _counterexample(
            rule.counterexample, network, shown[-1:] == [rule.counterexample.given]
        )
        shown.append(rule.counterexample.given)
    return [*lines, rule.note] if rule.note else lines


def _counterexample(example: Counterexample, network: Network, as_before: bool) -> list[str]:
    given = {name: f"{name} = {_numbers(value)}" for name, value in example.given.items()}
    weights = []
    for name in network.roles["weight"]:
        start = (network.values[name].axes or [range(0)])[-1].start
        weights.append(f"  {given.pop(name)}" + f" (from column {start})" * bool(start))
    found, expected = _numbers(example.found), _numbers(example.expected)
    if not math.isfinite(example.found):
        found = "no finite value"
    elif found == expected:
        size = f"{abs(example.difference):.3g}" if example.difference else "less than 1e-85"
        found += f" {'-+'[example.difference >= 0]} {size}"
    values = [f"Counterexample: {', '.join(given.values())}", *weights]
    return [
        *(["Counterexample: the same numbers"] if as_before else values),
        f"  For {example.weight} the rule gives {found}; gradient descent gives {expected}.",
    ]


def _numbers(value: Any) -> str:
    return f"[{', '.join(map(_numbers, value))}]" if isinstance(value, list) else f"{value:.8g}"
