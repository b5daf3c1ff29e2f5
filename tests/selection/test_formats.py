"""What the commands do with the run folders that releases wrote: format 1 unless it says 2."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
SEARCH = (
    "search plants.csv --target kind --drop height --missing -1 --hidden 4 "
    "--learning-rate 0.003,0.03 --epochs 8 --seeds 3 --no-report"
)


def contents():
    files = (path for path in Path("run").iterdir() if path.name != ".lock")
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def jaxmlp(command, tmp_path):
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    return lambda line: command(*line.split())


def test_its_own_command_prints_it_again(jaxmlp):
    before = contents()
    status, printed, notes = jaxmlp(f"{SEARCH} --out run")
    assert (status, contents()) == (0, before)
    assert "Nothing is trained again" in notes
    assert "Results are in run" in printed
    shutil.copytree("run", default := Path("runs", "plants-0123abcd"))
    assert f"Results are in {default}" in jaxmlp(SEARCH)[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("--drop water", "0.1 that differs in data"),
        ("--residual true", "0.1 that differs in grid"),
        ("--blend", "0.1 that differs in blend"),
        ("--reuse run --out more", "0.1 kept no predictions"),
    ],
)
def test_another_command_is_refused_and_changes_nothing(jaxmlp, change, cause):
    before = contents()
    status, _, message = jaxmlp(f"{SEARCH} --out run {change}")
    assert (status, contents()) == (2, before)
    assert cause in message


def test_an_unfinished_one_is_left_alone(jaxmlp):
    Path("run", "results.json").unlink()
    before = contents()
    status, _, message = jaxmlp(f"{SEARCH} --out run")
    assert (status, contents()) == (2, before)
    assert "cannot continue" in message


def test_compare_says_what_it_lacks(jaxmlp):
    status, _, message = jaxmlp("compare run kind.csv")
    assert status == 2
    assert "0.1.0 made it" in message


def test_format_2_prints_compares_and_predicts_as_it_did(jaxmlp):
    shutil.copytree(FIXTURES.with_name("format-2"), "two")
    readme = FIXTURES.with_name("README.md").read_text().replace("\\\n", "")
    [search] = [line for line in readme.splitlines() if "--blend" in line]
    status, printed, notes = jaxmlp(search.removeprefix("jaxmlp ") + " --out two/run")
    assert status == 0
    assert "Nothing is trained again" in notes
    assert "blend" in printed
    assert jaxmlp("compare two/run two/run")[0] == 0
    for name, model in {"kind": "run", "height": "height.safetensors --coverage 0.8"}.items():
        assert jaxmlp(f"predict two/{model} new.csv --out now.csv")[0] == 0
        now, then = pd.read_csv("now.csv"), pd.read_csv(f"two/{name}.csv")
        pd.testing.assert_frame_equal(now, then, rtol=1e-4, atol=1e-5)
