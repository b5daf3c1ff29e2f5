"""`jaxmlp check`: the verdict on hand-derived update rules."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jaxmlp.errors import InputError
from jaxmlp.files import plain
from jaxmlp.progress import announce, say


def check(
    network: Annotated[
        str,
        typer.Option(
            help="A network file, or a ready network: regression, classification, "
            "sigmoid-squared, logistic, half-squared, tanh or relu.",
            metavar="FILE|NAME",
            show_default=False,
        ),
    ],
    rules: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Rule files. Several get a row each.",
            metavar="RULES...",
            readable=False,
            show_default=False,
        ),
    ] = None,
    sizes: Annotated[
        str | None,
        typer.Option(help="The layers of a ready network, such as 2,3,3.", show_default=False),
    ] = None,
    marks: Annotated[
        Path | None,
        typer.Option(
            help="Write a gradebook: a row for each file, a column for each weight.",
            metavar="FILE.csv",
            readable=False,
            show_default=False,
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdicts as JSON.")] = False,
    template: Annotated[
        bool, typer.Option("--template", help="Print a rule file to fill in.")
    ] = False,
) -> None:
    """Say whether hand-derived update rules are right, and if not, what the slip is."""
    from jaxmlp.check.catalogue import find_network
    from jaxmlp.check.describe import describe_class, describe_file, one_line
    from jaxmlp.check.gradebook import check_rules
    from jaxmlp.check.results import VERDICTS
    from jaxmlp.check.template import blank_rules

    if template == bool(rules) or (template and marks):
        raise InputError("Give either rule files to check, or --template for one to fill in.")
    chosen = find_network(network, None if sizes is None else _sizes(sizes))
    results = check_rules(*rules or [], network=chosen, marks=marks)
    if template:
        say(blank_rules(chosen).rstrip())
        return

    verdict = max((result.verdict for result in results), key=VERDICTS.index)
    if as_json:
        head = {"format": 1, "network": chosen.name, "sizes": chosen.sizes, "verdict": verdict}
        say(json.dumps(plain(head | {"files": [asdict(r) for r in results]}), indent=1))
    elif len(results) > 1:
        say(describe_class(results, chosen))
    elif verdict != "unusable":
        say(describe_file(results[0], chosen))
    if marks:
        announce(f"Wrote {marks}")
    if verdict == "unusable":
        raise InputError("\n".join(one_line(f"{r.file}: {r.error}") for r in results if r.error))
    if verdict != "right":
        raise typer.Exit(1)


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(size) for size in text.split(","))
    except ValueError as error:
        raise InputError(f"--sizes must be whole numbers such as 2,3,3; got {text!r}.") from error
