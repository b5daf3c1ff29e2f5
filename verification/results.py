"""The checks' outcomes as the rows of two tables, for the terminal and for the PDF."""

import itertools
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from jaxmlp.check.sample import TOLERANCE
from jaxmlp.nets.activations import ACTIVATIONS
from verification.backprop import LOSSES, Comparison
from verification.checks import NETWORKS, Finding, Outcome


def tabulate(outcomes: Sequence[Outcome], comparisons: Sequence[Comparison]) -> dict[str, Any]:
    """Both tables, each with its heading row first, and a line for each failure."""
    derivations = [["Network", "Sizes", "Steps proved", "Error", "Weights proved", "Error"]]
    failures = []
    for outcome in outcomes:
        steps, rules = outcome.steps, outcome.rules
        weights = sum(rule.equalities for rule in rules if rule.proved)
        derivations.append(
            [
                outcome.network.name,
                _sizes(outcome.network.sizes),
                f"{sum(step.proved for step in steps)} of {len(steps)}",
                _worst(steps),
                f"{weights} of {sum(rule.equalities for rule in rules)}",
                _worst(rules),
            ]
        )
        for finding in steps + rules:
            if not finding.proved:
                failures.append(f"{outcome.network}: not proved: {finding.claim}")
            if not finding.agrees:
                failures.append(f"{outcome.network}: off by {finding.error:.1e}: {finding.claim}")

    backprop = [["Sizes", *ACTIVATIONS]]
    for sizes, group in itertools.groupby(comparisons, lambda c: c.sizes):
        by_activation = itertools.groupby(group, lambda c: c.activation)
        backprop.append([_sizes(sizes), *(_worst(list(losses)) for _, losses in by_activation)])
    failures += [
        f"backpropagation {_sizes(c.sizes)}, {c.activation}, {c.loss}: off by {c.error:.1e}"
        for c in comparisons
        if c.error > TOLERANCE
    ]
    facts = {"networks": f"{NETWORKS:,}", "tolerance": f"{TOLERANCE:g}", "losses": len(LOSSES)}
    return facts | {"derivations": derivations, "backprop": backprop, "failures": failures}


def show(results: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False)
    titles = {
        "derivations": "Derivations: proved by exact algebra, and compared with jax.grad",
        "backprop": f"Matrix backpropagation against jax.grad: worst of {results['losses']} losses",
    }
    for key, title in titles.items():
        heading, *rows = results[key]
        table = Table(*heading, title=title, title_justify="left", box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*row)
        console.print(table)
    print(
        f"Each error is the worst of {results['networks']} random networks in float64, relative "
        f"to the gradient's size.\nThe limit is {results['tolerance']}."
    )
    print("\n".join(f"FAILED {line}" for line in results["failures"]) or "Every check passed.")


def _worst(items: Sequence[Finding] | Sequence[Comparison]) -> str:
    return f"{max(item.error for item in items):.1e}"


def _sizes(sizes: Sequence[int]) -> str:
    return "-".join(map(str, sizes))
