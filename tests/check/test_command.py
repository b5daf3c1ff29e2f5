import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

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
    (tmp_path / "broken").write_text(right + "x = 9**9**9")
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
        (["right", "--sizes", "2,3"], "classification", "three numbers"),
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
        ("from jaxmlp.check.gradient import check_gradient", "sympy"),
        (
            "from jaxmlp.cli.check import check, Path; check('classification', [Path('right')])",
            "jax",
        ),
    ],
)
def test_heavy_libraries_load_only_when_needed(code, unused):
    program = f"{code}; import sys; assert {unused!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
