"""Proving each step and rule of a derivation, and, apart from that, comparing it with jax.grad."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxmlp.check.compare import TOLERANCE, Sample, draw, measure, worst_error
from jaxmlp.check.network import Network
from jaxmlp.check.parse import parse_formula, parse_rules
from jaxmlp.check.prove import Proof
from jaxmlp.check.slices import assign_weights
from jaxmlp.check.unroll import Circuit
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
        sample = random_networks(Network.named(derivation.kind, sizes))
        steps = [
            step for chain in SHARED + derivation.chains for step in check_chain(chain, sample)
        ]
        outcomes.append(Outcome(sample.network, steps, check_final_rules(derivation.rules, sample)))
    return outcomes


def random_networks(network: Network) -> Sample:
    return measure(network, draw(network, NETWORKS), every_derivative=True)


def check_chain(chain: Chain, sample: Sample) -> list[Finding]:
    """Prove each step equal to the one before, and compare it with JAX's value of the start."""
    network = sample.network
    ranges = network.ranges | {"units": network.ranges["hidden"][1:]}
    bindings = [
        dict(zip(chain.letters, indices, strict=True))
        for indices in itertools.product(*(ranges[name] for name in chain.letters.values()))
    ]
    circuit, nodes = Circuit(network), []
    for source in [chain.start, *(step.formula for step in chain.steps)]:
        formula = parse_formula(source, network, "".join(chain.letters))
        nodes.append([circuit.add(formula, binding) for binding in bindings])

    proofs = {needs: Proof(circuit, needs) for needs in {s.needs_label_sum for s in chain.steps}}
    values = np.stack(sample.run(circuit))
    truth = values[nodes[0]]
    return [
        Finding(
            f"{chain.start} = {step.formula}",
            len(bindings),
            all(map(proofs[step.needs_label_sum].equal, before, after)),
            worst_error(values[after], truth, np.abs(truth).max(axis=0)),
        )
        for step, (before, after) in zip(chain.steps, itertools.pairwise(nodes), strict=True)
    ]


def check_final_rules(rules: Sequence[str], sample: Sample) -> list[Finding]:
    """Prove and compare each rule for every weight, which the rules must cover between them."""
    network = sample.network
    equations = parse_rules("\n".join(rules), network)
    circuit = Circuit(network, equations)
    stated = [circuit.cases(rule, weights) for rule, weights in assign_weights(equations, network)]
    proof, values = Proof(circuit, network.softmax), sample.run(circuit)
    return [
        Finding(
            rule,
            len(cases),
            all(proof.vanishes(proof.excess(case.node, case.weight)) for case in cases),
            max(sample.error(values[case.node], case.weight) for case in cases),
        )
        for rule, cases in zip(rules, stated, strict=True)
    ]
