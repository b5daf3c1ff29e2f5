from pathlib import Path

import pytest

from experiments.command import Out, Seeds, aligned, run_folder
from jaxmlp import DivergedError, InputError

ROOT = Path(__file__).parents[2]


def experiment(seeds: Seeds = 10, out: Out = None):
    with run_folder("toy", out, {"seeds": seeds}, ["extra.bin"]) as folder:
        if seeds == 13:
            raise DivergedError("Unlucky.")
        (folder / "results.json").write_text(str(seeds))


def test_other_settings_get_another_default_folder(tmp_path, monkeypatch, status):
    monkeypatch.chdir(tmp_path)
    assert [status(experiment, "--seeds", n) for n in (2, 3, 2)] == [0, 0, 0]
    assert sorted(path.read_text() for path in Path("runs").glob("toy-*/results.json")) == [
        "2",
        "3",
    ]


def test_exit_statuses(tmp_path, status, capsys):
    assert status(experiment, "--seeds", 0) == 2
    assert status(experiment, "--seeds", 13, "--out", tmp_path) == 1
    assert "Unlucky." in capsys.readouterr().err


def test_another_run_is_never_overwritten(tmp_path, status):
    assert status(experiment, "--out", tmp_path) == 0
    assert status(experiment, "--seeds", 1, "--out", tmp_path) == 2
    with (
        pytest.raises(InputError, match="experiment"),
        run_folder("other", tmp_path, {"seeds": 10}),
    ):
        pass
    assert (tmp_path / "results.json").read_text() == "10"


@pytest.mark.parametrize("name", ["results.json", "extra.bin"])
def test_the_users_files_are_never_overwritten(tmp_path, status, name):
    (tmp_path / name).write_text("mine")
    assert status(experiment, "--out", tmp_path) == 2
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_tables_align():
    assert aligned([["a", "1"], ["bcd", "234"]]) == "a      1\nbcd  234"


@pytest.mark.parametrize(
    "module", ["part2_classification", "part2_regression", "pca_backprop", "ensemble_error"]
)
def test_each_module_is_a_command_that_explains_an_unusable_folder(python, tmp_path, module):
    (tmp_path / "file").touch()
    done = python("-m", f"experiments.{module}", "--out", tmp_path / "file", cwd=ROOT)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Error: Cannot use")
