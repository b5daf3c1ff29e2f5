from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import jaxmlp
from jaxmlp.cli.predict import predict
from jaxmlp.data import Encoding, as_dataset
from jaxmlp.selection.spec import _metric


def test_the_saved_model_predicts_and_is_scored_at_its_threshold(fault_run, faults):
    model, test = jaxmlp.load(fault_run.folder), faults.test
    labels, chance = model.predict(test.x), model.predict_proba(test.x)[:, 0]
    assert fault_run.positive == model.classes[0] == "=fault"
    assert ((labels == "=fault") == (chance > fault_run.calibration["threshold"])).all()
    score = metrics.balanced_accuracy_score(test.y, labels)
    assert score == pytest.approx(fault_run.test.ensemble)
    assert score > 0.75 > metrics.balanced_accuracy_score(test.y == "=fault", chance > 0.5)
    assert fault_run.ranked[0].mean > 0.75  # configurations are ranked at their thresholds too
    area = metrics.average_precision_score(test.y == "=fault", chance)
    assert fault_run.test.metrics["average_precision"]["ensemble"] == pytest.approx(area)
    assert model.evaluate(test, "balanced_accuracy") == fault_run.test


def test_results_load_as_they_were_written(fault_run):
    loaded = jaxmlp.SearchResult.load(fault_run.folder)
    assert (loaded.test, loaded.best_single) == (fault_run.test, fault_run.best_single)
    assert repr(loaded) == repr(fault_run)


def test_test_predictions_name_the_rows_and_repeat_the_model(price_run, prices):
    table = pd.read_csv(price_run.folder / "test_predictions.csv")
    assert list(table) == ["row", "y", "prediction", "disagreement"]
    assert table["row"].tolist() == list(prices.test.index)
    np.testing.assert_allclose(table["y"], prices.test.y)
    np.testing.assert_allclose(table["prediction"], price_run.ensemble.predict(prices.test.x))


def test_importance_finds_the_column_that_matters(fault_run, price_run):
    for run, name in ((fault_run, "heat"), (price_run, "column1")):
        first, second = run.importance["columns"]
        assert first["name"] == name
        assert first["interval"][0] > max(second["rise"], 0)


def test_the_command_gives_intervals_that_follow_the_noise(price_run, prices, tmp_path):
    x, y = prices.test.x, prices.test.y
    np.savez(tmp_path / "new.npz", x=x)
    predict(price_run.folder, tmp_path / "new.npz", tmp_path / "out.csv", coverage=0.9)
    low, high = pd.read_csv(tmp_path / "out.csv")[["low", "high"]].to_numpy().T
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.03)
    assert (high - low)[x[:, 1] > 0.8].mean() > 3 * (high - low)[x[:, 1] < 0.2].mean()
    np.testing.assert_allclose(price_run.ensemble.predict_interval(x), (low, high))


def test_intervals_need_numbers_and_held_out_residuals(fault_run, price_run, prices):
    with pytest.raises(jaxmlp.InputError, match="suit regression"):
        fault_run.ensemble.predict_interval(prices.test.x)
    with pytest.raises(jaxmlp.InputError, match="no held-out residuals"):
        jaxmlp.Ensemble(price_run.ensemble.parts).predict_interval(prices.test.x)


def test_rows_unlike_training_are_told(price_run, capsys):
    price_run.ensemble.predict([[0.5, 0.5]])
    assert not capsys.readouterr().err
    price_run.ensemble.predict([[0.5, 50]])
    assert "'column2' has 1 value far outside" in capsys.readouterr().err


def test_a_category_that_one_fold_saw_is_not_called_new():
    frame = pd.DataFrame({"soil": [*"aabbccdd", "lone"]})
    rows = as_dataset((frame, np.arange(9.0) ** 0.5))
    whole = Encoding.fit(rows)
    without = Encoding.fit(rows.take(slice(8)), like=whole)
    assert "lone" in without.for_reading([without, whole]).profiles["soil"].values


def test_shuffled_test_labels_change_nothing_in_the_model(
    run_on, fault_run, faults, price_run, prices
):
    for run, data in ((fault_run, faults), (price_run, prices)):
        test = replace(data.test, codes=np.random.default_rng(0).permutation(data.test.codes))
        other = run_on(replace(data, test=test), metric=run.metric, blend=bool(run.blend))
        files = (result.folder / "model.safetensors" for result in (run, other))
        assert len({file.read_bytes() for file in files}) == 1
        with pytest.raises(jaxmlp.InputError, match="true values differ"):
            jaxmlp.compare(run, other)


@pytest.mark.parametrize(("labels", "named"), [((False, True), "TRUE"), ((0, 1), "1.0")])
def test_the_positive_class_may_be_spelt_as_a_file_has_it(labels, named):
    x = np.random.default_rng(0).normal(size=(40, 2))
    rows = jaxmlp.data.as_dataset((x, np.array(labels)[(np.arange(40) % 4 > 0).astype(int)]))
    assert _metric(rows, SimpleNamespace(metric="f1", positive=named)).positive == 1
