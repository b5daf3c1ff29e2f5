"""The derivations, written once: the proof, the numeric check and the PDF all read them.

Formulas are in the rule format, with `E` for the loss and `d(u, v)` for ∂u/∂v. Prose is Typst
markup, in which `@name` refers to the chain of that name.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    formula: str
    reason: str
    needs_label_sum: bool = False  # only such a step may rely on Σl = 1 in the proof


@dataclass(frozen=True)
class Chain:
    """`start` equals the first step, and each step the next, for every value of the letters."""

    name: str
    lead: str
    start: str
    letters: dict[str, str]  # each letter's range; "units" is hidden without the bias unit
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Derivation:
    kind: str
    title: str
    introduction: str
    sizes: tuple[tuple[int, int, int], ...]  # to check it at; the assignment's come first
    chains: tuple[Chain, ...]
    rules: tuple[str, ...]


# These hold whatever the output layer is, and are checked on each network.
SHARED = (
    Chain(
        "slope",
        "The slope of the sigmoid can be written in terms of its own output.",
        "d(O1[k], X1[k])",
        {"k": "units"},
        (
            Step("exp(-X1[k]) / (1 + exp(-X1[k]))^2", "differentiate $(1 + e^(-x))^(-1)$"),
            Step(
                "1 / (1 + exp(-X1[k])) * (1 - 1 / (1 + exp(-X1[k])))",
                "split the fraction in two",
            ),
            Step("O1[k] * (1 - O1[k])", "each fraction is $O_k^((1))$"),
        ),
    ),
    Chain(
        "back",
        "A hidden unit feeds every output, so its error collects one term from each of them.",
        "d(E, X1[k])",
        {"k": "units"},
        (
            Step("d(E, O1[k]) * d(O1[k], X1[k])", "chain rule"),
            Step(
                "sum(d(E, X2[n]) * d(X2[n], O1[k]) for n in outputs) * d(O1[k], X1[k])",
                "chain rule, over all outputs",
            ),
            Step(
                "sum(d(E, X2[n]) * a1[k,n] for n in outputs) * d(O1[k], X1[k])",
                "$X_n^((2))$ is linear in $O_k^((1))$",
            ),
            Step("sum(d(E, X2[n]) * a1[k,n] for n in outputs) * O1[k] * (1 - O1[k])", "by @slope"),
        ),
    ),
)


def weight_chains(
    name: str, error: str, single_output: bool = False, needs_label_sum: bool = False
) -> tuple[Chain, Chain]:
    """The derivatives by the weights, given that the chain `name` found ∂E/∂X2 = `error`."""
    n = "0" if single_output else "n"

    def passed_back(error: str) -> str:
        term = f"{error} * a1[k,{n}]"
        return term if single_output else f"sum({term} for n in outputs)"

    cited = f"by @{name}" + ", which needs $sum_m l_m = 1$" * needs_label_sum
    slope_and_input = "O1[k] * (1 - O1[k]) * O0[i]"
    return (
        Chain(
            f"{name}-a1",
            f"The weight $a_(k {n})^((1))$ reaches the loss through $X_{n}^((2))$ alone.",
            f"d(E, a1[k,{n}])",
            {"k": "hidden", "n": "outputs"},
            (
                Step(f"d(E, X2[{n}]) * d(X2[{n}], a1[k,{n}])", "chain rule"),
                Step(f"d(E, X2[{n}]) * O1[k]", f"$X_{n}^((2))$ is linear in $a_(k {n})^((1))$"),
                Step(f"{error} * O1[k]", cited, needs_label_sum),
            ),
        ),
        Chain(
            f"{name}-a0",
            "The weight $a_(i k)^((0))$ reaches the loss through $X_k^((1))$ alone.",
            "d(E, a0[i,k])",
            {"i": "inputs", "k": "units"},
            (
                Step("d(E, X1[k]) * d(X1[k], a0[i,k])", "chain rule"),
                Step("d(E, X1[k]) * O0[i]", "$X_k^((1))$ is linear in $a_(i k)^((0))$"),
                Step(f"{passed_back(f'd(E, X2[{n}])')} * {slope_and_input}", "by @back"),
                Step(f"{passed_back(error)} * {slope_and_input}", cited, needs_label_sum),
            ),
        ),
    )


REGRESSION = Derivation(
    "regression",
    "Regression",
    "The output unit is linear, and the loss is the squared error, with no factor of ½. There is "
    "one output, so every sum over $n$ has the one term $n = 0$, and we write $y$ for $y_0$.",
    ((2, 3, 1), (1, 1, 1), (6, 8, 1)),
    (
        Chain(
            "linear",
            "The error of the output unit is twice the amount by which it overshoots.",
            "d(E, X2[0])",
            {},
            (
                Step("d(E, O2[0]) * d(O2[0], X2[0])", "chain rule"),
                Step("d(E, O2[0])", "the unit is linear: its slope is 1"),
                Step("-2 * (y - O2[0])", "differentiate the square"),
            ),
        ),
        *weight_chains("linear", "-2 * (y - O2[0])", single_output=True),
    ),
    (
        "a1[k,0] = a1[k,0] + 2 * alpha * (y - O2[0]) * O1[k]",
        "a0[i,k] = a0[i,k] + 2 * alpha * (y - O2[0]) * a1[k,0] * O1[k] * (1 - O1[k]) * O0[i]",
    ),
)

_TOTAL = "sum(exp(X2[j]) for j in outputs)"

CLASSIFICATION = Derivation(
    "classification",
    "Classification",
    "The outputs are a softmax, and the loss is their cross-entropy with the labels $l_n$. The "
    "labels are one-hot, though the derivation needs only that they sum to 1.",
    ((2, 3, 3), (1, 1, 2), (6, 8, 5)),
    (
        Chain(
            "jacobian",
            "Each $X_n^((2))$ stands in the denominator of every output, so we need the whole "
            "Jacobian of the softmax. Here $delta_(m n)$ is 1 if $m = n$, and 0 otherwise.",
            "d(O2[m], X2[n])",
            {"m": "outputs", "n": "outputs"},
            (
                Step(
                    f"((m == n) * exp(X2[m]) * {_TOTAL} - exp(X2[m]) * exp(X2[n])) / {_TOTAL}^2",
                    "quotient rule",
                ),
                Step(
                    f"exp(X2[m]) / {_TOTAL} * ((m == n) - exp(X2[n]) / {_TOTAL})",
                    "take out the common factor",
                ),
                Step("O2[m] * ((m == n) - O2[n])", "each fraction is an output"),
            ),
        ),
        Chain(
            "softmax",
            "For the same reason the error of output $n$ has a term for every output $m$. Keeping "
            "only $m = n$, the diagonal of the Jacobian, is a common slip.",
            "d(E, X2[n])",
            {"n": "outputs"},
            (
                Step(
                    "sum(d(E, O2[m]) * d(O2[m], X2[n]) for m in outputs)",
                    "chain rule, over all outputs",
                ),
                Step(
                    "-sum(l[m] / O2[m] * d(O2[m], X2[n]) for m in outputs)",
                    "differentiate the logarithm",
                ),
                Step(
                    "-sum(l[m] / O2[m] * O2[m] * ((m == n) - O2[n]) for m in outputs)",
                    "by @jacobian",
                ),
                Step(
                    "O2[n] * sum(l[m] for m in outputs) - sum(l[m] * (m == n) for m in outputs)",
                    "cancel $O_m^((2))$ and split the sum",
                ),
                Step("O2[n] * sum(l[m] for m in outputs) - l[n]", "$delta_(m n)$ keeps one term"),
                Step("O2[n] - l[n]", "the labels sum to 1: $sum_m l_m = 1$", needs_label_sum=True),
            ),
        ),
        *weight_chains("softmax", "(O2[n] - l[n])", needs_label_sum=True),
    ),
    (
        "a1[k,n] = a1[k,n] - alpha * (O2[n] - l[n]) * O1[k]",
        "a0[i,k] = a0[i,k] - alpha * sum((O2[n] - l[n]) * a1[k,n] for n in outputs)"
        " * O1[k] * (1 - O1[k]) * O0[i]",
    ),
)

SIGMOID_SQUARED = Derivation(
    "sigmoid-squared",
    "Sigmoid outputs under squared loss",
    "The second assignment's network has the layers of the classification network, but each output "
    "is a sigmoid of its own, and the loss is half the squared error. The targets $l_n$ may be any "
    "numbers.",
    ((2, 3, 3), (1, 1, 1), (6, 8, 5)),
    (
        Chain(
            "squared",
            "Now $X_n^((2))$ moves output $n$ and no other, so its error has a single term.",
            "d(E, X2[n])",
            {"n": "outputs"},
            (
                Step("d(E, O2[n]) * d(O2[n], X2[n])", "chain rule"),
                Step("(O2[n] - l[n]) * d(O2[n], X2[n])", "the square's 2 cancels the ½"),
                Step("(O2[n] - l[n]) * O2[n] * (1 - O2[n])", "as in @slope"),
            ),
        ),
        *weight_chains("squared", "(O2[n] - l[n]) * O2[n] * (1 - O2[n])"),
    ),
    (
        "a1[k,n] = a1[k,n] - alpha * (O2[n] - l[n]) * O2[n] * (1 - O2[n]) * O1[k]",
        "a0[i,k] = a0[i,k] - alpha"
        " * sum((O2[n] - l[n]) * O2[n] * (1 - O2[n]) * a1[k,n] for n in outputs)"
        " * O1[k] * (1 - O1[k]) * O0[i]",
    ),
)

DERIVATIONS = (REGRESSION, CLASSIFICATION, SIGMOID_SQUARED)
