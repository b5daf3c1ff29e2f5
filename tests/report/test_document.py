import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

import jaxmlp
from jaxmlp.cli.report import report
from jaxmlp.data import Dataset
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.diagnostics import diagnose
from jaxmlp.report import fonts
from jaxmlp.report.account import account
from jaxmlp.selection.results import write_results


def test_any_result_gets_its_answer_first_and_a_row_for_each_configuration(
    any_result, tmp_path, pages
):
    text = pages(any_result.write_report(tmp_path))
    show = jaxmlp.metrics.METRICS[any_result.metric].show
    test = any_result.test
    assert (show(test.ensemble) if test else "Everyconfigurationdiverged") in text[0]
    whole = "".join(text)
    for trial in any_result.configurations:
        for interval in filter(None, (trial.interval, trial.interval_normal)):
            assert "to".join(map(show, interval)) in whole
    assert whole.count("diverged(3/3)") >= sum(t.diverged for t in any_result.configurations)
    assert "jaxmlpsearch'mydata.csv'" in whole and "jax1.2.3" in whole
    assert (tmp_path / "figures" / "curves.svg").is_file()


def test_users_text_stays_text(shaped, tmp_path, pages):
    text = "".join(pages(shaped("hostile").write_report(tmp_path)))
    for label in ("$x$", '#read("f")', "=1+1", "[bold]", "Привет", '#panic("x")'):
        assert label in text


@pytest.mark.parametrize("classes, best, worst", [(("a", "b"), "1", "2"), (None, "2", "1")])
def test_effects_follow_the_metric_s_direction(make_result, classes, best, worst):
    result = make_result(
        {"hidden": [1, 2], "dropout": [0, 0.1]}, classes, means=[0.9, 0.8, 0.4, 0.3]
    )
    hidden, dropout = account(result)["effects"]
    assert (hidden[0], hidden[1], hidden[3], dropout[0]) == ("hidden", best, worst, "dropout")


def test_thousands_of_classes_keep_their_mistakes_and_no_square_table(make_result):
    truth = np.append(np.arange(3000), [7, 7, 7])
    chosen = np.append(np.arange(3000), [9, 9, 7])
    rows = Dataset(truth[:, None], truth, tuple(f"c{n}" for n in range(3000)))
    detail = diagnose(np.eye(3000, dtype=np.float32)[chosen], rows, Calibration(), None)
    result = make_result({}, classes=list("abcd"))
    content = account(replace(result, test=replace(result.test, detail=detail)))
    assert content["mistakes"] == [["c7", "c9", "2 of 4"]]
    assert len(json.dumps(detail)) < 10_000


@pytest.mark.filterwarnings("error")
def test_a_system_font_draws_what_the_usual_one_lacks(make_result, tmp_path, monkeypatch, pages):
    square = TTGlyphPen(None)
    square.moveTo((0, 0)), square.lineTo((0, 700)), square.lineTo((700, 700)), square.closePath()
    font, glyphs = FontBuilder(1000), dict.fromkeys([".notdef", "letter"], square.glyph())
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord("𐀀"): "letter"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (800, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Trial", "styleName": "Regular", "psName": "Trial"})
    font.setupOS2(), font.setupPost(), font.save(tmp_path / "trial.ttf")
    monkeypatch.setattr(fonts, "_system_fonts", lambda: [str(tmp_path / "trial.ttf")])

    text = "".join(pages(make_result({}, classes=["𐀀", "𐀁"]).write_report(tmp_path)))
    assert "𐀀,\\U00010001" in text
    assert 'id="Trial-' in (tmp_path / "figures" / "confusion.svg").read_text()


def test_a_run_of_format_1_prints_and_reports(tmp_path, pages):
    result = jaxmlp.SearchResult.load(Path(__file__).parents[1] / "fixtures/format-1/run")
    printed = "".join(repr(result).split())
    assert "testaccuracyis87.50%" in printed and "alinearmodel75.00%" in printed
    assert "cannotsupport" not in printed
    assert "64.15%to95.83%" in pages(result.write_report(tmp_path))[0]
    assert result.test.detail["mistakes"][0] == {
        "true": "ivy",
        "predicted": "fern",
        "rows": 2,
        "of": 8,
    }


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
        "probabilities",
        "importance",
    }

    assert f"{run().test.ensemble:.2%}" in pages(pdf)[0]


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
    assert [row[0] for row in content["test"]["scores"][1:]] == ["The saved model"]
    assert len(content["test"]["intervals"][1:]) == 1
    assert " won." not in " ".join(content["procedure"])


def test_the_report_explains_only_what_it_shows(make_result, tmp_path, pages):
    raced = make_result({"hidden": [2, 4, (8, 8)]}, stopped=1)
    full = "".join(pages(raced.write_report(tmp_path)))
    diverged = "".join(pages(make_result({}, diverged=1).write_report(tmp_path)))
    for explanation in ("Widthssuchas8x8", "Thetextbook", "Theraceremoved"):
        assert explanation in full and explanation not in diverged
