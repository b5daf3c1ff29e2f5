import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from jaxmlp.check.catalogue import READY
from jaxmlp.check.gradebook import check_rules
from jaxmlp.cli.check import check
from jaxmlp.errors import InputError

APP = typer.Typer()
APP.command()(check)


def run(*arguments, network="classification"):
    return CliRunner().invoke(APP, [*arguments, "--network", network])


@pytest.fixture(autouse=True)
def files(right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "right").write_text(right)
    (tmp_path / "wrong").write_text(right.replace("- alpha * sum", "+ alpha * sum"))
    (tmp_path / "broken").write_text(right + "a1[0,0] = 9**9**9")
    (tmp_path / "undefined").write_text(right + "a1[0,0] = log(-alpha)")


def test_a_right_file():
    result = run("right")
    assert result.exit_code == 0
    assert "line 2: a1[k,n] is right (proved)" in result.stdout


def test_a_wrong_file():
    result = run("wrong")
    assert result.exit_code == 1
    for part in ("line 3: a0[i,k] is wrong", "a0[:,:] (9 of its 9)", "Slip: sign", "alpha = 0.1"):
        assert part in result.stdout


def test_an_unusable_file_hides_no_other_verdict():
    result = run("broken", "right", "absent\n[bold]", "wrong")
    rows = [row.split()[:2] for row in result.stdout.splitlines()]
    assert rows == [
        ["broken", "unusable"],
        ["right", "right"],
        ["absent\\n[bold]", "unusable"],
        ["wrong", "wrong"],
        ["4", "files:"],
    ]
    assert isinstance(result.exception, InputError)
    assert "broken: line 4" in str(result.exception)


def test_output_is_utf8_whatever_the_code_page(right, tmp_path, python):
    (tmp_path / "flat").write_text(right.replace(" * O1[k] * (1 - O1[k])", ""))
    command = "-m", "jaxmlp", "check", "flat", "--network", "classification"
    assert "missing σ′" in python(*command, cwd=tmp_path, PYTHONIOENCODING="cp1252").stdout


def test_json_is_strict_and_complete():
    result = run("right", "wrong", "undefined", "--json")
    report = json.loads(result.stdout, parse_constant=pytest.fail)
    right, wrong, undefined = report["files"]
    assert (result.exit_code, report["verdict"], report["sizes"]) == (1, "wrong", [2, 3, 3])
    assert [rule["method"] for rule in right["rules"]] == ["proved", "proved"]
    assert wrong["rules"][1]["slips"][0]["name"] == "sign"
    assert undefined["rules"][2]["counterexample"]["found"] is None


@pytest.mark.parametrize(
    ("network", "error"),
    [
        ("regression", "2 * (O2[n] - y[n])"),
        ("classification", "(O2[n] - l[n])"),
        ("sigmoid-squared", "(O2[n] - l[n]) * O2[n] * (1 - O2[n])"),
    ],
)
def test_the_template_lacks_only_the_answers(tmp_path, network, error):
    template = run("--template", network=network).stdout
    assert "1 - O1" not in template
    (tmp_path / "blank").write_text(template)
    assert "still to be filled in" in str(run("blank", network=network).exception)

    back = f"sum({error} * a1[k,n] for n in outputs) * O1[k] * (1 - O1[k]) * O0[i]"
    filled = template.replace("(...)", f"({error} * O1[k])", 1).replace("(...)", back)
    (tmp_path / "filled").write_text(filled)
    assert run("filled", network=network).exit_code == 0


@pytest.mark.parametrize(
    ("arguments", "network", "cause"),
    [
        (["right"], "clasification", "Did you mean 'classification'"),
        (["right", "--sizes", "2,3"], "classification", "like 2,3,3"),
        (["right", "--sizes", "784,30,10"], "classification", "from 1 to 10"),
        (["right", "--sizes", "a,b,c"], "classification", "whole numbers"),
        (["right", "--sizes", "2,3,1"], "classification", "at least 2 outputs"),
        (["right", "--template"], "classification", "either"),
        ([], "classification", "either"),
    ],
)
def test_bad_options(arguments, network, cause):
    error = run(*arguments, network=network).exception
    assert isinstance(error, InputError)
    assert cause in str(error)


@pytest.mark.parametrize(
    ("code", "unused"),
    [
        ("from jaxmlp.check.gradient import check_gradient", "lark"),
        (
            "from jaxmlp.cli.check import check, Path; check('classification', [Path('right')])",
            "jax",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unused):
    program = f"{code}; import sys; assert {unused!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def gradebook(path="marks.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_gradebook_has_a_row_for_each_file_and_a_column_for_each_weight(right):
    Path("=half").write_text("\n".join(right.splitlines()[:2]))
    Path("flipped").write_text(right.replace("O2[n] - l[n]", "l[n] - O2[n]"))
    run("right", "wrong", "=half", "flipped", "broken", "--marks", "marks.csv")
    assert [row[:5] for row in gradebook()] == [
        ["file", "verdict", "a0", "a1", "first_mistake"],
        ["right", "right", "right", "right", ""],
        ["wrong", "wrong", "wrong", "right", "3"],
        ["'=half", "incomplete", "missing", "right", ""],
        ["flipped", "wrong", "wrong", "wrong", "1"],
        ["broken", "unusable", "unusable", "unusable", ""],
    ]
    assert run("=half", "--marks", "marks.csv").exit_code == 1
    assert len(gradebook()) == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("right", None),
        ("class.csv", "name,mark\nAda,9\n"),
        ("added.csv", "file,verdict,a0,a1,first_mistake,summary,my comments\n"),
    ],
)
def test_the_gradebook_replaces_nothing_else(name, content):
    if content:
        Path(name).write_text(content)
    before = Path(name).read_bytes()
    assert isinstance(run("wrong", "--marks", name).exception, InputError)
    assert Path(name).read_bytes() == before


def test_a_tilde_is_the_home_folder_and_a_network_may_be_utf16(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("net").write_text("input x\nweights w\nloss = (w * x)^2", encoding="utf-16")
    Path("rule").write_text("w -= 2 alpha w x^2")
    (result,) = check_rules("~/rule", network="~/net", marks="~/marks.csv")
    assert result.verdict == gradebook()[1][1] == "right"


@pytest.mark.parametrize("network", READY)
def test_each_ready_network_has_a_template_that_names_every_weight(network):
    Path("zero").write_text(run("--template", network=network).stdout.replace("(...)", "0"))
    (result,) = check_rules("zero", network=network)
    assert (result.verdict, result.missing) == ("wrong", [])
