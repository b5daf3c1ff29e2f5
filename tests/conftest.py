import os
import signal
import subprocess
import sys
import tempfile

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
def python():
    """Runs Python in a process of its own."""

    def run(*arguments, cwd=None, **environment):
        command = [sys.executable, *map(str, arguments)]
        env = os.environ | environment
        return subprocess.run(
            command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300
        )

    return run
