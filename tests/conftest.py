import os
import signal
import subprocess
import sys
import tempfile
from itertools import cycle

import numpy as np
import pytest


def pytest_configure(config):
    # A shell's background job inherits an ignored Ctrl-C, and some tests press it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The environment reaches the commands that tests start, and pytest-xdist's workers.
    os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory()
        config.add_cleanup(cache.cleanup)
        os.environ["XDG_CACHE_HOME"] = cache.name


@pytest.fixture(scope="session")
def make_blobs():
    """Three overlapping classes in five dimensions, so that seeds and settings score apart."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        y = np.arange(rows) % 3
        return (rng.normal(size=(rows, 5)) + 1.5 * np.eye(3, 5)[y]).astype(np.float32), y

    return make


@pytest.fixture(scope="session")
def plots():
    """A table with numbers, gaps, categories, groups and days, and the target `crop`."""
    import pandas as pd

    rng, rows = np.random.default_rng(0), 300
    rain, sun = rng.normal(size=(2, rows))
    soil = rng.choice(["clay", "loam", "sand"], rows)
    crop = 50 + 4 * rain + 3 * np.abs(sun) + 5 * (soil == "loam") + rng.normal(size=rows)
    sun[::15] = np.nan
    farm = [f"farm {number}" for number in rng.integers(30, size=rows)]
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(rows), "D")
    return pd.DataFrame(
        {"rain": rain, "sun": sun, "soil": soil, "farm": farm, "day": day, "crop": crop}
    )


@pytest.fixture
def small_portfolio(monkeypatch):
    """The default search for tables, but of narrow networks that all share one quick program."""
    from jaxmlp import Config
    from jaxmlp.selection.portfolio import Portfolio

    def portfolio_for(data, rows, seed, thorough, trials):
        configs = [
            Config(8, activation, 0.05 + 0.001 * place, 10, 32, numbers=numbers)
            for place, (activation, numbers) in zip(range(trials or 6), cycle(kinds))
        ]
        return Portfolio(configs, finishers=4)

    kinds = [("relu", "standard"), ("gelu", "quantile"), ("tanh", "standard")]
    monkeypatch.setattr("jaxmlp.selection.spec.portfolio_for", portfolio_for)


@pytest.fixture(scope="session")
def python():
    """Runs Python in a process of its own."""

    def run(*arguments, cwd=None, **environment):
        command = [sys.executable, *map(str, arguments)]
        env = os.environ | environment
        return subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300
        )

    return run
