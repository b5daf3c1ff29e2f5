import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmlp.check.differences import finite_differences
from jaxmlp.check.gradient import check_gradient
from jaxmlp.errors import InputError

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(8, 3)).astype(np.float32)
X[0] = 0  # with biases of zero, this row sits on every unit's kink
Y = RANDOM.normal(size=8).astype(np.float32)
PARAMS = {
    "hidden": {"w": RANDOM.normal(size=(3, 4)).astype(np.float32), "b": np.zeros(4, np.float32)},
    "out": [RANDOM.normal(size=4).astype(np.float32), np.float32(0.5)],
}


def loss(params, x, y, relu=jax.nn.relu):
    hidden = relu(x @ params["hidden"]["w"] + params["hidden"]["b"])
    return jnp.sum((hidden @ params["out"][0] + params["out"][1] - y) ** 2) / 2


def gradient(params, x, y, at_kink=0.0):
    z = x @ params["hidden"]["w"] + params["hidden"]["b"]
    error = np.maximum(z, 0) @ params["out"][0] + params["out"][1] - y
    back = np.outer(error, params["out"][0]) * np.heaviside(z, at_kink)
    return {
        "hidden": {"w": x.T @ back, "b": back.sum(axis=0)},
        "out": [error @ np.maximum(z, 0), error.sum()],
    }


def spoiled(change, base=gradient):
    def wrong(params, x, y):
        result = base(params, x, y)
        change(result, params)
        return result

    return wrong


def in_float32(returned):
    def narrow(*arguments):
        result = gradient(*jax.tree.map(np.float32, arguments), at_kink=np.float32(0))
        return jax.tree.map(returned, result)

    return narrow


@pytest.mark.parametrize("relu", [jax.nn.relu, lambda z: jnp.maximum(z, 0)])
@pytest.mark.parametrize("at_kink", [0.0, 0.5, 1.0])
def test_every_convention_at_the_kink_is_right(relu, at_kink):
    result = check_gradient(
        lambda *a: loss(*a, relu), lambda *a: gradient(*a, at_kink), PARAMS, X, Y
    )
    assert result, str(result)
    assert result.tolerance == 1e-6
    assert not jax.config.jax_enable_x64


def test_the_leaf_and_index_are_named():
    def change(result, params):
        result["hidden"]["w"][2, 1] += 1e-6

    result = check_gradient(loss, spoiled(change), jax.tree.map(np.float64, PARAMS), X, Y)
    (mismatch,) = result.mismatches
    assert not result
    assert (mismatch.leaf, mismatch.index, mismatch.count) == ("['hidden']['w']", (2, 1), 1)
    assert mismatch.found - mismatch.expected == pytest.approx(1e-6, rel=1e-3)
    assert "params['hidden']['w'] at index (2, 1)" in str(result)


@pytest.mark.parametrize("base", [gradient, in_float32(np.float32), in_float32(np.float64)])
def test_neither_the_kink_nor_float32_hides_a_factor_of_1_001(base):
    def change(result, params):
        result["hidden"]["b"] *= 1.001

    assert check_gradient(loss, base, PARAMS, X, Y)
    (mismatch,) = check_gradient(loss, spoiled(change, base), PARAMS, X, Y).mismatches
    assert mismatch.leaf == "['hidden']['b']"
    assert mismatch.factor == pytest.approx(1.001, abs=1e-5)


def test_a_wrong_term_that_is_zero_at_the_given_point():
    def change(result, params):
        result["hidden"]["b"] += params["hidden"]["b"]

    (mismatch,) = check_gradient(loss, spoiled(change), PARAMS, X, Y).mismatches
    assert mismatch.nearby


def test_float32_data_that_the_functions_close_over():
    x = jnp.asarray(X)
    w = jnp.ones(3)
    assert check_gradient(lambda w: jnp.sum((x @ w) ** 2), lambda w: 2 * (x.T @ x) @ w, w)
    assert not check_gradient(lambda w: jnp.sum((x @ w) ** 2), lambda w: 2.002 * (x.T @ x) @ w, w)


@pytest.mark.parametrize("factor", [1, 1.001])
def test_a_float32_constant_in_the_gradient(factor):
    def slope(w):
        return factor * w * np.where(w > 0, 1, 0.1**2).astype(np.float32)

    def leaky(w):
        return jnp.sum(jax.nn.leaky_relu(w, 0.1) ** 2) / 2

    assert check_gradient(leaky, slope, np.float32([-9, 0.01])).ok == (factor == 1)


@pytest.mark.parametrize("factor", [1, 1.001])
def test_a_saturated_sigmoid(factor):
    result = check_gradient(jax.nn.sigmoid, lambda w: factor / (2 + 2 * np.cosh(w)), 20.0)
    assert result.ok == (factor == 1)


@pytest.mark.parametrize("factor", [2, 3])
def test_a_gradient_that_works_on_its_data_in_place(factor):
    def in_place(w, x):
        x *= factor
        return x

    result = check_gradient(lambda w, x: 2 * w @ x, in_place, np.ones(2), np.ones(2))
    assert result.ok == (factor == 2)


def test_float32_arguments_are_widened():
    result = check_gradient(lambda w, x: w @ x, lambda w, x: x, np.ones(3), jnp.asarray(X[1]))
    assert result.ok and result.tolerance == 1e-10


def test_a_small_leaf_is_judged_on_its_own_scale():
    def scaled(params):
        return 1e6 * jnp.sum(params[0] ** 2) + 1e-4 * jnp.sum(params[1] ** 2)

    params = (np.ones(2), np.ones(2))
    assert check_gradient(scaled, lambda p: (2e6 * p[0], 2e-4 * p[1]), params)
    (mismatch,) = check_gradient(scaled, lambda p: (2e6 * p[0], 1e-4 * p[1]), params).mismatches
    assert mismatch.leaf == "[1]"


def test_a_gradient_of_zero_is_no_false_alarm():
    def shift_free(params):
        return jax.nn.log_softmax(params["scores"] + params["shift"])[0]

    def exact(params):
        return {"scores": jnp.eye(3)[0] - jax.nn.softmax(params["scores"]), "shift": 0.0}

    assert check_gradient(shift_free, exact, {"scores": jnp.arange(3.0), "shift": 0.3})
    assert check_gradient(lambda w: (w - 1) ** 2, lambda w: 2 * w - 2, 1.0)


@pytest.mark.parametrize("slope", [0.0, 1.0])
def test_a_gradient_that_is_right_on_one_side_of_a_kink_is_wrong(slope):
    for seed in range(10):
        assert not check_gradient(jax.nn.relu, lambda w: slope, 0.0, seed=seed)


def test_nan_is_wrong_even_at_a_kink():
    with np.errstate(invalid="ignore"):
        result = check_gradient(lambda w: jnp.abs(w).sum(), lambda w: w / abs(w), np.arange(3.0))
    assert result.mismatches[0].index == (0,)


def test_the_callers_parameters_are_left_alone():
    def in_place(w):
        w *= 2
        return w

    w = np.ones(3)
    assert check_gradient(lambda w: jnp.sum(w**2), in_place, w)
    assert (w == 1).all()


def numpy_loss(params, x, y):
    hidden = x @ params["hidden"]["w"] + params["hidden"]["b"]
    hidden[hidden < 0] = 0
    return float(np.sum((hidden @ params["out"][0] + params["out"][1] - y) ** 2) / 2)


@pytest.mark.parametrize("at_kink", [0.0, 1.0])
def test_a_loss_in_numpy_gets_finite_differences(at_kink):
    result = check_gradient(numpy_loss, lambda *a: gradient(*a, at_kink), PARAMS, X, Y)
    assert result.ok and result.reference == "finite differences"
    assert 0 < result.error < 1e-7


def test_finite_differences_find_a_factor_of_1_0001():
    def change(result, params):
        result["hidden"]["b"] *= 1.0001

    (mismatch,) = check_gradient(numpy_loss, spoiled(change), PARAMS, X, Y).mismatches
    assert mismatch.factor == pytest.approx(1.0001, abs=1e-6)
    assert "finite differences give" in str(mismatch) and "±" in str(mismatch)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_estimate_covers_the_true_error_of_finite_differences(dtype):
    w = np.random.default_rng(1).normal(size=40) * 3
    slopes, errors = finite_differences(lambda p: dtype(np.sin(p["w"]).sum()), {"w": w})
    assert (np.abs(slopes["w"] - np.cos(w)) <= errors["w"]).all()


def test_finite_differences_refuse_a_large_network():
    with pytest.raises(InputError, match="at most 10,000 parameters"):
        check_gradient(lambda w: np.exp(w).sum(), np.exp, np.zeros(10_001))


@pytest.mark.parametrize(
    ("function", "derivative", "cause"),
    [
        (lambda p: p["w"].sum(), lambda p: {"w": p["w"].T}, r"\(2, 3\) and .* \(3, 2\)"),
        (lambda p: p["w"].sum(), lambda p: {"v": p["w"]}, "missing"),
        (lambda p: p["w"], lambda p: p, "one number"),
        (lambda p: np.exp(p["w"]), lambda p: p, "one number"),
        (lambda p: float(p["w"].sum()) + RANDOM.normal(0, 1e-3), lambda p: p, "cannot tell"),
        (lambda p: jnp.sqrt(-p["w"]).sum(), lambda p: p, "not finite"),
    ],
)
def test_unusable_functions(function, derivative, cause):
    with pytest.raises(InputError, match=cause):
        check_gradient(function, derivative, {"w": np.ones((2, 3))})
