import sys

import numpy as np
import pytest

import jaxmlp
from jaxmlp.cli import main


@pytest.fixture(scope="session")
def axes():
    return {"hidden": 8, "learning_rate": [0.003, 0.03], "epochs": [2, 5], "batch_size": 64}


@pytest.fixture(scope="session")
def blobs_file(make_blobs, tmp_path_factory):
    x, y = make_blobs(1500)
    path = tmp_path_factory.mktemp("data") / "blobs.npz"
    np.savez(path, x=x, y=y)
    return path


@pytest.fixture(scope="session")
def run(blobs_file, axes):
    """The small run that most tests here share, and whose programs compile only once."""

    def run(out, data=blobs_file, grid=axes, **options):
        defaults = {"seeds": 4, "metric": "log_loss", "report": False, "progress": False}
        return jaxmlp.run(data, grid, out=out, **defaults | options)

    return run


@pytest.fixture(scope="session")
def reference(run, tmp_path_factory):
    return run(tmp_path_factory.mktemp("reference"))


@pytest.fixture(scope="session")
def assert_same_run():
    def check(actual, expected, tolerance=0):
        for ours, theirs in zip(actual.configurations, expected.configurations, strict=True):
            np.testing.assert_allclose(ours.scores, theirs.scores, rtol=tolerance)
            assert tolerance or ours.curves == theirs.curves
        assert actual.best == expected.best
        for name, array in expected.ensemble.params.items():
            np.testing.assert_allclose(actual.ensemble.params[name], array, rtol=0, atol=tolerance)

    return check


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["jaxmlp", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return call
