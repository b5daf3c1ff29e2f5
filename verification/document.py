"""The content of part1.pdf."""

from pathlib import Path
from typing import Any

from jaxmlp.check.network import HIDDEN_LAYER, Network
from jaxmlp.check.parse import parse_formula, parse_network, parse_rules
from jaxmlp.report.pdf import write_pdf
from verification.derivations import (
    CLASSIFICATION,
    DERIVATIONS,
    REGRESSION,
    SHARED,
    Chain,
    Derivation,
)
from verification.example import worked_example
from verification.typeset import typeset

TEMPLATE = Path(__file__).with_name("part1.typ")


def write_document(results: dict[str, Any], out: Path) -> None:
    """Typeset the derivations, a worked example and the `results` of their checks."""
    network = Network.named(CLASSIFICATION.kind)
    content = {
        "hidden_layer": _equations(network)[: len(HIDDEN_LAYER)],
        "shared": [_chain(chain, network) for chain in SHARED],
        "derivations": [_derivation(derivation) for derivation in DERIVATIONS],
        "examples": {d.kind: worked_example(d) for d in (REGRESSION, CLASSIFICATION)},
        "results": results,
    }
    write_pdf(TEMPLATE, content, out, {"style.typ": TEMPLATE.with_name("style.typ").read_bytes()})


def _derivation(derivation: Derivation) -> dict[str, Any]:
    network = Network.named(derivation.kind)
    rules = parse_rules("\n".join(derivation.rules), network)
    return {
        "kind": derivation.kind,
        "title": derivation.title,
        "introduction": derivation.introduction,
        "output_layer": _equations(network)[len(HIDDEN_LAYER) :],
        "chains": [_chain(chain, network) for chain in derivation.chains],
        "rules": [f"{typeset(rule.target)} &<- {typeset(rule.value)}" for rule in rules],
    }


def _equations(network: Network) -> list[str]:
    return [f"{typeset(e.target)} = {typeset(e.value)}" for e in parse_network(network)]


def _chain(chain: Chain, network: Network) -> dict[str, Any]:
    def maths(source: str) -> str:
        return typeset(parse_formula(source, network, "".join(chain.letters)))

    steps = [{"formula": maths(step.formula), "reason": step.reason} for step in chain.steps]
    return {"name": chain.name, "lead": chain.lead, "start": maths(chain.start), "steps": steps}
