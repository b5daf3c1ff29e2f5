"""Files that look right at random points, or look like something that they are not."""

import pytest

from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.judge import check_text
from jaxmlp.check.network import Network
from jaxmlp.errors import InputError

CLASSIFICATION = ready_network("classification")
RELU, SOFTPLUS = (
    Network(
        f"input x[2]\ntarget y\nweights W[2,2], v[2]\nz = W @ x\nh = {activation}(z)\n"
        "out = v @ h\nloss = (out - y)^2 / 2"
    )
    for activation in ("relu", "softplus")
)


def rules(slope, step="outer(d, x)"):
    return f"d = (out - y) * v * {slope}\nv -= alpha * (out - y) * h\nW -= alpha * {step}\n"


@pytest.mark.parametrize(
    ("network", "slope", "cause"),
    [
        (RELU, "(z > 1e-30)", "a comparison"),
        (RELU, "sigmoid(1e30 * z)", "below 1e-60"),
        (SOFTPLUS, "(sigmoid(z) + 1e-39^3 * h)", "below 1e-60"),
        (SOFTPLUS, "sigmoid(z) * (1 + exp(-400 - z^2))", "below 1e-60"),
        (SOFTPLUS, "sigmoid(sqrt((z + 30)^2) - 30)", "a root"),
        (SOFTPLUS, "sigmoid(exp(log(z + 30)) - 30)", "a logarithm"),
    ],
)
def test_what_random_points_cannot_show_is_never_right(network, slope, cause):
    with pytest.raises(InputError, match=f"{cause}.*cannot be judged"):
        check_text(rules(slope), network)


@pytest.mark.parametrize("slope", ["(1 - exp(-h))", "sigmoid(z) * exp(log(1 + z^2)) / (1 + z^2)"])
def test_a_law_of_logarithms_is_still_right_on_numbers(slope):
    result = check_text(rules(slope), SOFTPLUS)
    assert (result.verdict, result.rules[-1].method) == ("right", "numerical")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [("relu'(u) = (u > 0)", "right"), ("relu'(u) = 1", "wrong"), ("relu(u) = abs(u)", "wrong")],
)
def test_an_identity_must_hold_on_both_sides_of_zero(line, verdict):
    assert check_text(rules("(z > 0)") + line, RELU).verdict == verdict


def test_a_restated_line_must_have_the_networks_kink():
    assert check_text(rules("(z > 0)") + "h = z * (z >= 0)", RELU).verdict == "right"
    with pytest.raises(InputError, match="says something else"):
        check_text(rules("(z > 0)") + "h = z * (z > 1e-9)", RELU)


@pytest.mark.parametrize(("test", "verdict"), [("z <= 0", "right"), ("z >= 0", "wrong")])
def test_a_minus_that_continues_a_line_is_no_bullet(test, verdict):
    assert check_text(rules(f"(1\n  - ({test}))"), RELU).verdict == verdict


@pytest.mark.parametrize(("argument", "verdict"), [("z", "right"), ("2 * z", "wrong")])
def test_a_parameter_hides_the_networks_name_with_indices_too(argument, verdict):
    text = rules(f"(z > 0) * f({argument}) / z[0]") + "f(z) = z[0]"
    assert check_text(text, RELU).verdict == verdict


def test_a_new_axis_broadcasts_as_in_numpy_where_the_sizes_are_equal():
    assert check_text(rules("(z > 0).astype(float)", "d[:, None] * x"), RELU).verdict == "right"
    rule = check_text(rules("(z > 0)", "x[:, None] * d"), RELU).rules[-1]
    assert [slip.name for slip in rule.slips] == ["missing or extra transpose"]


def test_a_weight_that_is_read_below_its_update_gets_a_note():
    first, second, third = rules("(z > 0)").splitlines()
    assert check_text(rules("(z > 0)"), RELU).remarks == []
    (note,) = check_text("\n".join([second, first, third]), RELU).remarks
    assert (note.line, note.kind) == (2, "note")
    assert "v is the old one" in note.text


def test_prose_is_named_and_its_inline_equations_count():
    result = check_text(rules("(z > 0)") + "**Done.** That is all.\nNote that $q = 7$ here.", RELU)
    assert [(r.line, r.kind) for r in result.remarks] == [(4, "note"), (5, "note"), (5, "unused")]


def test_words_that_continue_an_equation_are_no_prose():
    with pytest.raises(InputError, match="Unknown name 'something'"):
        check_text(rules("(z > 0)", "(outer(d, x)\nsomething\n)"), RELU)


@pytest.mark.parametrize("name", ["O_2", "a_1", "X_1", "l_", "Σ", "Σ1"])
def test_a_name_of_the_files_own_may_look_like_another(right, name):
    text = right.replace("delta", name)
    assert check_text(text, CLASSIFICATION).verdict == "right"
    assert check_text(text.replace("- l[n]", "+ l[n]"), CLASSIFICATION).verdict == "wrong"


def test_a_greek_letter_and_its_name_may_both_be_defined(right):
    text = right.replace("O2[n] - l[n]", "-δ[n]\nδ[n] = l[n] - O2[n]")
    assert check_text(text, CLASSIFICATION).verdict == "right"


def test_beside_alpha_another_name_for_the_rate_is_a_number(right):
    text = "eta = 0.5\n" + right.replace("alpha", "2 * eta * alpha")
    assert check_text(text, CLASSIFICATION).verdict == "right"
