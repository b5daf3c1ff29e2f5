"""The checks can fail: each catches, by itself, every mutant that changes a formula's value.

Whether a mutant changes the value is decided here, by Python and NumPy, with complex-step
derivatives: by nothing that the checks use.
"""

import ast
import copy
import functools
import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from jaxmlp.check.catalogue import ready_network
from jaxmlp.errors import InputError
from verification.checks import check_chain, check_final_rules, random_networks
from verification.derivations import CLASSIFICATION, DERIVATIONS, SHARED

# With as many outputs as hidden units, bias included, most index mutants stay in range.
SIZES = {"regression": (2, 2, 1), "classification": (2, 2, 3), "sigmoid-squared": (2, 2, 3)}
KINDS = {"sign", "factor", "index", "dropped term"}


def replacements(node, letters):
    """(kind, new node) for each way to spoil this node."""
    if isinstance(node, ast.BinOp):
        yield "dropped term", node.left
        yield "dropped term", node.right
        if isinstance(node.op, ast.Add | ast.Sub):
            opposite = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
            yield "sign", ast.BinOp(node.left, opposite, node.right)
            yield "factor", ast.BinOp(node.left, node.op, scaled(node.right))
    elif isinstance(node, ast.UnaryOp):
        yield "sign", node.operand
    elif isinstance(node, ast.Subscript):
        indices = getattr(node.slice, "elts", [node.slice])
        for at, other in itertools.product(range(len(indices)), [*letters, "0", "1"]):
            changed = [*indices[:at], ast.Name(other), *indices[at + 1 :]]
            yield "index", ast.Subscript(node.value, ast.Tuple(changed))
        yield "index", ast.Subscript(node.value, ast.Tuple(indices[::-1]))


def scaled(node):
    return ast.BinOp(ast.Constant(1.001), ast.Mult(), node)


def mutants(formula, letters):
    tree = ast.parse(formula.replace("^", "**"), mode="eval").body
    found = {ast.unparse(scaled(tree)): "factor", f"-({ast.unparse(tree)})": "sign"}
    for node in ast.walk(tree):
        for kind, new in replacements(node, letters):
            mutant = ast.unparse(copy.deepcopy(tree, {id(node): new})).replace(",]", "]")
            found.setdefault(mutant, kind)
    found.pop(ast.unparse(tree), None)
    return found.items()


class Oracle:
    """The value of a formula on one random network."""

    def __init__(self, network):
        random = np.random.default_rng(1)
        inputs, hidden, outputs = (len(network.ranges[x]) for x in ("inputs", "hidden", "outputs"))
        self.network, self.target = network, random.dirichlet(np.ones(outputs))
        self.given = {
            "O0": np.append(1, random.normal(size=inputs - 1)),
            "a0": random.normal(size=(inputs, hidden)),
            "a1": random.normal(size=(hidden, outputs)),
        }
        self.names = self.forward() | network.ranges | {"exp": np.exp, "alpha": 0.7}
        self.names |= {"y": self.target[0], "l": self.target, "d": functools.cache(self.derivative)}

    def forward(self, nudged=None, index=None):
        values = {}

        def put(name, array):
            values[name] = np.array(array, complex)
            if name == nudged:
                values[name][index] += 1e-30j
            return values[name]

        x1 = put("X1", put("O0", self.given["O0"]) @ put("a0", self.given["a0"]))
        o1 = put("O1", np.append(1, 1 / (1 + np.exp(-x1[1:]))))
        x2 = put("X2", o1 @ put("a1", self.given["a1"]))
        if self.network.name == "regression":
            put("E", np.sum((self.target - put("O2", x2)) ** 2))
        elif self.network.name == "classification":
            put("E", -self.target @ np.log(put("O2", np.exp(x2) / np.exp(x2).sum())))
        else:
            put("E", np.sum((self.target - put("O2", 1 / (1 + np.exp(-x2)))) ** 2) / 2)
        return values

    def derivative(self, of, at, by, index):
        return self.forward(by, index)[of][at].imag * 1e30

    def values(self, formula, letters):
        tree = ast.parse(formula.replace("^", "**"), mode="eval")
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and call.func.id == "d":
                call.args = [part for ref in call.args for part in self.name_and_index(ref)]
        code = compile(ast.unparse(tree), "formula", "eval")
        bindings = itertools.product(*(self.network.ranges[name] for name in letters.values()))
        return [eval(code, self.names | dict(zip(letters, at, strict=True))) for at in bindings]

    @staticmethod
    def name_and_index(ref):
        if isinstance(ref, ast.Name):
            return ast.Constant(ref.id), ast.Tuple([])
        return ast.Constant(ref.value.id), ref.slice


@functools.cache
def sample_and_oracle(kind):
    network = ready_network(kind, SIZES[kind])
    return random_networks(network), Oracle(network)


def assert_caught(formula, letters, oracle, check):
    """`check` gives the finding for a mutant of `formula`. Counts the caught ones by kind."""
    original, caught = oracle.values(formula, letters), Counter()
    for mutant, kind in mutants(formula, letters):
        try:
            finding = check(mutant)
        except InputError as error:
            assert kind == "index"
            assert "out of range" in str(error)
            continue
        same = np.allclose(oracle.values(mutant, letters), original, rtol=1e-9, atol=1e-14)
        assert finding.agrees == same, mutant
        assert finding.proved == same, mutant
        caught[kind] += not same
    assert caught["sign"]
    assert caught["factor"]
    return caught


def cases():
    """The shared chains are mutated on one network; the script checks them on all three."""
    chains = [(CLASSIFICATION, chain) for chain in SHARED]
    chains += [(derivation, chain) for derivation in DERIVATIONS for chain in derivation.chains]
    return [pytest.param(derivation.kind, chain, id=chain.name) for derivation, chain in chains]


@pytest.mark.parametrize(("kind", "chain"), cases())
def test_mutated_steps_are_caught(kind, chain, record_property):
    sample, oracle = sample_and_oracle(kind)

    def check(position, mutant):
        step = replace(chain.steps[position], formula=mutant)
        # The oracle's labels sum to 1, so the proof may assume that too.
        step = replace(step, needs_label_sum=kind == "classification")
        steps = (*chain.steps[:position][-1:], step)
        return check_chain(replace(chain, steps=steps), sample)[-1]

    caught = Counter()
    for position, step in enumerate(chain.steps):
        caught += assert_caught(
            step.formula, chain.letters, oracle, functools.partial(check, position)
        )
    assert set(caught) == KINDS - ({"index"} if not chain.letters else set())
    record_property("caught", caught.total())


@pytest.mark.parametrize("derivation", DERIVATIONS, ids=lambda derivation: derivation.kind)
@pytest.mark.parametrize("position", [0, 1], ids=["a1", "a0"])
def test_mutated_rules_are_caught(derivation, position, record_property):
    sample, oracle = sample_and_oracle(derivation.kind)
    target, formula = derivation.rules[position].split(" = ")
    letters = [{"k": "hidden", "n": "outputs"}, {"i": "inputs", "k": "units"}][position]
    letters = {letter: over for letter, over in letters.items() if letter in target}

    def check(mutant):
        return check_final_rules([f"{target} = {mutant}", derivation.rules[1 - position]], sample)[
            0
        ]

    caught = assert_caught(formula, letters, oracle, check)
    assert set(+caught) == KINDS
    record_property("caught", caught.total())


def test_the_label_sum_is_cited_exactly_where_it_is_needed():
    sample, _ = sample_and_oracle("classification")
    for chain in CLASSIFICATION.chains:
        without = tuple(replace(step, needs_label_sum=False) for step in chain.steps)
        findings = check_chain(replace(chain, steps=without), sample)
        for step, finding in zip(chain.steps, findings, strict=True):
            assert (not finding.proved) == step.needs_label_sum == ("l_m = 1" in step.reason)
