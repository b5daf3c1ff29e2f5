from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxmlp import Config, Network, fit
from jaxmlp.nets import noise
from jaxmlp.nets.architecture import Dimensions, architecture_of
from jaxmlp.nets.hyperparameters import Tracing
from jaxmlp.nets.parameters import from_layers
from jaxmlp.training.members import Replica


def keys(count):
    return [noise.derive(jnp.uint32(7), step) for step in range(count)]


def test_dropout_drops_its_share_and_keeps_the_mean():
    mask = np.asarray(noise.dropout_mask(keys(1)[0], (300, 300), jnp.float32(0.3)))
    assert (mask == 0).mean() == pytest.approx(0.3, abs=0.006)
    assert mask.mean() == pytest.approx(1, abs=0.01)


def test_noise_is_near_normal_and_unrelated_between_steps_and_neighbours():
    first, second = (np.asarray(noise.bell_noise(key, (300, 300))) for key in keys(2))
    assert (first.mean(), first.std()) == pytest.approx((0, 1), abs=0.01)
    assert stats.kstest(first.ravel(), "norm").statistic < 0.015
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert abs((first * other).mean()) < 0.012


@pytest.mark.parametrize("rows", [1, 31, 33, 100])
def test_an_epoch_holds_every_row_once_in_even_batches(rows):
    batches = Replica(0, 0, 0).batches(0, np.arange(rows), -(-rows // 32), 32)
    assert sorted(batches[batches >= 0]) == list(range(rows))
    assert np.ptp((batches >= 0).sum(axis=1)) <= 1


def test_each_seed_and_epoch_has_its_own_order():
    replicas = [Replica(0, 0, 0), Replica(0, 0, 1), Replica(0, 1, 0), Replica(1, 0, 0)]
    orders = {r.batches(e, np.arange(64), 2, 32).tobytes() for r in replicas for e in (0, 1)}
    assert len(orders) == 8


STEPS, UNITS, ROWS = 40, 50, 40
# Plain descent at a rate of 1 adds up whatever a network calls its gradient.
ADDING = Config((UNITS, UNITS), "sigmoid", 1, STEPS, "full", "sgd", 0, "constant")


def test_dropout_and_noise_are_new_in_every_step_layer_and_seed(monkeypatch):
    monkeypatch.setattr("jaxmlp.training.packing.MOST_CHUNK_STEPS", 7)
    monkeypatch.setattr("jaxmlp.training.hardware.usable_cores", lambda: 1)  # so one pack

    def draws(params, x, targets, weights, activations, loss):
        first, second = (layer.value(jnp.zeros((UNITS, ROWS))) for layer in activations)
        return {"first": 0.5 - first, "second": 0.5 - second, "noise": x}

    def zeros(rng, sizes):
        return dict.fromkeys(("first", "second", "noise"), np.zeros((UNITS, ROWS)))

    network = Network(zeros, lambda params, x, activations: 0 * x[:2], gradient=draws)
    rng = np.random.default_rng(0)
    data = 1e-6 * rng.normal(size=(ROWS, UNITS)), np.arange(ROWS) % 2
    config = replace(ADDING, dropout=0.5, input_noise=0.5)
    sums = fit(data, config, network=network, seeds=2, scale=False).params
    sums = np.reshape(list(sums.values()), (6, -1))
    # Each draw has a deviation of ½. Any that repeat add more than their share of variance.
    np.testing.assert_allclose(np.cov(sums), STEPS / 4 * np.eye(6), atol=0.12 * STEPS / 4)


def test_the_built_in_layers_drop_units_anew_and_apart():
    config = Config((UNITS, UNITS), "sigmoid", dropout=0.5)
    architecture, tracing = architecture_of(config, Dimensions(1, 0, UNITS)), Tracing(("sigmoid",))
    hyper = tracing.of_member(jax.tree.map(lambda array: array[0], tracing.arrays([config])))
    # A unit gives 0 if the second layer drops it, 1 if only the first does, and otherwise 2.
    weights = np.zeros((UNITS, 1)), 50 * np.eye(UNITS), np.eye(UNITS)
    variables = {"params": from_layers((weight, np.zeros(UNITS)) for weight in weights)}
    apply = jax.jit(lambda key: architecture.apply(variables, jnp.ones((1, 200)), hyper, key)[0])
    first, second = (np.ravel(apply(key)).round().astype(int) for key in keys(2))
    shares = np.array([0.5, 0.25, 0.25])
    together = np.bincount(3 * first + second, minlength=9) / len(first)
    np.testing.assert_allclose(together, np.outer(shares, shares).ravel(), atol=0.015)
