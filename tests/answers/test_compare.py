import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import jaxmlp
from jaxmlp.cli.compare import compare


def table_of(run):
    return pd.read_csv(run.folder / "test_predictions.csv")


@pytest.fixture
def rival(price_run):
    """Another method's predictions, a little worse than the run's."""
    table = table_of(price_run)
    noise = np.random.default_rng(0).normal(size=len(table))
    return table[["row"]].assign(prediction=table["prediction"] + noise)


def test_the_command_prints_the_paired_t_test(price_run, rival, tmp_path, capsys):
    rival.to_csv(tmp_path / "rival.csv", index=False)
    compare(price_run.folder, [tmp_path / "rival.csv"], metric="mae", json=True)
    printed, table = json.loads(capsys.readouterr().out), table_of(price_run)
    ours, theirs = ((t["prediction"] - table["y"]).abs() for t in (table, rival))
    (found,), expected = printed["comparisons"], stats.ttest_rel(ours, theirs).confidence_interval()
    assert (printed["metric"], found["other"]) == ("mae", str(tmp_path / "rival.csv"))
    assert found["difference"] == pytest.approx(ours.mean() - theirs.mean())
    assert (
        found["interval"][0] < expected.low < expected.high < found["interval"][1]
    )  # by the seeds
    assert np.ptp(found["interval"]) < 1.5 * np.ptp(expected)


def test_any_spelling_of_the_same_predictions_gives_one_answer(price_run, rival, tmp_path):
    rival[::-1].to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    rival["prediction"].rename("my model").to_csv(tmp_path / "b.csv", index=False)
    np.savetxt(tmp_path / "c.txt", rival["prediction"])
    rival.to_parquet(tmp_path / "d.parquet")
    rival.to_excel(tmp_path / "e.xlsx", index=False)
    backwards = rival[::-1].set_index("row")["prediction"].rename_axis(None)
    backwards.to_csv(tmp_path / "f.csv")
    rival[::-1].rename(columns=str.title).to_csv(tmp_path / "g.csv", index=False)
    rival[::-1].rename(columns={"row": "id"}).iloc[:, ::-1].to_csv(tmp_path / "h.csv", index=False)
    sources = [*tmp_path.iterdir(), backwards, rival, rival["prediction"].to_numpy()]
    gaps = [each.difference for each in jaxmlp.compare(price_run, *sources).comparisons]
    assert gaps == pytest.approx([gaps[-1]] * 11)


def test_more_comparisons_need_more_evidence(price_run, rival):
    (alone,), (first, _) = (jaxmlp.compare(price_run, *[rival] * n).comparisons for n in (1, 2))
    assert first.p_value == pytest.approx(2 * alone.p_value)
    assert first.interval[0] < alone.interval[0]


def test_runs_need_the_same_rows_and_not_the_same_features(run_on, price_run, prices):
    x, y = (
        np.concatenate([getattr(p, name) for p in (prices.train, prices.test)]) for name in "xy"
    )
    edge = len(prices.train)
    blind = jaxmlp.read((x[:edge, 1:], y[:edge]), test=(x[edge:, 1:], y[edge:]))
    blind = run_on(replace(blind, test=replace(blind.test, index=prices.test.index)))
    (found,) = jaxmlp.compare(price_run.folder, blind.folder).comparisons
    assert found.difference == pytest.approx(price_run.test.ensemble - blind.test.ensemble)
    assert found.verdict(price_run.scoring) == "better"


def test_a_run_on_a_file_and_one_on_its_frame_have_the_same_rows(run_on, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 3)), columns=list("aby"))
    frame.to_csv(tmp_path / "table.csv", index=False)
    from_file, from_frame = (run_on(jaxmlp.read(s)) for s in (tmp_path / "table.csv", frame))
    assert (table_of(from_file)["row"] == table_of(from_frame)["row"] + 2).all()
    (found,) = jaxmlp.compare(from_file, from_frame).comparisons
    assert found.score == pytest.approx(from_frame.test.ensemble)

    changed = table_of(from_frame).assign(y=lambda table: table["y"].to_numpy()[::-1])
    changed.to_csv(from_frame.folder / "test_predictions.csv", index=False)
    with pytest.raises(jaxmlp.InputError, match="true values differ"):
        jaxmlp.compare(from_file, from_frame)


def test_labels_or_probabilities_are_scored_as_scikit_learn_does(fault_run, faults):
    heat, is_fault = faults.test.x["heat"].to_numpy(), faults.test.y == "=fault"
    labels, chance = np.where(heat > 1, "=fault", "ok"), stats.norm.cdf(heat)
    found = jaxmlp.compare(fault_run, labels, fault_run)
    expected = metrics.balanced_accuracy_score(faults.test.y, labels)
    assert [each.score for each in found.comparisons] == pytest.approx([expected, found.score])
    assert (found.score, found.comparisons[1].p_value) == (
        pytest.approx(fault_run.test.ensemble),
        1,
    )

    one_column = pd.DataFrame({"probability_ok": 1 - chance})
    (ranked,) = jaxmlp.compare(fault_run, one_column, metric="roc_auc").comparisons
    assert ranked.score == pytest.approx(metrics.roc_auc_score(is_fault, chance))
    with pytest.raises(jaxmlp.InputError, match="needs columns named probability_"):
        jaxmlp.compare(fault_run, labels, metric="roc_auc")
    with pytest.raises(jaxmlp.InputError, match="knows no label 'False'"):
        jaxmlp.compare(fault_run, heat > 9)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t[1:], "it has 799 rows"),
        (lambda t: t.assign(row=t["row"] + 10**6), "not among the run's test rows"),
        (lambda t: t.assign(row=t["row"] - 2), r"would be with \+2 added to each"),
        (lambda t: t.assign(row=t["row"][0]), "repeats"),
        (lambda t: t.assign(y=0.0), "true values differ"),
        (lambda t: t.assign(prediction=np.nan), "finite numbers"),
        (lambda t: t.assign(prediction="1,234"), "decimals or thousands"),
        (lambda t: t[["row"]], "no column named prediction"),
    ],
)
def test_other_rows_and_unusable_predictions_are_refused(price_run, rival, spoil, cause):
    with pytest.raises(jaxmlp.InputError, match=cause):
        jaxmlp.compare(price_run, spoil(rival))


def test_a_run_of_one_seed_is_pointed_out(price_run):
    lone = replace(price_run, run=price_run.run | {"seeds": 1})
    assert jaxmlp.compare(price_run, lone).one_seed
    assert not jaxmlp.compare(price_run, price_run).one_seed


def test_another_task_is_refused(price_run, fault_run):
    with pytest.raises(jaxmlp.InputError, match="its task is classification"):
        jaxmlp.compare(price_run, fault_run)


def test_a_name_stays_text_in_every_format(price_run, rival):
    found = jaxmlp.compare(price_run, rival)
    found = replace(found, comparisons=[replace(found.comparisons[0], other="a_b|5%&\x1b")])
    assert r"a\_b\|5%\&\\x1b |" in found.to_markdown()
    assert r"a\_b$|$5\%\&\textbackslash{}x1b &" in found.to_latex()
    assert r"a_b|5%&\x1b" in repr(found)
