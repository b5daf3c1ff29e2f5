import csv
import json

import numpy as np
import pytest

import jaxmlp
from jaxmlp.data import write_idx

SMALL = ["--hidden", "8", "--epochs", "2,5", "--batch-size", "64", "--seeds", "4", "--no-report"]


def test_a_search_prints_and_keeps_its_results(command, blobs_file, tmp_path):
    status, printed, progress = command("search", blobs_file, *SMALL, "--learning-rate", ".03,1e6")
    assert status == 0
    assert "float32 matrix products" in progress
    [folder] = (tmp_path / "runs").glob("blobs-*")
    record = json.loads((folder / "results.json").read_text(), parse_constant=pytest.fail)
    assert (record["format"], record["metric"], record["data"]["classes"]) == (
        2,
        "accuracy",
        [0, 1, 2],
    )
    assert [trial["diverged"] for trial in record["configurations"]] == [False, False, True, True]
    assert f"test accuracy is {record['test']['ensemble']:.2%}" in printed
    with (folder / "grid.csv").open() as table:
        assert (
            float(next(csv.DictReader(table))["mean"])
            == record["configurations"][record["best"]]["mean"]
        )
    test = jaxmlp.read(blobs_file).test
    assert (jaxmlp.load(folder).predict(test.x) == test.y).mean() == record["test"]["ensemble"]

    assert command("search", blobs_file, *SMALL, "--learning-rate", ".03,1e6")[:2] == (0, printed)
    status, printed, _ = command("search", blobs_file, *SMALL, "--learning-rate", "1e6,1e7")
    assert status == 1
    assert "Every configuration diverged" in printed
    assert len(list((tmp_path / "runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--activation rleu", "Did you mean 'relu'"),
        ("--epochs ten", "epochs must be a whole number"),
        ("--seeds 0", "--seeds"),
        ("--metric rmse", "does not suit classification"),
        ("--grid nowhere.toml", "No such file"),
        ("--race --seeds 1", "at least 2 seeds"),
        ("--hidden 999999x999999", "GB of memory"),
        ("--hiden 8", "--hidden"),
        ("--epochs 1000000 --patience 3 --seeds 100000 --hidden 1", "Use fewer epochs"),
        ("--out " + "long" * 100, "File name too long"),
    ],
)
def test_a_bad_option_exits_2_with_the_cause(command, blobs_file, options, cause, tmp_path):
    status, _, message = command("search", blobs_file, *options.split())
    assert status == 2
    assert cause in message
    assert not list(tmp_path.glob("runs/*/run.json"))


def test_a_truncated_idx_file_exits_2(command, tmp_path):
    images = tmp_path / "train-images-idx3-ubyte"
    write_idx(images, np.zeros((50, 4, 4), np.uint8))
    write_idx(tmp_path / "train-labels-idx1-ubyte", np.arange(50, dtype=np.uint8) % 2)
    images.write_bytes(images.read_bytes()[:-5])
    status, _, message = command("search", tmp_path)
    assert status == 2
    assert images.name in message


def test_help_loads_nothing_heavy_and_training_changes_no_jax_setting(python):
    script = """
import sys, jaxmlp.cli
assert not {"jax", "numpy", "pandas"} & set(sys.modules)
import jax, numpy
jax.config.update("jax_enable_x64", True)
before = dict(jax.config.values)
jaxmlp.fit((numpy.eye(12), numpy.arange(12) % 2), jaxmlp.Config(epochs=1, dropout=.1), seeds=1)
assert before == jax.config.values
assert not {"typst", "matplotlib", "sklearn"} & set(sys.modules)
"""
    done = python("-c", script)
    assert done.returncode == 0, done.stderr
