"""Seeded property tests: no false verdict on drawn networks, and no crash on arbitrary text.

The oracle runs the same text as Python, with jax.numpy for the network and NumPy for the rules, so
it shares nothing with the checker.
"""

import os
import random
import re
from collections import Counter
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmlp.check.catalogue import ready_network
from jaxmlp.check.describe import describe_file
from jaxmlp.check.judge import check_text
from jaxmlp.check.network import Network
from jaxmlp.check.sample import many_points
from jaxmlp.errors import InputError

ROUNDS = int(os.environ.get("CHECK_ROUNDS", 1))  # more, for a longer search
POINTS = 40
SLOPES = {
    "sigmoid": "g{0} * (1 - g{0})",
    "tanh": "(1 - g{0}^2)",
    "softplus": "sigmoid(z{0})",
    "relu": "(z{0} > 0)",
    "leaky_relu": "(0.01 + 0.99 * (z{0} > 0))",
}
OUTPUTS = [
    ("softmax(s)", "-sum(t * log(out))", "out - t"),
    ("s", "sum((out - t)^2)", "2 * (out - t)"),
    ("sigmoid(s)", "0.5 * sum((out - t)^2)", "(out - t) * out * (1 - out)"),
]
MUTATIONS = [
    (r" \+ ", " - "), (" - ", " + "), (r"\.T", ""), (r"outer\((\w+), (\w+)\)", r"outer(\2, \1)"),
    (r"\bg(\d)", r"z\1"), (r"\bz(\d)", r"g\1"), (r"\bh(\d)", r"g\1"), (r"\bd(\d)", r"back\1"),
    (r" \+ back\d", ""), (r" \+ 0.2 \* W\d", ""), ("alpha", "1.0001 * alpha"), (r"\^2", ""),
    (" > ", " < "), (" > ", " >= "), (r" \* \(1 - \w+\)", ""), (r"\bout\b", "s"),
    (r"\bd(\d)\b(?! =)", r"(3 * d\1 - 2 * d\1)"), (r"\bout - t", "-(t - out)"),
]  # fmt: skip


def draw_exercise(rng):
    """A network with skip paths, shared weights and penalties, and its rules by the chain rule."""
    depth, width = rng.randint(1, 3), rng.choice([2, 3])
    output, loss, error = rng.choice(OUTPUTS)
    shapes, forward, steps = {"V": (3, width)}, ["h0 = x"], {"V": [f"outer(e, h{depth})"]}
    backward = [[f"e = {error}", f"back{depth} = V.T @ e"]]
    for n in range(1, depth + 1):
        function, skip = rng.choice(list(SLOPES)), rng.random() < 0.3
        matrix = f"W{1 if rng.random() < 0.3 else n}"
        shapes |= {matrix: (width, width), f"b{n}": (width,)}
        forward += [f"z{n} = {matrix} @ h{n - 1} + b{n}", f"g{n} = {function}(z{n})"]
        forward.append(f"h{n} = g{n}" + f" + h{n - 1}" * skip)
        lines = [f"d{n} = back{n} * {SLOPES[function].format(n)}"]
        lines += [f"back{n - 1} = {matrix}.T @ d{n}" + f" + back{n}" * skip] * (n > 1)
        backward.insert(1, lines)
        steps.setdefault(matrix, []).append(f"outer(d{n}, h{n - 1})")
        steps[f"b{n}"] = [f"d{n}"]
    if rng.random() < 0.4:
        loss += " + 0.1 * sum(W1^2)"
        steps["W1"].append("0.2 * W1")
    forward += [f"s = V @ h{depth}", f"out = {output}", f"loss = {loss}"]
    rules = [line for lines in backward for line in lines]
    rules += [f"{name} -= alpha * ({' + '.join(terms)})" for name, terms in steps.items()]
    weights = ", ".join(f"{name}{list(shape)}" for name, shape in shapes.items())
    head = [f"input x[{width}]", "target t[3]" + " sums-to-one" * ("softmax" in output)]
    network = Network("\n".join([*head, f"weights {weights}", *forward]))
    return network, shapes | {"x": (width,)}, forward, rules


def run(lines, values):
    for line in lines:
        name, update, formula = re.fullmatch(r"(\w+) (-?)= (.*)", line).groups()
        values[f"step {name}" if update else name] = eval(formula.replace("^", "**"), {}, values)
    return values


def truth(shapes, forward):
    """Each value and each gradient at some points, by jax.grad in float64."""
    functions = {name: getattr(jax.nn, name) for name in [*SLOPES, "softmax"]}

    def loss(given):
        values = run(forward, given | functions | {"sum": jnp.sum, "log": jnp.log})
        return values["loss"], {k: v for k, v in values.items() if not callable(v)}

    numbers = np.random.default_rng(0)
    given = {name: numbers.normal(size=(POINTS, *shape)) for name, shape in shapes.items()}
    given["t"] = numbers.dirichlet(np.ones(3), POINTS)
    with jax.enable_x64(True):
        quick = {"xla_backend_optimization_level": 0}
        return jax.device_get(
            jax.jit(jax.vmap(jax.grad(loss, has_aux=True)), compiler_options=quick)(given)
        )


def oracle(rules, gradients, values):
    """Whether each weight's rule is right."""
    right = {}
    for at in range(POINTS):
        names = {"outer": np.outer, "sigmoid": lambda z: 1 / (1 + np.exp(-z)), "alpha": 0.7}
        found = run(rules, names | {name: array[at] for name, array in values.items()})
        for name in gradients.keys() - {"x", "t"}:
            same = np.allclose(
                found[f"step {name}"], 0.7 * gradients[name][at], rtol=1e-7, atol=1e-10
            )
            right[name] = right.get(name, True) and same
    return right


def mutate(rng, rules):
    while True:
        at, (pattern, new) = rng.randrange(len(rules)), rng.choice(MUTATIONS)
        left, right = rules[at].split("= ", 1)
        if found := list(re.finditer(pattern, right)):
            match = rng.choice(found)
            line = f"{left}= {right[: match.start()]}{match.expand(new)}{right[match.end() :]}"
            if "g0" not in line:
                return [*rules[:at], line, *rules[at + 1 :]]


def test_every_verdict_agrees_with_jax_grad():
    rng, seen = random.Random(0), Counter()
    for _ in range(8 * ROUNDS):
        network, shapes, forward, rules = draw_exercise(rng)
        gradients, values = truth(shapes, forward)
        assert {r.method for r in check_text("\n".join(rules), network).rules} == {"proved"}
        for mutant in [rules, *(mutate(rng, rules) for _ in range(8))]:
            text = "\n".join(mutant)
            try:
                result = check_text(text, network)
            except InputError as error:
                assert re.search("shapes|comparison", str(error)), f"{network.text}\n{text}"
                continue
            found = {rule.rule: rule.verdict == "right" for rule in result.rules}
            assert found == oracle(mutant, gradients, values), f"{network.text}\n{text}"
            seen.update(found.values())
    assert min(seen[True], seen[False]) > 50


TEXTS = [
    path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).parent / "notations").glob("*.txt"))
]
EXTRA = [
    *"^._'\\{}[]():|@=<,é\0²ᵀΣ∂∇",
    "**",
    "if",
    "for",
    "...",
    "9" * 30,
    "1e39",
    "sum(",
    "\\frac",
    "",
]


def spoil(rng, text):
    tokens = re.findall(r"\\?[A-Za-z]+|[^A-Za-z]", text)
    if rng.random() < 0.1:
        return "".join(chr(rng.randrange(rng.choice([128, 0x3000, 0x110000]))) for _ in range(40))
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.randrange(2)] = [rng.choice(rng.choice([tokens, EXTRA]))]
    return "".join(tokens)


def assert_clear(error, text):
    assert re.match(r"line \d+: \S|has no |holds no equations|declares no", str(error)), text
    assert len(str(error)) < 700


@pytest.mark.filterwarnings("error")
def test_arbitrary_rules_get_a_verdict_or_a_clear_error():
    rng, seen = random.Random(0), set()
    for _ in range(250 * ROUNDS):
        original = rng.choice(TEXTS)
        network, text = ready_network(original.split()[1]), spoil(rng, original)
        try:
            result = check_text(text, network)
        except InputError as error:
            assert_clear(error, text)
            seen.add("unusable")
        else:
            assert describe_file(result, network)
            seen.add(result.verdict)
    assert seen >= {"right", "wrong", "unusable"}


@pytest.mark.filterwarnings("error")
def test_an_arbitrary_network_is_read_or_gets_a_clear_error():
    rng, seen = random.Random(0), set()
    paths = sorted((Path(__file__).parent / "networks").glob("*.txt"))
    texts = [path.read_text(encoding="utf-8").partition("---")[0] for path in paths]
    texts = [text for text in texts if "loss" in text] + [ready_network("classification").text]
    for _ in range(200 * ROUNDS):
        text = spoil(rng, rng.choice(texts))
        try:
            many_points(Network(text))
            seen.add("read")
        except InputError as error:
            assert_clear(error, text)
            seen.add("unusable")
    assert seen == {"read", "unusable"}
