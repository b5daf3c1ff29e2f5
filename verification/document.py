"""The content of part1.pdf."""

from pathlib import Path
from typing import Any

from jaxmlp.check.answer import Answer
from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.network import Network
from jaxmlp.report.pdf import write_pdf
from verification.checks import parse_formula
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
    network = ready_network(CLASSIFICATION.kind)
    content = {
        "hidden_layer": _equations(network, "X1", "O1", "X2"),
        "shared": [_chain(chain, network) for chain in SHARED],
        "derivations": [_derivation(derivation) for derivation in DERIVATIONS],
        "examples": {d.kind: worked_example(d) for d in (REGRESSION, CLASSIFICATION)},
        "results": results,
    }
    write_pdf(TEMPLATE, content, out, {"style.typ": TEMPLATE.with_name("style.typ").read_bytes()})


def _derivation(derivation: Derivation) -> dict[str, Any]:
    network = ready_network(derivation.kind)
    rules = Answer.read("\n".join(derivation.rules), network).equations
    return {
        "kind": derivation.kind,
        "title": derivation.title,
        "introduction": derivation.introduction,
        "output_layer": _equations(network, "O2", "E"),
        "chains": [_chain(chain, network) for chain in derivation.chains],
        "rules": [f"{typeset(rule.target)} &<- {typeset(rule.value)}" for rule in rules],
    }


def _equations(network: Network, *names: str) -> list[str]:
    stated = [next(e for e in network.equations if e.target.name == name) for name in names]
    return [f"{typeset(e.target)} = {typeset(e.value)}" for e in stated]


def _chain(chain: Chain, network: Network) -> dict[str, Any]:
    def maths(source: str) -> str:
        return typeset(parse_formula(source, network, "".join(chain.letters)).value)

    steps = [{"formula": maths(step.formula), "reason": step.reason} for step in chain.steps]
    return {"name": chain.name, "lead": chain.lead, "start": maths(chain.start), "steps": steps}
