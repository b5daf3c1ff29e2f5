"""Each file in networks/ holds a network, right rules in both forms, and edits that make a slip.

An edit is `slip | right text | wrong text`, made in the matrix form. Where the slip is followed by
`@ name`, that name is the first mistake, and every wrong rule follows from it.
"""

import re
from pathlib import Path

import pytest

from jaxmlp.check.catalogue import READY, ready_network
from jaxmlp.check.describe import describe_file
from jaxmlp.check.gradebook import check_rules
from jaxmlp.check.judge import check_text
from jaxmlp.check.network import Network
from jaxmlp.errors import InputError

FILES = sorted((Path(__file__).parent / "networks").glob("*.txt"))


@pytest.fixture(params=FILES, ids=lambda path: path.stem, scope="module")
def exercise(request):
    text, *rest = request.param.read_text(encoding="utf-8").split("---\n")
    return ready_network(text.strip()) if text.strip() in READY else Network(text), *rest


def test_right_rules_are_proved_in_both_forms(exercise):
    network, matrices, indices, _ = exercise
    for text in (matrices, indices):
        result = check_text(text, network)
        assert result.verdict == "right", describe_file(result, network)
        assert {rule.method for rule in result.rules} == {"proved"}


def test_each_slip_is_named(exercise):
    network, matrices, _, edits = exercise
    for edit in edits.splitlines():
        named, old, new = edit.split(" | ")
        slip, _, first = named.partition(" @ ")
        assert old in matrices
        result = check_text(matrices.replace(old, new.replace("(nothing)", "")), network)
        wrong = [rule for rule in result.rules if rule.verdict == "wrong"]
        assert result.verdict == "wrong", edit
        assert {found.name for rule in wrong for found in rule.slips} == {slip}, edit
        assert all(rule.slips for rule in wrong), edit
        if first:
            assert [mistake.name for mistake in result.mistakes] == [first], edit
            assert all(rule.follows_from == [result.mistakes[0].line] for rule in wrong), edit
            assert "Given it, the rest is right" in describe_file(result, network)


def test_there_are_ten_networks_at_least():
    assert len(FILES) >= 10


TANH = """\
d2 = out - t
d1 = (W2.T @ d2) * (1 - h^2)
W2 -= alpha * outer(d2, h)
b2 -= alpha * d2
W1 -= alpha * outer(d1, x)
b1 -= alpha * d1
"""


def test_two_mistakes_are_told_apart():
    text = TANH.replace("out - t", "t - out").replace("1 - h^2", "1 - h")
    result = check_text(text, ready_network("tanh"))
    assert [(mistake.line, mistake.name) for mistake in result.mistakes] == [(1, "d2"), (2, "d1")]
    assert [rule.follows_from for rule in result.rules] == [[1], [1], [2], [2]]


def test_a_right_intermediate_is_not_blamed():
    for text in (TANH.replace("-=", "+="), TANH.replace("b1 -=", "b1 +=")):
        assert check_text(text, ready_network("tanh")).mistakes == []


RELU = Network("input x[2]\nweights W[2,2]\nz = W @ x\nh = relu(z)\nloss = sum(h)")


@pytest.mark.parametrize(
    ("mask", "verdict"),
    [
        *((mask, "right") for mask in ("(z > 0)", "(z >= 0)", "(h > 0)", "(0 < z)", "sign(h)")),
        *((mask, "right") for mask in ("relu'(z)", "1[z > 0]", "where(z < 0, 0, 1)")),
        *((mask, "wrong") for mask in ("(h >= 0)", "(z < 0)", "(z > 0.5)", "h / z * h / h")),
    ],
)
def test_a_mask_is_right_whichever_value_it_takes_at_the_kink(mask, verdict):
    assert check_text(f"W -= alpha * outer({mask}, x)", RELU).verdict == verdict


@pytest.mark.parametrize("mask", ["(z > 1e-9)", "(z > 0) * (z < 1000)"])
def test_a_mask_that_random_points_cannot_refute_is_not_called_right(mask):
    with pytest.raises(InputError, match="a comparison that the network does not"):
        check_text(f"W -= alpha * outer({mask}, x)", RELU)


def test_only_the_declared_labels_may_be_assumed():
    text = "input x[2]\ntarget t[2] {}\nweights W[2,2]\np = softmax(W @ x)\nloss = -t @ log(p)"
    rules = ["p * sum(t) - t", "p - t", "p - t^2"]
    for kind, right in (("", 1), ("sums-to-one", 2), ("one-hot", 3)):
        network = Network(text.format(kind))
        found = [check_text(f"dE/dW = outer({rule}, x)", network).verdict for rule in rules]
        assert found == ["right"] * right + ["wrong"] * (3 - right)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("x[3]", "x[784]", "line 1: x may have at most 4 sizes, each from 1 to 16"),
        ("x[3]", "x[0]", "line 1: x may have"),
        ("x[3]", "x[n]", "line 1: n is not a size"),
        ("x[3]", "x[3] one-hot", "line 1: one-hot does not suit x"),
        ("x[3]", "x[3], t", "line 2: the name t is taken"),
        ("x[3]", "x[3], big[16,16,16]", "at most 1,000 numbers"),
        ("W1[4,3]", "W1[3,4]", "line 4: the shapes [3,4] and [3] do not fit"),
        (" + b2", "", "line 3: the loss does not depend on b2[:]"),
        ("-sum(t", "-(t", "line 7: the loss must be one number, but its shape is [2]"),
        ("loss =", "lose =", "has no loss"),
        ("tanh(z)", "tanh(h)", "line 5: h is defined in terms of itself"),
        ("tanh(z)", "tanh(z[k])", "line 5: the index k is neither on the left nor summed over"),
        ("h = ", "x = 1\nh = ", "line 5: x is given"),
        ("log(out)", "log(-out)", "has no ordinary gradient"),
    ],
)
def test_a_bad_network_file_gets_its_line_and_the_cause(tmp_path, old, new, cause):
    path = tmp_path / "net.txt"
    path.write_text(ready_network("tanh").text.replace(old, new))
    with pytest.raises(InputError, match=f"net.txt: .*{re.escape(cause)}"):
        check_rules(network=path)
