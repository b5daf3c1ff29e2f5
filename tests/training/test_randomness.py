import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from jaxmlp.nets import noise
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
