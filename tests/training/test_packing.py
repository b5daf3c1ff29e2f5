import numpy as np
import pytest

from jaxmlp import Config, InputError, fit, grid
from jaxmlp.data import as_dataset, folds
from jaxmlp.metrics import METRICS
from jaxmlp.training.folds import Folds
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.members import Member, Replica
from jaxmlp.training.packing import Request, plan
from jaxmlp.training.sharing import programs_for


@pytest.fixture(scope="module")
def five_folds(make_blobs):
    rows = as_dataset(make_blobs(300))
    return Folds(rows, folds(rows, 0), METRICS["accuracy"])


@pytest.mark.parametrize("trial", range(20))
def test_a_plan_holds_each_member_once_and_fits_memory(five_folds, trial):
    rng = np.random.default_rng(trial)
    everything = grid(hidden=[8, (200, 200)], learning_rate=[1, 2, 3], epochs=[2, 5], batch_size=32)
    configs = [config for config in everything if rng.random() < 0.7]
    seeds, workers = rng.integers(1, 12), int(rng.integers(1, 9))
    replicas = [Replica(fold, 0, number) for fold in range(5) for number in range(seeds)]
    members = [Member(config, replica) for config in configs for replica in replicas]
    members = members[rng.integers(2) * 3 :]  # as if another run had trained some
    capacity = Capacity(rng.choice(["cpu", "gpu"]), workers, int(rng.uniform(5e6, 1e8)), 1)
    wanted = dict.fromkeys(configs, replicas)
    programs = programs_for(wanted, five_folds.dimensions, 240, capacity.platform)
    packs = plan(five_folds, members, programs, Request(), capacity)
    planned = [member for pack in packs for member in pack.members()]
    assert len(planned) == len(members)
    assert set(planned) == set(members)
    assert max(pack.peak_bytes for pack in packs) <= capacity.memory
    assert plan(five_folds, members[::-1], programs, Request(), capacity) == packs


def test_a_model_too_large_is_refused_with_the_limit(make_blobs):
    with pytest.raises(
        InputError, match=r"needs about [\d,.]+ GB of memory, and the limit here is"
    ):
        fit(make_blobs(100), Config(hidden=(10**6, 10**6)))
