import numpy as np
import pytest

from benchmarks.peers.work import Stage, stacks_of, train
from benchmarks.process import run_python
from benchmarks.tables import markdown
from jaxmlp.config import grid
from jaxmlp.training.timetable import Timetable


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
    configs, timetable = grid(epochs=[4, 7, 12], batch_size=2), Timetable((), 5, "linear", None)
    schedules = {
        c: timetable.rate_factors(c.epochs, np.arange(5 * c.epochs)).reshape(-1, 5) for c in configs
    }
    (stack,), learner = stacks_of(configs, range(1), share_budgets=True), Recorder()
    train(learner, Stage(np.zeros((10, 1)), np.zeros(10), 10, 2, schedules), stack)
    for taken, schedule in zip(learner.scored, schedules.values(), strict=True):
        np.testing.assert_array_equal(taken, schedule)
    assert learner.epochs < 4 + 7 + 12


def test_tables_mark_estimates_prefer_full_runs_and_list_failures():
    def run(contender, **result):
        common = {"device": "cpu", "suite": "search", "case": "digits", "contender": contender}
        return common | {"accuracy": 0.9, "peak_bytes": 1e6} | result

    tables = markdown(
        [
            *(run("jaxmlp-cold", seconds=seconds) for seconds in (1, 2, 9)),
            run("torch-loop", seconds=20, estimated=True),
            run("torch-cores", seconds=50, estimated=True),
            run("torch-cores", seconds=6),
            run("torch-vmap", failure="Traceback\nOut of memory"),
        ]
    )
    assert "| jaxmlp-cold | 2.00 (1.00–9.00) | 3 |" in tables
    assert "| torch-loop | ≈20.0 | 1 | 1 | ≈90.00% | ≈10.00× |" in tables
    assert "| torch-cores | 6.00 | 1 | 1 | 90.00% | 3.00× |" in tables
    assert "torch-vmap on digits: Out of memory" in tables


@pytest.mark.parametrize("code", ["raise SystemExit(3)", "import time; time.sleep(60)"])
def test_a_run_that_fails_or_hangs_has_no_time(code, tmp_path):
    assert list(run_python(["-c", code], "cpu", tmp_path, timeout=0.3).measured()) == ["failure"]
