"""One step of gradient descent on a small network, by the derived rules."""

import functools
from fractions import Fraction
from typing import Any

import numpy as np

from jaxmlp.check.answer import Answer
from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.language.expressions import Apply, Expression, Ref, Sum
from jaxmlp.check.sample import Sample
from jaxmlp.check.slices import Binding, bind
from verification.derivations import Derivation
from verification.typeset import typeset

ALPHA = 0.1
INPUT = [1, 0.5, -1]
A0 = [[0.1, -0.2, 0.3], [0.4, 0.5, -0.6], [-0.7, 0.8, 0.2]]
A1 = [[0.2, -0.1, 0.3], [0.5, 0.4, -0.6], [-0.3, 0.7, 0.1], [0.8, -0.5, 0.9]]
TARGETS = {"y": [2], "l": [0, 1, 0]}
SHOWN = {"a1": Ref("a1", (1, 0)), "a0": Ref("a0", (2, 1))}  # worked out in full


def worked_example(derivation: Derivation) -> dict[str, Any]:
    """The forward pass, two weights' updates with the numbers put in, and all the new weights."""
    network = ready_network(derivation.kind)
    lists: dict[str, Any] = {
        "alpha": ALPHA,
        "O0": INPUT,
        "a0": A0,
        "a1": np.array(A1)[:, : network.sizes[2]],
    }
    given = {
        node: np.array([number], float)
        for name, numbers in (lists | TARGETS).items()
        if name in network.values
        for node, number in zip(network.values[name].nodes, np.ravel(numbers), strict=True)
    }
    before, answer = Sample(network, given), Answer.read("\n".join(derivation.rules), network)
    new, updates = {}, []
    for rule in answer.rules:
        for weight, node in answer.new_weights(rule).items():
            new[network.weights[weight]] = before.floats([node])[0]
        shown, equation = SHOWN[rule.weight], rule.equation
        filled = _fill(equation.value, bind(equation.target, shown.indices) or {}, before)
        result = new[network.weights[shown]].item()
        updates.append({"weight": typeset(shown), "formula": typeset(filled), "result": result})
    after = Sample(network, given | new)
    return {"before": _plain(before), "after": _plain(after), "updates": updates}


def _fill(expression: Expression, binding: Binding, sample: Sample) -> Expression:
    """`expression` with its sums written out and numbers for its names."""
    match expression:
        case Ref():
            nodes = sample.network.unroller([]).value(expression, binding).nodes
            return round(Fraction(sample.floats(nodes).item()), 4)
        case Apply(operator, operands):
            return Apply(operator, tuple(_fill(operand, binding, sample) for operand in operands))
        case Sum(letter, str(over), term):
            terms = (
                _fill(term, {**binding, letter: i}, sample) for i in sample.network.ranges[over]
            )
            return functools.reduce(lambda x, y: Apply("+", (x, y)), terms)
    return expression


def _plain(sample: Sample) -> dict[str, Any]:
    network = sample.network
    values = {name: sample.floats(x.nodes).reshape(x.shape) for name, x in network.values.items()}
    return values | {"E": sample.floats([network.loss]).item()}
