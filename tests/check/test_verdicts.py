"""Each rule in rules/ ends in a comment with the verdict, and the slips, that it must get."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax

from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.judge import check_file, check_text
from jaxmlp.errors import InputError

FILES = sorted((Path(__file__).parent / "rules").glob("*/*.txt"))
CLASSIFICATION = ready_network("classification")


def check_rules(text, network):
    return check_text(text, network).rules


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
    network = ready_network(path.parent.name, sizes and tuple(map(int, sizes[1].split(","))))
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
            assert example.expected == pytest.approx(descended(network.name, example), abs=1e-7)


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
    assert check_rules(text, ready_network("classification", (2, 3, 4)))[1].verdict == "wrong"


def test_a_loose_letter_is_never_right(right):
    back = "(delta[n] * a1[k,n] + sum(delta[m] * a1[k,m] for m in range(1, 3)))"
    text = right.replace("sum(delta[n] * a1[k,n] for n in outputs)", back)
    with pytest.raises(InputError, match="the index n is neither on the left nor summed over"):
        check_rules(text, CLASSIFICATION)


@pytest.mark.parametrize("tail", ["1e-40^3 * O1[k]", "1e-40^20"])
def test_algebra_finds_an_error_too_small_for_any_numbers(right, tail):
    first, second = check_rules(f"{right.rstrip()} + {tail}", CLASSIFICATION)
    assert (first.verdict, second.verdict, second.method) == ("right", "wrong", "proved")


def test_a_term_that_is_zero_in_disguise_is_proved_so(right):
    text = f"{right.rstrip()} + O1[k] * (sum(O2) - 1) + (O1[k] + 1)^2 - O1[k]^2 - 2 * O1[k] - 1"
    assert {(r.verdict, r.method) for r in check_rules(text, CLASSIFICATION)} == {
        ("right", "proved")
    }


@pytest.mark.parametrize(
    ("line", "verdict", "kind", "at"),
    [
        ("b1[n] += 7 * O2[n]", "incomplete", "unused", 4),
        ("b0 = 999", "incomplete", "unused", 4),
        ("delta[7] = 999", "incomplete", "unused", 4),
        ("f(u) = 999", "incomplete", "unused", 4),
        ("σ'(u) = u (1 - u)", "wrong", "unequal", 4),
        ("O2 = a1 @ O1 = softmax(X2)", "wrong", "unequal", 4),
        ("E = 999 = -l @ log(O2)", "wrong", "unequal", 4),
        ("alpha = 0.1", "right", "note", 4),
        ("E = 999", "incomplete", "unused", 4),
        ("dE/dX2[n] = 999", "wrong", "unequal", 4),
        ("dE/dX2[n] = delta[n]", "right", "note", 4),
        ("dX2[n]/da1[k,n] = O1[k]", "right", "note", 4),
        ("dX2[n]/da1[k,n] = O2[n]", "incomplete", "unused", 4),
        ("E = -sum(l * log(O2))", "right", "note", 4),
        ("O1[k] = sigmoid(X1[k])", "right", "note", 4),
        ("delta[0] = O2[0] - l[0]", "right", "note", 1),
        ("a1[0,n] -= alpha * delta[n]", "right", "note", 2),
        ("a1[0,n] -= alpha * dE/da1[0,n] = alpha * delta[n]", "right", "note", 2),
    ],
)
def test_no_line_is_passed_over_in_silence(right, line, verdict, kind, at):
    result = check_text(right + line, CLASSIFICATION)
    assert result.verdict == verdict
    assert (result.remarks[-1].kind, result.remarks[-1].line) == (kind, at)


def test_the_middle_of_a_chain_must_be_true_too(right):
    chained = right.replace("delta[n] = ", "delta[n] = dE/dX2[n] = ")
    assert check_text(chained, CLASSIFICATION).verdict == "right"
    result = check_text(chained.replace("dX2", "dO2"), CLASSIFICATION)
    assert (result.verdict, result.remarks[0].kind) == ("wrong", "unequal")


def test_a_wrong_gradient_is_not_excused_by_a_right_update(right):
    text = right.replace("- alpha * delta[n] * O1[k]", "+ alpha * dE/da1[k,n]")
    result = check_text(text + "dE/da1[k,n] = -delta[n] * O1[k]", CLASSIFICATION)
    assert [rule.verdict for rule in result.rules] == ["right", "right", "wrong"]


@pytest.mark.parametrize("last", ["", "a0[i,k] -= alpha * (...)", "a0 -= alpha * dE/da0"])
def test_an_unfinished_file_gets_verdicts_on_the_rules_it_has(right, last):
    result = check_text("\n".join([*right.splitlines()[:2], last]), CLASSIFICATION)
    assert (result.verdict, [rule.verdict for rule in result.rules]) == ("incomplete", ["right"])
    assert CLASSIFICATION.list_weights(result.missing) == "a0[:,:]"
