"""`jaxmlp check`: the verdict on hand-derived update rules."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jaxmlp.errors import InputError
from jaxmlp.files import plain


def check(
    network: Annotated[
        str, typer.Option(help="regression, classification or sigmoid-squared.", show_default=False)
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
        typer.Option(
            help="Inputs, hidden units and outputs.",
            show_default="2,3,1 for regression, else 2,3,3",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdicts as JSON.")] = False,
    template: Annotated[
        bool, typer.Option("--template", help="Print a rule file to fill in.")
    ] = False,
) -> None:
    """Say whether hand-derived update rules are right, and if not, what the slip is."""
    from jaxmlp.check.describe import describe_class, describe_file, printable
    from jaxmlp.check.judge import check_file
    from jaxmlp.check.network import Network
    from jaxmlp.check.template import blank_rules

    chosen = Network.named(network, None if sizes is None else _sizes(sizes))
    if template == bool(rules):
        raise InputError("Give either rule files to check, or --template for one to fill in.")
    if not rules:
        typer.echo(blank_rules(chosen), nl=False)
        return

    results = [check_file(path, chosen) for path in rules]
    verdict = max((result.verdict for result in results), key=["right", "wrong", "unusable"].index)
    if as_json:
        head = {"format": 1, "network": chosen.kind, "sizes": chosen.sizes, "verdict": verdict}
        typer.echo(json.dumps(plain(head | {"files": [asdict(r) for r in results]}), indent=1))
    elif len(results) > 1:
        typer.echo(describe_class(results))
    elif verdict != "unusable":
        typer.echo(describe_file(results[0], chosen))
    if verdict == "unusable":
        raise InputError("\n".join(printable(f"{r.file}: {r.error}") for r in results if r.error))
    if verdict == "wrong":
        raise typer.Exit(1)


def _sizes(text: str) -> tuple[int, ...]:
    try:
        return tuple(int(size) for size in text.split(","))
    except ValueError as error:
        raise InputError(f"--sizes must be whole numbers such as 2,3,3; got {text!r}.") from error
