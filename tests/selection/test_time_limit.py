"""Planning for a time limit, on a clock that moves only with the work done."""

import time
from types import SimpleNamespace

import pytest

import jaxmlp
from jaxmlp.training import executors

RATE = 4e6  # operations a second


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    run = executors.LocalExecutor.run

    def run_on_the_clock(executor, job):
        for pack in job.packs:
            if (done := clock.now + pack.work / RATE) > job.deadline:
                clock.now = max(clock.now, job.deadline)
                return
            yield from run(executor, job._replace(packs=[pack], deadline=float("inf")))
            clock.now = done

    fake = SimpleNamespace(monotonic=lambda: clock.now, perf_counter=time.perf_counter)
    for module in ("api.search", "selection.exploration"):
        monkeypatch.setattr(f"jaxmlp.{module}.time", fake)
    monkeypatch.setattr(executors.LocalExecutor, "run", run_on_the_clock)
    return clock


def test_a_grid_ends_near_its_limit_and_more_time_tries_more(clock, axes, make_blobs):
    axes, data = axes | {"learning_rate": "0.001..0.1", "epochs": 5}, make_blobs(1200)
    tried = []
    for limit in (100, 200):
        clock.now = 0
        result = jaxmlp.search(data, axes, trials=99, seeds=4, time_limit=limit, progress=False)
        assert clock.now == pytest.approx(limit, rel=0.15)
        assert len(result.ensemble) == 4
        assert result.run["untried"] == 99 - len(result.configurations)
        tried.append({trial.config for trial in result.configurations})
    assert tried[0] < tried[1]


def test_a_portfolio_ends_near_its_limit_with_a_model(clock, plots, small_portfolio):
    x, y = plots.drop(columns=["farm", "day", "crop"])[:240], plots["crop"][:240]
    result = jaxmlp.search((x, y), time_limit=60, progress=False)
    assert clock.now == pytest.approx(60, rel=0.15)
    assert len(result.configurations) > 2
    assert result.ensemble.evaluate((x, y)).ensemble < 0.6 * y.std()
