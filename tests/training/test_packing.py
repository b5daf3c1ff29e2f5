import numpy as np
import pytest

from jaxmlp import Config, InputError, Network, fit, grid
from jaxmlp.data import as_dataset, folds
from jaxmlp.metrics import METRICS
from jaxmlp.training import hardware
from jaxmlp.training.corpus import corpus_to_rank
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.packing import plan
from jaxmlp.training.replicas import Replica


@pytest.fixture(scope="module")
def corpus(make_blobs):
    rows = as_dataset(make_blobs(300))
    return corpus_to_rank(rows, folds(rows, 0), METRICS["accuracy"], True, False, 0)


@pytest.mark.parametrize("trial", range(20))
def test_a_plan_holds_each_member_once_and_fits_memory(corpus, trial):
    rng = np.random.default_rng(trial)
    everything = grid(hidden=[8, (200, 200)], learning_rate=[1, 2, 3], epochs=[2, 5], batch_size=32)
    configs = [config for config in everything if rng.random() < 0.7]
    seeds, workers = rng.integers(1, 12), int(rng.integers(1, 9))
    replicas = [Replica(fold, 0, number) for fold in range(5) for number in range(seeds)]
    capacity = Capacity(rng.choice(["cpu", "gpu"]), workers, int(rng.uniform(5e6, 1e8)), 1)
    packs = plan(corpus, configs, replicas, Network(), None, capacity)
    members = [
        (config.hidden, config.learning_rate, epochs, replica)
        for pack in packs
        for config in pack.configs
        for epochs in pack.timetable.budgets
        for replica in pack.replicas
    ]
    wanted = [(c.hidden, c.learning_rate, c.epochs, r) for c in configs for r in replicas]
    assert sorted(members) == sorted(wanted)
    assert max(pack.peak_bytes for pack in packs) <= capacity.memory
    assert plan(corpus, configs[::-1], replicas, Network(), None, capacity) == packs


def test_a_model_too_large_is_refused_with_the_limit(make_blobs):
    with pytest.raises(
        InputError, match=r"needs about [\d,.]+ GB of memory, and the limit here is"
    ):
        fit(make_blobs(100), Config(hidden=(10**6, 10**6)))


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "stat"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_an_enclosing_control_group_limits_memory(
    tmp_path, monkeypatch, membership, folder, limit, stat
):
    (tmp_path / "cgroup").write_text(membership)
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / limit).write_text("3000\n")
    (tmp_path / folder / "memory.stat").write_text(f"{stat} 1000\nfile 1500\n")
    monkeypatch.setattr(hardware, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(hardware, "CGROUPS", tmp_path)
    assert hardware.usable_memory() == 1600


def test_a_cpu_quota_limits_the_cores(tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text("0::/")
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    monkeypatch.setattr(hardware, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(hardware, "CGROUPS", tmp_path)
    assert hardware.usable_cores() == 1
