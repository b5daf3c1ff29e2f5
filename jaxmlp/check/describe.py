"""Verdicts as text for the terminal."""

import math
from collections.abc import Sequence
from typing import Any

from jaxmlp.check.network import Network
from jaxmlp.check.results import Counterexample, FileVerdict, RuleVerdict

RIGHT = {"proved": "right (proved)", "numerical": "right (equal numerically, not proved)"}


def describe_file(result: FileVerdict, network: Network) -> str:
    """Each rule's verdict in full."""
    lines = [f"{printable(result.file)}, for the {network} network"]
    for rule in result.rules:
        verdict = RIGHT[rule.method] if rule.verdict == "right" else "wrong"
        lines.append(f"line {rule.line}: {rule.rule} is {verdict}")
        lines += [f"  {detail}" for detail in _details(rule, network)]
    return "\n".join(lines)


def describe_class(results: Sequence[FileVerdict]) -> str:
    """A row for each file, and the totals."""
    names = [printable(result.file) for result in results]
    width = max(map(len, names))
    rows = [
        f"{name:{width}}  {result.verdict:8}  {printable(_summary(result))}"
        for name, result in zip(names, results, strict=True)
    ]
    verdicts = [result.verdict for result in results]
    totals = ", ".join(f"{verdicts.count(v)} {v}" for v in ("right", "wrong", "unusable"))
    return "\n".join([*rows, f"{len(results)} files: {totals}"])


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that a file's name cannot forge a row."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _summary(result: FileVerdict) -> str:
    if result.error:
        return result.error
    if result.verdict == "right":
        proved = all(rule.method == "proved" for rule in result.rules)
        caveat = ", for one-hot labels only" * any(rule.note for rule in result.rules)
        return ("proved" if proved else "equal numerically") + caveat
    return "; ".join(
        f"line {rule.line}: {', '.join(slip.name for slip in rule.slips) or 'no known slip'}"
        for rule in result.rules
        if rule.verdict == "wrong"
    )


def _details(rule: RuleVerdict, network: Network) -> list[str]:
    lines = []
    if rule.counterexample:
        count = f"{len(rule.wrong_weights)} of its {len(rule.weights)}"
        lines.append(f"Weights affected: {network.list_weights(rule.wrong_weights)} ({count})")
        lines += [f"Slip: {slip.name} ({slip.explanation})" for slip in rule.slips]
        lines += _counterexample(rule.counterexample)
    return [*lines, rule.note] if rule.note else lines


def _counterexample(example: Counterexample) -> list[str]:
    given = [f"{name} = {_numbers(value)}" for name, value in example.given.items()]
    found, expected = _numbers(example.found), _numbers(example.expected)
    if not math.isfinite(example.found):
        found = "no finite value"
    elif found == expected:
        found += f" {'-+'[example.difference > 0]} {abs(example.difference):.3g}"
    return [
        f"Counterexample: {', '.join(given[:3])}",
        f"  {given[3]} (from column 1)",
        f"  {given[4]}",
        f"  For {example.weight} the rule gives {found}; gradient descent gives {expected}.",
    ]


def _numbers(value: Any) -> str:
    return f"[{', '.join(map(_numbers, value))}]" if isinstance(value, list) else f"{value:.8g}"
