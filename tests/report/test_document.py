import json
import sys
from dataclasses import replace

import pytest

import jaxmlp
from jaxmlp.cli.report import report
from jaxmlp.report.account import account
from jaxmlp.selection.results import write_results


def test_any_result_gets_its_answer_first_and_a_row_for_each_configuration(
    any_result, tmp_path, pages
):
    text = pages(any_result.write_report(tmp_path))
    show = jaxmlp.metrics.METRICS[any_result.metric].show
    test = any_result.test
    assert (show(test.mean) if test else "Everyconfigurationdiverged") in text[0]
    whole = "".join(text)
    for trial in any_result.configurations:
        for interval in filter(None, (trial.interval, trial.interval_normal)):
            assert "to".join(map(show, interval)) in whole
    assert whole.count("diverged(3/3)") >= sum(t.diverged for t in any_result.configurations)
    assert "jaxmlpsearch'mydata.csv'" in whole and "jax1.2.3" in whole
    assert (tmp_path / "figures" / "curves.svg").is_file()


def test_users_text_stays_text(shaped, tmp_path, pages):
    text = "".join(pages(shaped("hostile").write_report(tmp_path)))
    for label in ("$x$", '#read("f")', "=1+1", "[bold]", "Привет", '#panic("x")', r"\u732b"):
        assert label in text


@pytest.mark.parametrize("classes, best, worst", [(("a", "b"), "1", "2"), (None, "2", "1")])
def test_effects_follow_the_metric_s_direction(make_result, classes, best, worst):
    result = make_result(
        {"hidden": [1, 2], "dropout": [0, 0.1]}, classes, means=[0.9, 0.8, 0.4, 0.3]
    )
    hidden, dropout = account(result)["effects"]
    assert (hidden[0], hidden[1], hidden[3], dropout[0]) == ("hidden", best, worst, "dropout")


def test_the_commonest_mistakes_and_the_baselines_are_listed(make_result):
    result = make_result({})
    detail = {"confusion": {"labels": ["cat", "dog"], "counts": [[90, 3], [7, 100]]}}
    baselines = {"constant": {"accuracy": 0.5}, "linear": {"accuracy": 0.75}}
    content = account(
        replace(result, test=replace(result.test, detail=detail), baselines=baselines)
    )
    assert content["mistakes"] == [["dog", "cat", "7 of 107"], ["cat", "dog", "3 of 93"]]
    assert content["test"]["scores"][-1][:2] == ["Linear baseline", "75.00%"]


def test_a_result_without_a_folder_or_a_test_needs_only_a_folder(make_result, tmp_path, pages):
    result = replace(make_result({}), test=None)
    with pytest.raises(jaxmlp.InputError, match="no run folder"):
        result.write_report()
    assert "Onthetestrows" not in "".join(pages(result.write_report(str(tmp_path))))


def test_a_run_writes_its_report_when_it_can(make_blobs, tmp_path, monkeypatch, capsys, pages):
    def run(**options):
        grid = {"hidden": 4, "epochs": 2, "learning_rate": [0.01, 0.03]}
        return jaxmlp.run(make_blobs(200), grid, out=tmp_path, seeds=2, progress=False, **options)

    pdf, figures = tmp_path / "report.pdf", tmp_path / "figures"
    run(report=False)
    assert not pdf.exists() and not figures.exists()

    with monkeypatch.context() as without:
        without.setitem(sys.modules, "typst", None)
        run()
    assert "typst is not installed" in capsys.readouterr().err and not pdf.exists()
    assert {file.stem for file in figures.iterdir()} == {
        "ranking",
        "effects",
        "curves",
        "confusion",
    }

    assert f"{run().test.mean:.2%}" in pages(pdf)[0]


def test_the_command_writes_the_report_without_jax(make_result, tmp_path, python):
    write_results(make_result({}), tmp_path)
    script = "import sys; sys.modules['jax'] = None; from jaxmlp.cli import main; main()"
    done = python("-c", script, "report", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")

    refused = python("-m", "jaxmlp", "report", tmp_path / "figures")
    assert refused.returncode == 2 and "no finished run" in refused.stderr


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda record: record["data"].pop("rows"), "lacks the key 'rows'"),
        (lambda record: record["run"].pop("versions"), "lacks the key 'versions'"),
        (lambda record: record["configurations"][0]["curves"].clear(), "lacks the key 'train'"),
        (lambda record: record["test"]["detail"]["confusion"].pop("counts"), "'counts'"),
        (lambda record: record.update(best=7), "out of range"),
    ],
)
def test_damage_inside_the_results_is_named_and_nothing_is_written(
    make_result, tmp_path, spoil, cause
):
    write_results(make_result({}), tmp_path)
    record = json.loads((path := tmp_path / "results.json").read_text())
    spoil(record)
    path.write_text(json.dumps(record))
    with pytest.raises(jaxmlp.InputError, match=rf"results\.json is damaged: .*{cause}"):
        report(tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {"results.json", "grid.csv"}


def test_one_network_is_not_called_an_ensemble_or_a_winner_of_a_contest(shaped):
    content = account(shaped("one"))
    assert [row[0] for row in content["test"]["scores"][1:]] == ["The network"]
    assert [row[0] for row in content["test"]["intervals"][1:]] == ["Over test rows"]
    assert " won." not in " ".join(content["procedure"])


def test_the_report_explains_only_what_it_shows(make_result, tmp_path, pages):
    raced = make_result({"hidden": [2, 4, (8, 8)]}, stopped=1)
    full = "".join(pages(raced.write_report(tmp_path)))
    diverged = "".join(pages(make_result({}, diverged=1).write_report(tmp_path)))
    for explanation in ("Widthssuchas8x8", "Thetextbook", "Theraceremoved"):
        assert explanation in full and explanation not in diverged
