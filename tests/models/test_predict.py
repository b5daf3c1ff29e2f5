import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics

import jaxmlp
from jaxmlp.cli import main
from jaxmlp.export import write_table
from jaxmlp.formulas import unprotect

READERS = {
    "p.csv": pd.read_csv,
    "p.csv.gz": pd.read_csv,
    "p.tsv": pd.read_table,
    "p.xlsx": lambda path: pd.read_excel(path, engine="calamine"),
    "deep/p.parquet": pd.read_parquet,
}


@pytest.fixture
def predict(saved, monkeypatch, capsys):
    """Runs the command, and gives its exit status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["jaxmlp", "predict", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def relabelled(labels):
    model = jaxmlp.load("run")
    part = replace(model.parts[0], encoding=replace(model.encoding, classes=labels))
    replace(model, parts=(part,)).save("other.safetensors")
    return [labels[i] for i in model.predict_proba(pd.read_csv("plants.csv")).argmax(axis=1)]


@pytest.mark.parametrize("out", READERS)
def test_each_format_holds_the_table_that_python_gets(predict, out):
    status, printed, notes = predict("run", "new.csv", "--out", out)
    assert (status, printed) == (0, f"Wrote 12 predictions to {out}\n")
    assert notes.startswith("Unlike training, 'soil' has 1 row with a category never seen")
    written = READERS[out](out).fillna("")
    pd.testing.assert_frame_equal(written, jaxmlp.load("run").predict_table("new.csv"))
    assert "soil" in written["unusual"].tolist()


@pytest.mark.parametrize("out", READERS)
def test_only_earlier_predictions_are_replaced_without_force(predict, out):
    Path(out).parent.mkdir(exist_ok=True)
    Path(out).touch()
    assert predict("run", "new.csv", "--out", out)[0] == 0
    assert predict("height.safetensors", "new.csv", "--out", out)[0] == 0
    write_table(READERS[out](out).assign(checked="yes"), Path(out))
    assert predict("run", "new.csv", "--out", out)[0] == 2
    assert "checked" in READERS[out](out)
    Path(out).write_bytes(b"\xff not a table")
    assert predict("run", "new.csv", "--out", out)[0] == 2
    assert predict("run", "new.csv", "--out", out, "--force")[0] == 0


def test_a_tilde_is_the_home_folder_in_every_path(predict, saved, monkeypatch):
    monkeypatch.setenv("HOME", str(saved))
    assert predict("~/run", "~/new.csv", "--out=~/p.csv")[0] == 0
    assert len(pd.read_csv("p.csv")) == 12
    assert predict("~/run", "~/new.csv", "--out=~/plants.csv")[0] == 2


def test_escapes_in_labels_reach_a_pipe_and_never_a_terminal(predict, monkeypatch):
    relabelled(("\x1b[2J", "\x1b]0;title\x07", "\x9b31m"))
    assert "\x1b]0;title\x07" in predict("other.safetensors", "plants.csv")[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, out, err = predict("other.safetensors", "plants.csv")
    assert "\\x1b]0;title\\x07" in out
    assert not set("\x1b\x07\x9b") & set(out + err)


def test_standard_output_holds_nothing_but_the_csv(predict):
    status, out, err = predict("run", "plants.csv")
    table, truth = pd.read_csv(io.StringIO(out)), pd.read_csv("plants.csv")["kind"]
    assert (status, len(table)) == (0, len(truth))
    assert f"accuracy {(table['prediction'] == truth).mean():.2%}" in err


def test_probabilities_and_disagreement_are_the_members(saved):
    frame, model = pd.read_csv("plants.csv"), jaxmlp.load("run")
    table, members = model.predict_table(frame), model.predict_members(frame)
    probabilities = table[[f"probability_{label}" for label in model.classes]]
    np.testing.assert_allclose(probabilities, members.mean(axis=0))
    dissent = (model.classes[members.argmax(axis=-1)] != table["prediction"].to_numpy()).mean(0)
    np.testing.assert_allclose(table["disagreement"], dissent)
    assert dissent.any()

    model = jaxmlp.load("height.safetensors")
    table = model.predict_table(frame)
    assert list(table) == ["prediction", "disagreement"]
    np.testing.assert_allclose(table["disagreement"], model.predict_members(frame).std(axis=0))


def test_rows_without_a_target_are_predicted_and_not_scored(saved):
    frame = pd.read_csv("plants.csv")
    frame.loc[::3, "height"] = np.nan
    table, known = jaxmlp.load("height.safetensors").predict_table(frame), frame["height"].notna()
    pair = frame["height"][known], table["prediction"][known]
    assert (len(table), table.attrs["scored_rows"]) == (len(frame), known.sum())
    assert table.attrs["scores"] == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "r2": metrics.r2_score(*pair),
        }
    )


def test_columns_are_matched_by_name_and_a_frame_keeps_its_index(saved):
    model = jaxmlp.load("run")
    backwards = pd.read_csv("new.csv").iloc[::-1, ::-1].assign(note="added")
    expected = model.predict_table("new.csv").iloc[::-1]
    pd.testing.assert_frame_equal(model.predict_table(backwards), expected, check_index_type=False)


@pytest.mark.parametrize("labels", [("007", "1.50", "-1"), ('a"b', "x,\ny", "é\rz"), (3, 10, 2.5)])
def test_labels_come_back_as_written(predict, labels):
    expected = relabelled(labels)
    _, out, _ = predict("other.safetensors", "plants.csv")
    assert pd.read_csv(io.StringIO(out), dtype=str)["prediction"].tolist() == [*map(str, expected)]


def test_labels_of_mixed_types_or_many_digits_survive_typed_formats(predict):
    expected = [*map(str, relabelled((12345678901234567, "two", "3")))]
    for out in ("p.xlsx", "deep/p.parquet"):
        predict("other.safetensors", "plants.csv", "--out", out)
        assert READERS[out](out)["prediction"].tolist() == expected


def test_labels_like_formulas_stay_text_unless_verbatim(predict):
    expected = relabelled(("=1+1", "@SUM(A1)", "#N/A"))
    assert len(set(expected)) == 3
    predict("other.safetensors", "plants.csv", "--out", "p.csv")
    written = pd.read_csv("p.csv", keep_default_na=False)["prediction"]
    assert set(written) == {"'=1+1", "'@SUM(A1)", "#N/A"}
    assert [*map(unprotect, written)] == expected
    assert predict("other.safetensors", "plants.csv")[1] == Path("p.csv").read_text()

    predict("other.safetensors", "plants.csv", "--out", "p.csv", "--verbatim")
    assert pd.read_csv("p.csv", keep_default_na=False)["prediction"].tolist() == expected

    *_, err = predict("other.safetensors", "plants.csv", "--out", "p.xlsx")
    cells = openpyxl.load_workbook("p.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in expected]
    assert "formula" not in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run new.csv --out new.csv", "an input"),
        ("run new.csv --out run/../new.csv", "an input"),
        ("run new.csv --out link.csv", "an input"),
        ("height.safetensors new.csv --out height.safetensors", "an input"),
        ("run new.csv --out run/model.safetensors", "an input"),
        ("run new.csv --out run/grid.csv", "belongs to the run"),
        ("run new.csv --out run/figures/p.csv", "belongs to the run"),
        ("height.safetensors new.csv --out run/results.json", "belongs to the run"),
        ("run new.csv --out plants.csv", "--force"),
        ("run new.csv --out height.safetensors", "--force"),
        ("run new.csv --out new.csv --force", "an input"),
        ("run new.csv --out run", "not an ordinary file"),
        ("nowhere new.csv --out kind.csv", "no model at nowhere"),
        ("run nothing.csv --out kind.csv", "nothing.csv"),
        ("run lacking.csv --out kind.csv", "needs 'soil'"),
    ],
)
def test_unusable_requests_name_the_cause_and_change_nothing(predict, saved, arguments, cause):
    Path("link.csv").symlink_to("new.csv")
    pd.read_csv("new.csv").drop(columns="soil").to_csv("lacking.csv", index=False)

    def contents():
        return {path: path.read_bytes() for path in saved.rglob("*") if path.is_file()}

    before = contents()
    status, out, err = predict(*arguments.split())
    assert (status, out) == (2, "") and cause in err
    assert contents() == before


def test_ambiguous_dates_are_settled_and_skipped_lines_named(predict):
    row = pd.read_csv("new.csv")[:1]
    Path("one.csv").write_text("Sown\n" + row.assign(sown="04/03/2023").to_csv(index=False))
    assert "--dates dmy" in predict("run", "one.csv")[2]
    status, out, err = predict("run", "one.csv", "--dates", "dmy")
    assert (status, err.splitlines()[0]) == (0, "Skipped 1 row above the table.")
    assert out.splitlines() == predict("run", "new.csv")[1].splitlines()[:2]
