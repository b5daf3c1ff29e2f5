"""Each rule in rules/ ends in a comment with the verdict, and the slips, that it must get."""

import re
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy.special import expit, softmax

from jaxmlp.check.expressions import Partial, Ref
from jaxmlp.check.judge import check_file, check_rules
from jaxmlp.check.network import Network
from jaxmlp.check.prove import Calculus

FILES = sorted((Path(__file__).parent / "rules").glob("*/*.txt"))
CLASSIFICATION = Network.named("classification")


def loss(kind, given):
    hidden = np.append(1, expit(np.dot(given["O0"], given["a0"])))
    scores = hidden @ given["a1"]
    if kind == "regression":
        return np.sum((given["y"] - scores) ** 2)
    if kind == "classification":
        return -np.dot(given["l"], np.log(softmax(scores)))
    return np.sum((given["l"] - expit(scores)) ** 2) / 2


def descended(kind, example):
    """The counterexample's weight after a step, by central differences."""
    matrix, row, column = re.fullmatch(r"(a\d)\[(\d+),(\d+)\]", example.weight).groups()
    at = int(row), int(column) - (matrix == "a0")
    weights = np.array(example.given[matrix])
    nudge = np.zeros_like(weights)
    nudge[at] = 1e-6
    up, down = (loss(kind, example.given | {matrix: weights + s * nudge}) for s in (1, -1))
    return weights[at] - example.given["alpha"] * (up - down) / 2e-6


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_rule_file(path):
    text = path.read_text(encoding="utf-8")
    sizes = re.search(r"# sizes: (.*)", text)
    network = Network.named(path.parent.name, sizes and tuple(map(int, sizes[1].split(","))))
    lines = enumerate(text.splitlines(), start=1)
    expected = {number: line.partition("  # ")[2] for number, line in lines if "  # " in line}

    result = check_file(path, network)

    assert result.verdict == ("right" if path.stem.startswith("right") else "wrong"), result.error
    assert expected == {
        rule.line: f"wrong: {'; '.join(slip.name for slip in rule.slips)}".strip()
        if rule.verdict == "wrong"
        else rule.method + ", one-hot" * bool(rule.note)
        for rule in result.rules
    }
    for rule in result.rules:
        if rule.verdict == "wrong":
            example = rule.counterexample
            assert example.weight in rule.wrong_weights
            assert example.difference != 0
            assert example.expected == pytest.approx(descended(network.kind, example), abs=1e-7)


def test_the_files_hold_every_slip():
    comments = "".join(path.read_text(encoding="utf-8") for path in FILES)
    assert len(FILES) >= 30
    for slip in [
        *("sign", "constant factor", "missing alpha", "missing σ′", "σ′ taken of the output"),
        *("missing sum over outputs", "swapped indices", "only the biases wrong"),
        "only the diagonal of the softmax Jacobian",
    ]:
        assert f"wrong: {slip}\n" in comments


def test_a_counterexample_gives_the_rules_own_value(right):
    text = right + "a1[2,1] = a1[2,1] * O0[1] + alpha"
    *others, wrong = check_rules(text, CLASSIFICATION)
    given = wrong.counterexample.given
    assert [rule.verdict for rule in others] == ["right", "right"]
    assert wrong.wrong_weights == ["a1[2,1]"]
    assert wrong.counterexample.found == pytest.approx(given["a1"][2][1] * given["O0"][1] + 0.1)


def test_only_the_wrong_weights_are_named(right):
    text = right.replace("delta[n] * O1[k]", "delta[n] * O1[k] * (3 if n == 2 else 1)")
    wrong = check_rules(text, CLASSIFICATION)[0]
    assert wrong.wrong_weights == [f"a1[{k},2]" for k in range(4)]
    assert "3 times" in wrong.slips[0].explanation


@pytest.mark.parametrize(
    ("factor", "named"),
    [("1.001", "1.001 times"), ("0.5", "0.5 times"), ("(1 - 1e-20)", "1 - 1e-20")],
)
def test_the_factor_is_named(right, factor, named):
    for rule in check_rules(right.replace("alpha", f"alpha * {factor}"), CLASSIFICATION):
        assert named in rule.slips[0].explanation


def test_the_verdict_is_for_the_sizes(right):
    text = right.replace("in outputs", "in range(3)")
    assert check_rules(text, CLASSIFICATION)[1].verdict == "right"
    assert check_rules(text, Network.named("classification", (2, 3, 4)))[1].verdict == "wrong"


def test_a_loose_letter_must_hold_for_every_output(right):
    back = "(delta[n] * a1[k,n] + sum(delta[m] * a1[k,m] for m in range(1, 3)))"
    text = right.replace("sum(delta[n] * a1[k,n] for n in outputs)", back)
    assert check_rules(text, CLASSIFICATION)[1].verdict == "wrong"


@pytest.mark.parametrize("kind", ["regression", "classification", "sigmoid-squared"])
def test_layer_by_layer_derivatives_equal_those_of_the_loss_written_out(kind):
    network = Network.named(kind, (1, 2, 2))
    calculus = Calculus(network, labels_sum_to_one=False)
    written_out = calculus.definitions[Ref("E")]
    for entry, definition in reversed(calculus.definitions.items()):
        written_out = written_out.xreplace({sympy.Symbol(str(entry)): definition})
    for weight in network.entries("a0", "a1"):
        direct = calculus._convert(written_out.diff(sympy.Symbol(str(weight))))
        layered = calculus.value(Partial(Ref("E"), weight))
        assert layered.scale != 0
        assert calculus.algebra.subtract(direct, layered).scale == 0
