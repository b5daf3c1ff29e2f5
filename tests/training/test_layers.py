"""The built-in network's options, against NumPy and closed forms."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import special, stats

from jaxmlp import Config, fit
from jaxmlp.nets.embedding import SCALE_SPEED, wave
from jaxmlp.training.optimizers import orthogonalise

EVERYTHING = Config(
    hidden=(7, 5, 6),
    activation="silu",
    normalization="layer",
    residual=True,
    embedding="periodic",
    embedding_size=2,
    input_scale=True,
    input_sparsity=0.001,
    learning_rate=0.02,
    epochs=30,
    batch_size=32,
)


def numpy_logits(params, x):
    """EVERYTHING's forward pass, rows first."""
    frequency, phase = (params["embedding"][name] for name in ("frequency", "phase"))
    turns = np.tile(x, 2) * frequency + phase
    turns -= np.round(turns)
    values = np.hstack([x, 8 * turns * (1 - 2 * np.abs(turns))])
    values = values * SCALE_SPEED * params["input_scale"]["scale"]
    for layer in range(3):
        z = values @ params[f"weight_{layer}"].T + params[f"bias_{layer}"]
        z = (z - z.mean(1, keepdims=True)) / np.sqrt(z.var(1, keepdims=True) + 1e-5)
        z = z * (1 + params[f"norm_{layer}"]["gain"]) + params[f"norm_{layer}"]["shift"]
        units = z * special.expit(z)
        if layer:
            units[:, :5] += values[:, :5]
        values = units
    return values @ params["weight_3"].T + params["bias_3"]


def first_network(model):
    return jax.tree.map(lambda array: array[0].astype(float), model.params)


def test_every_layer_together_matches_numpy_and_learns(make_blobs):
    x, y = make_blobs(100)
    model = fit((x, y), EVERYTHING, seeds=1, scale=False)
    expected = special.softmax(numpy_logits(first_network(model), x), axis=1)
    np.testing.assert_allclose(model.predict_members(x)[0], expected, atol=1e-4)
    assert (model.predict(x) == y).mean() > 0.85
    unmoved = fit((x, y), replace(EVERYTHING, learning_rate=1e-30), seeds=1, scale=False)
    assert jax.tree.all(jax.tree.map(lambda a, b: (a != b).all(), model.params, unmoved.params))


def test_the_embedding_scale_is_the_frequencies_deviation(make_blobs):
    def frequencies(scale):
        config = replace(EVERYTHING, learning_rate=1e-30, epochs=1, embedding_scale=scale)
        return fit(make_blobs(100), config, seeds=1, scale=False).params["embedding"]["frequency"]

    np.testing.assert_allclose(frequencies(3), 3 * frequencies(1), rtol=1e-6)
    assert 0.4 < frequencies(1).std() < 2


def test_the_wave_is_close_to_a_sine():
    turns = np.linspace(-3, 3, 1000)
    np.testing.assert_allclose(wave(turns), np.sin(2 * np.pi * turns), atol=0.057)


def test_sparsity_switches_off_the_useless_inputs():
    x = np.random.default_rng(0).normal(size=(200, 5))
    config = Config((), input_scale=True, input_sparsity=0.5, learning_rate=0.02, epochs=40)
    model = fit((x, x[:, 0] - x[:, 3]), config, seeds=1)
    used = np.abs(first_network(model)["input_scale"]["scale"]) > 1e-3
    assert used.tolist() == [True, False, False, True, False]


def test_quantile_numbers_make_any_rising_transform_of_a_feature_alike():
    z = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    z = np.random.default_rng(0).permutation(z)
    config = Config((), numbers="quantile", learning_rate=0.05, epochs=60, batch_size="full")
    model = fit((np.exp(3 * z)[:, None], z), config, seeds=1)
    assert np.abs(model.predict(np.exp(3 * z)[:, None]) - z).mean() < 0.05


@pytest.mark.parametrize(
    ("loss", "best"), [("squared", np.mean), ("absolute", np.median), ("poisson", np.mean)]
)
def test_each_loss_finds_its_own_centre_of_each_group(loss, best):
    rng, group = np.random.default_rng(0), np.arange(202) % 2
    y = rng.exponential(100 + 200 * group)
    config = Config((), loss=loss, learning_rate=0.05, epochs=400, batch_size="full")
    model = fit((group[:, None], y), config, seeds=1)
    centres = np.array([best(y[group == 0]), best(y[group == 1])])
    assert model.predict([[0], [1]]) == pytest.approx(centres, rel=0.01)
    if loss == "poisson":  # its link is the logarithm
        assert model.predict([[0.5]]) == pytest.approx(stats.gmean(centres), rel=0.01)


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(shape):
    u, _, vt = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    [result] = orthogonalise([1e3 * u * np.geomspace(1, 0.1, 6) @ vt])
    levelled = u.T @ np.array(result) @ vt.T
    np.testing.assert_allclose(levelled, np.diag(np.diag(levelled)), atol=1e-4)
    assert 0.6 < np.diag(levelled).min() <= np.diag(levelled).max() < 1.25
