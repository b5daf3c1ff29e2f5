"""Two small runs that the tests of thresholds, intervals and comparisons share."""

import numpy as np
import pandas as pd
import pytest

import jaxmlp

GRID = {"hidden": 8, "epochs": 8, "learning_rate": [0.01, 0.03], "batch_size": 64}


@pytest.fixture(scope="session")
def run_on(tmp_path_factory):
    def run(data, **options):
        out = tmp_path_factory.mktemp("run")
        return jaxmlp.run(data, GRID, out=out, seeds=3, report=False, progress=False, **options)

    return run


@pytest.fixture(scope="session")
def faults():
    """One row in 25 is a fault, which `heat` foretells and `noise` does not."""
    rng = np.random.default_rng(0)
    broken = rng.random(4000) < 0.04
    columns = {"heat": rng.normal(1.8 * broken), "noise": rng.normal(size=4000)}
    return jaxmlp.read(pd.DataFrame(columns | {"state": np.where(broken, "=fault", "ok")}))


@pytest.fixture(scope="session")
def fault_run(run_on, faults):
    return run_on(faults, metric="balanced_accuracy", blend=True)


@pytest.fixture(scope="session")
def prices():
    """The mean follows the first column, and the noise grows tenfold with the second."""
    rng = np.random.default_rng(0)
    x = rng.random((4000, 2))
    return jaxmlp.read((x, 30 * x[:, 0] + 10 ** x[:, 1] * rng.normal(size=4000)))


@pytest.fixture(scope="session")
def price_run(run_on, prices):
    return run_on(prices)
