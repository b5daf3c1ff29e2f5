import json
from importlib.util import find_spec

import joblib
import numpy as np
import pytest

from benchmarks.bench import Bench, read_runs
from benchmarks.peers import PEERS
from benchmarks.peers.work import Config, Stage, stacks_of, train
from benchmarks.process import run_python
from benchmarks.searches import pose_for_peers
from benchmarks.tables import markdown
from jaxmlp.training.schedule import Schedule


class Recorder:
    def __init__(self):
        self.taken, self.scored, self.epochs = [], [], 0

    def epoch(self, rate_factors):
        self.taken = [*self.taken, rate_factors]
        self.epochs += 1

    def checkpoint(self):
        saved = self.taken
        return lambda: setattr(self, "taken", saved)

    def accuracies(self):
        self.scored.append(self.taken)
        return np.zeros(1)


def test_a_peer_that_shares_budgets_gives_each_its_own_schedule_in_fewer_epochs():
    configs = [Config((8,), epochs, batch_size=2) for epochs in (4, 7, 12)]
    stage = Stage(np.zeros((10, 1)), np.zeros(10), 10, 2)
    (stack,), learner = stacks_of(configs, range(1), share_budgets=True), Recorder()
    train(learner, stage, stack)
    for taken, config in zip(learner.scored, configs, strict=True):
        np.testing.assert_array_equal(taken, stage.rate_factors(config, config.epochs))
    assert learner.epochs < 4 + 7 + 12


@pytest.mark.parametrize("steps", [1, 5, 300])
def test_the_peers_follow_jaxmlps_schedule(steps):
    stage = Stage(np.zeros((steps, 1)), np.zeros(steps), steps, 2)
    ours = Schedule((7,), steps, "linear", None).rate_factors(7, np.arange(7 * steps))
    np.testing.assert_allclose(stage.rate_factors(Config((8,), 7, 1), 7).ravel(), ours, rtol=1e-6)


@pytest.fixture(scope="module")
def problem(tmp_path_factory):
    """Opposite quadrants, which neither a linear nor an untrained network can tell apart."""
    x = np.random.default_rng(0).normal(size=(1300, 2))
    axes = {"hidden": "16", "learning_rate": "1e-9,0.03", "epochs": "2,4", "batch_size": "32"}
    path = tmp_path_factory.mktemp("peers") / "problem"
    posed = pose_for_peers((x, (x.prod(axis=1) > 0).astype(int)), axes, 2, "cpu")
    joblib.dump(posed | {"bfloat16": True}, path)  # for the peer that takes it
    return path


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_learns(name, problem, tmp_path):
    if name.startswith("torch") and not find_spec("torch"):
        pytest.skip("needs torch")
    finished = run_python(
        ["-m", "benchmarks.peers", name, problem, "cpu", 0], "cpu", *[tmp_path] * 2
    )
    assert not finished.failure
    assert json.loads(finished.output)["accuracy"] > 0.9
    assert any(tmp_path.glob("tuned-jax/*-cache")) == name.startswith("tuned-jax")


def test_contenders_take_turns_and_only_warm_ones_find_a_filled_cache(tmp_path):
    def contender(cache):
        found = len(list(cache.iterdir()))
        (cache / "program").touch()
        return {"found": found}

    for _ in range(2):  # the second invocation replaces the first
        bench, contenders = Bench(tmp_path, tmp_path), dict.fromkeys("ab", contender)
        bench.alternate("part", "case", contenders, ["a", "a-warm", "b-warm"], rounds=2)
    runs = [(run["contender"], run["found"]) for run in read_runs(tmp_path)]
    assert runs == [("a", 0), ("a-warm", 1), ("b-warm", 1)] * 2


def test_another_checkout_is_the_one_imported(tmp_path):
    (tmp_path / "old/jaxmlp").mkdir(parents=True)
    (tmp_path / "old/jaxmlp/__init__.py").write_text("print('old')")
    bench = Bench(tmp_path, tmp_path)
    assert bench.python("-c", "import jaxmlp", checkout=tmp_path / "old").output == "old\n"


def test_tables_give_headlines_mark_estimates_and_list_failures():
    def run(contender, **result):
        common = {"device": "cpu", "part": "search", "case": "digits", "contender": contender}
        return common | {"accuracy": 0.9, "peak_bytes": 1e6} | result

    tables = markdown(
        [
            *(run("jaxmlp", seconds=seconds) for seconds in (1, 2, 9)),
            run("scikit-learn", seconds=20, estimated=True),
            run("tuned-jax", seconds=6),
            run("torch-vmap", failure="Traceback\nOut of memory"),
        ]
    )
    assert "| tuned-jax ÷ jaxmlp | 3.00× | at least 2× | yes |" in tables
    assert "| scikit-learn ÷ jaxmlp | ≈10.00× | at least 12× | no |" in tables
    assert "| jaxmlp | 2.00 (1.00–9.00) | 3 |" in tables
    assert "| scikit-learn | ≈20.0 | 1 | 1 | ≈90.00% | ≈10.00× |" in tables
    assert "torch-vmap on digits: Out of memory" in tables


@pytest.mark.parametrize("code", ["raise SystemExit(3)", "import time; time.sleep(60)"])
def test_a_run_that_fails_or_hangs_has_no_time(code, tmp_path):
    finished = run_python(["-c", code], "cpu", tmp_path, tmp_path, timeout=0.3)
    assert list(finished.measured()) == ["failure"]
