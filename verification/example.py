"""One step of gradient descent on a small network, by the derived rules."""

import functools
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from jaxmlp.check.compare import Sample, measure
from jaxmlp.check.expressions import Apply, Expression, Index, Ref, Sum
from jaxmlp.check.network import WEIGHTS, Network
from jaxmlp.check.parse import parse_rules
from jaxmlp.check.slices import assign_weights, at_indices, bind
from jaxmlp.check.unroll import Circuit
from verification.derivations import Derivation
from verification.typeset import typeset

ALPHA = 0.1
INPUT = [1, 0.5, -1]
A0 = [[0, 0.1, -0.2, 0.3], [0, 0.4, 0.5, -0.6], [0, -0.7, 0.8, 0.2]]  # column 0 is padding
A1 = [[0.2, -0.1, 0.3], [0.5, 0.4, -0.6], [-0.3, 0.7, 0.1], [0.8, -0.5, 0.9]]
TARGETS = {"y": [2], "l": [0, 1, 0]}
SHOWN = {"a1": Ref("a1", (1, 0)), "a0": Ref("a0", (2, 1))}  # worked out in full


def worked_example(derivation: Derivation) -> dict[str, Any]:
    """The forward pass, two weights' updates with the numbers put in, and all the new weights."""
    network = Network.named(derivation.kind)
    lists = {"alpha": ALPHA, "O0": INPUT, "a0": A0, network.target: TARGETS[network.target]}
    given: dict[str, Any] = {name: np.array(x, float)[..., None] for name, x in lists.items()}
    given["a1"] = np.array(A1)[:, : network.sizes[2], None]
    before = measure(network, given)

    equations = parse_rules("\n".join(derivation.rules), network)
    circuit, new, updates = Circuit(network), {name: given[name].copy() for name in WEIGHTS}, []
    for rule, weights in assign_weights(equations, network):
        cases, values = circuit.cases(rule, weights), before.run(circuit)
        for case in cases:
            new[case.weight.name][case.weight.indices] = values[case.node]
        shown = SHOWN[rule.target.name]
        filled = _fill(rule.value, bind(rule.target, shown) or {}, before)
        result = new[shown.name][shown.indices].item()
        updates.append({"weight": typeset(shown), "formula": typeset(filled), "result": result})
    after = measure(network, given | new)
    return {"before": _plain(before), "after": _plain(after), "updates": updates}


def _fill(expression: Expression, binding: Mapping[str, Index], sample: Sample) -> Expression:
    """`expression` with its sums written out and numbers for its names."""
    match expression:
        case Ref():
            return round(Fraction(sample[at_indices(expression, binding)].item()), 4)
        case Apply(operator, operands):
            return Apply(operator, tuple(_fill(operand, binding, sample) for operand in operands))
        case Sum(letter, str(over), term):
            terms = (
                _fill(term, {**binding, letter: i}, sample) for i in sample.network.ranges[over]
            )
            return functools.reduce(lambda x, y: Apply("+", (x, y)), terms)
    return expression


def _plain(sample: Sample) -> dict[str, Any]:
    values = {name: array[..., 0] for name, array in sample.values.items()}
    return values | {"a0": values["a0"][:, 1:], "X1": values["X1"][1:]}
