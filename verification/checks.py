"""Proving each step and rule of a derivation, and, apart from that, comparing it with jax.grad."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxmlp.check.answer import Answer
from jaxmlp.check.autodiff import derivatives, descended
from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.circuit import Node, ordered
from jaxmlp.check.language.expressions import Equation
from jaxmlp.check.language.parse import parse
from jaxmlp.check.network import Derivative, Network
from jaxmlp.check.prove import Proof
from jaxmlp.check.sample import TOLERANCE, Sample, draw, worst_error
from verification.derivations import SHARED, Chain, Derivation

NETWORKS = 1_000


@dataclass(frozen=True)
class Finding:
    """The outcome for one step or rule."""

    claim: str
    equalities: int  # one for each value of its indices
    proved: bool
    error: float  # the worst over all networks, relative to the size of the true derivative

    @property
    def agrees(self) -> bool:
        return self.error <= TOLERANCE


@dataclass(frozen=True)
class Outcome:
    """One derivation, checked at one set of layer sizes."""

    network: Network
    steps: list[Finding]
    rules: list[Finding]


def check_derivation(derivation: Derivation) -> list[Outcome]:
    outcomes = []
    for sizes in derivation.sizes:
        sample = random_networks(ready_network(derivation.kind, sizes))
        steps = [
            step for chain in SHARED + derivation.chains for step in check_chain(chain, sample)
        ]
        outcomes.append(Outcome(sample.network, steps, check_final_rules(derivation.rules, sample)))
    return outcomes


def random_networks(network: Network) -> Sample:
    return draw(network, NETWORKS)


def parse_formula(source: str, network: Network, letters: str = "") -> Equation:
    """One formula over the index `letters`, in which `d(u, v)` is ∂u/∂v."""
    left = f"formula[{','.join(letters)}]" if letters else "formula"
    return parse(f"{left} = {source}", network.names())[1][0]


def check_chain(chain: Chain, sample: Sample) -> list[Finding]:
    """Prove each step equal to the one before, and compare it with JAX's value of the start."""
    network = sample.network
    bindings = [
        dict(zip(chain.letters, indices, strict=True))
        for indices in itertools.product(*(network.ranges[x] for x in chain.letters.values()))
    ]
    unroller, nodes = network.unroller([]), []
    unroller.derivative = network.derivative
    for source in [chain.start, *(step.formula for step in chain.steps)]:
        formula = parse_formula(source, network, "".join(chain.letters))
        nodes.append([unroller.equation(formula, binding).nodes[0] for binding in bindings])

    proofs = {s.needs_label_sum: Proof.start(network, s.needs_label_sum) for s in chain.steps}
    values = _with_jax_derivatives(sample, [node for step in nodes for node in step])
    truth = values.floats(nodes[0])
    return [
        Finding(
            f"{chain.start} = {step.formula}",
            len(bindings),
            all(map(proofs[step.needs_label_sum].equal, before, after)),
            worst_error(values.floats(after), truth, np.abs(truth).max(axis=0)),
        )
        for step, (before, after) in zip(chain.steps, itertools.pairwise(nodes), strict=True)
    ]


def check_final_rules(rules: Sequence[str], sample: Sample) -> list[Finding]:
    """Prove and compare each rule for every weight, which the rules must cover between them."""
    network = sample.network
    answer, proof = Answer.read("\n".join(rules), network), Proof.start(network, True)
    stated = [answer.new_weights(rule) for rule in answer.rules]
    if missing := set(network.weights).difference(*stated):
        raise ValueError(f"There is no rule for {network.list_weights(missing)}.")
    return [
        Finding(
            rule,
            len(new),
            all(proof.equal(node, network.updated[weight]) for weight, node in new.items()),
            worst_error(
                sample.take(slice(None)).floats(list(new.values())),
                np.stack([descended(sample, weight) for weight in new]),
                sample.step_size,
            ),
        )
        for rule, new in zip(rules, stated, strict=True)
    ]


def _with_jax_derivatives(sample: Sample, formulas: list[Node]) -> Sample:
    """`sample`, with JAX's value in place of the symbolic one for each ∂u/∂v in `formulas`."""
    partials = [node for node in ordered(formulas) if isinstance(node.label, Derivative)]
    by_jax = {node: derivatives(sample)(*node.label) for node in partials}
    return Sample(sample.network, {**sample.given, **by_jax})
