from dataclasses import replace

import pytest
from pypdf import PdfReader

from jaxmlp.check.catalogue import ready_network
from jaxmlp.nets.backprop import backpropagate
from verification import __main__ as script
from verification.backprop import check_backprop
from verification.checks import parse_formula
from verification.derivations import DERIVATIONS, REGRESSION, SHARED
from verification.example import worked_example
from verification.typeset import typeset


def pdf_text(folder):
    return " ".join(
        " ".join(p.extract_text() for p in PdfReader(folder / "part1.pdf").pages).split()
    )


def test_the_script_passes_and_typesets_every_step(tmp_path, capsys):
    assert script.main(["--out", str(tmp_path)]) == 0
    assert "Every check passed" in capsys.readouterr().out
    text = pdf_text(tmp_path)
    chains = [*SHARED, *(chain for derivation in DERIVATIONS for chain in derivation.chains)]
    reasons = [step.reason for chain in chains for step in chain.steps]
    assert text.count("chain rule") == sum("chain rule" in reason for reason in reasons)
    for part in ("quotient rule", "the labels sum to 1", "A worked example", "Every check passed"):
        assert part in text


def test_a_wrong_rule_and_wrong_backpropagation_fail_the_script(tmp_path, capsys, monkeypatch):
    def slightly_off(*arguments):
        gradient = backpropagate(*arguments)
        return gradient | {"bias_0": gradient["bias_0"] * (1 + 1e-8)}

    wrong = REGRESSION.rules[0].replace("2 * alpha", "alpha")
    spoiled = replace(REGRESSION, sizes=REGRESSION.sizes[:1], rules=(wrong, REGRESSION.rules[1]))
    monkeypatch.setattr(script, "DERIVATIONS", [spoiled])
    monkeypatch.setattr(script, "SHAPES", [(2, 3)])
    monkeypatch.setattr(script, "check_backprop", lambda sizes: check_backprop(sizes, slightly_off))

    assert script.main(["--out", str(tmp_path)]) == 1
    out = capsys.readouterr().out
    assert f"FAILED regression 2-3-1: not proved: {wrong}" in out
    assert "FAILED regression 2-3-1: off by" in out
    assert "FAILED backpropagation 2-3, relu, cross-entropy" in out
    assert "These checks failed" in pdf_text(tmp_path)


def test_the_worked_example_by_hand():
    example = worked_example(REGRESSION)
    output = 0.2 + 0.5 * 0.731059 - 0.3 * 0.320821 + 0.8 * 0.450166  # σ(1), σ(−0.75), σ(−0.2)
    assert example["before"]["O2"] == pytest.approx([output], abs=1e-6)
    assert example["updates"][0]["result"] == pytest.approx(0.5 + 0.2 * (2 - output) * 0.731059)
    assert example["after"]["E"] < example["before"]["E"]


@pytest.mark.parametrize(
    ("formula", "maths"),
    [
        ("l[0] - (l[1] - l[2])", "l_(0) - (l_(1) - l_(2))"),
        ("-(l[0] + l[1]) * alpha", "-(l_(0) + l_(1)) thin alpha"),
        ("alpha * -l[0]", "alpha thin (-l_(0))"),
        ("(alpha / 2)^2", "(frac(alpha, 2))^(2)"),
        ("2 * sum(l[n] for n in outputs) * alpha", "2 thin (sum_(n) l_(n)) thin alpha"),
        ("sum(l[n] - 1 for n in outputs)", "sum_(n) (l_(n) - 1)"),
        ("d(E, a0[1,2])", "frac(partial E, partial a_(1 2)^((0)))"),
    ],
)
def test_brackets_keep_a_formulas_meaning(formula, maths):
    assert typeset(parse_formula(formula, ready_network("classification")).value) == maths
