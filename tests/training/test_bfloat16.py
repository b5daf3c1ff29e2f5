"""Products in bfloat16: what they compute, and which networks get them."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxmlp import Config, Network, backpropagate, fit, run, search
from jaxmlp.data import as_dataset
from jaxmlp.nets.products import product, rounded
from jaxmlp.training import hardware
from jaxmlp.training.folds import Folds
from jaxmlp.training.members import Replica
from jaxmlp.training.trainer import open_trainer

pytestmark = pytest.mark.skipif(jax.default_backend() != "cpu", reason="only CPUs use it")
CONFIG = Config((16, 16), "tanh", learning_rate=0.01, epochs=4, batch_size=32)


@pytest.fixture
def allowed(monkeypatch):
    """As on a processor with the instructions. On others XLA gets the same results, slowly."""
    monkeypatch.setattr(hardware, "multiplies_bfloat16", lambda: True)
    before = jax.config.values["jax_default_matmul_precision"]
    jax.config.update("jax_default_matmul_precision", None)
    yield
    jax.config.update("jax_default_matmul_precision", before)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    return (rng.normal(size=(300, 256)) + rng.normal(size=(3, 256))[y] / 4).astype("f4"), y


def narrowed(array):
    return np.asarray(array).astype(jnp.bfloat16).astype(float)


def test_rounding_finds_the_nearest():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=2000) * 10.0 ** rng.uniform(-30, 30, 2000)).astype("f4")
    values = np.append(values, np.float32([0, np.inf, -np.inf, np.nan, 255]))
    np.testing.assert_array_equal(np.asarray(rounded(values), float), narrowed(values))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("bfloat16", [False, True])
def test_a_product_and_its_gradients_round_the_factors_and_not_the_sums(axis, bfloat16):
    rng, exact = np.random.default_rng(0), narrowed if bfloat16 else np.float64
    weight, x, delta = (rng.normal(size=s).astype("f4") for s in [(24, 70), (70, 40), (24, 40)])
    result, back = jax.vjp(lambda w, x: product(w, x.T if axis else x, axis, bfloat16), weight, x)
    weight, x, change = exact(weight), exact(x), exact(delta)
    expected = weight @ x, change @ x.T, weight.T @ change
    for found, wanted in zip([result, *back(delta)], expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=2e-5)


def test_training_in_it_stays_close_to_float32_and_predicting_does_not_round(wide, allowed):
    with jax.default_matmul_precision("highest"):
        exact = fit(wide, CONFIG, seeds=2)
    model = fit(wide, CONFIG, seeds=2)
    assert 1e-6 < np.abs(model.predict_proba(wide[0]) - exact.predict_proba(wide[0])).max() < 0.02
    values, params = model.encoding.features(wide[0]).astype(float), model.params
    for layer in range(3):
        outputs = values @ params[f"weight_{layer}"][0].T + params[f"bias_{layer}"][0]
        values = np.tanh(outputs)
    expected = np.exp(outputs) / np.exp(outputs).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_members(wide[0])[0], expected, atol=2e-6)


def precision(data, config=CONFIG, scale=True):
    with open_trainer() as trainer:
        wanted = {config: [Replica(0, 0, 0)]}
        return trainer.device(Folds(as_dataset(data), scale=scale), wanted)["matmul_precision"]


def test_only_a_built_in_classifier_of_wide_scaled_rows_gets_it(wide, allowed):
    x, y = wide
    assert precision(wide) == "bfloat16"
    assert precision((x[:, 1:], y)) == precision((x, x[:, 0] ** 2)) == "float32"
    assert precision(wide, scale=False) == "float32"
    for change in [
        {"hidden": ()},
        {"batch_size": 31},
        {"embedding": "periodic"},
        {"network": Network(gradient=backpropagate)},
    ]:
        assert precision(wide, replace(CONFIG, **change)) == "float32"


def test_the_user_or_the_processor_can_rule_it_out(wide, allowed, monkeypatch):
    with jax.default_matmul_precision("highest"):
        assert precision(wide) == "float32"
    monkeypatch.setattr(hardware, "multiplies_bfloat16", lambda: False)
    assert precision(wide) == "float32"


def test_a_search_records_it(wide, allowed):
    result = search(wide, [CONFIG], seeds=1, progress=False)
    assert result.run["matmul_precision"] == "bfloat16"


def test_a_run_reuses_only_networks_of_its_own_precision(wide, allowed, tmp_path):
    def reused(name, earlier=None):
        options = {"seeds": 1, "report": False, "progress": False}
        result = run(wide, [CONFIG], out=tmp_path / name, reuse=earlier, **options)
        return result.run["members"]["reused"]

    reused("first")
    assert reused("alike", tmp_path / "first") > 0
    jax.config.update("jax_default_matmul_precision", "highest")
    assert reused("exact", tmp_path / "first") == 0
