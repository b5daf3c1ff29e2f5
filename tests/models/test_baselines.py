from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import jaxmlp
from jaxmlp.data import Dataset, as_dataset, folds
from jaxmlp.metrics import METRICS
from jaxmlp.models import baselines


def predicted(x, y, metric, weights=None):
    """Each baseline's predictions for the last third of the rows, and those rows."""
    rows, edge = as_dataset((x, y), weights=weights), 2 * len(y) // 3
    train, test = rows.take(slice(edge)), rows.take(slice(edge, None))
    return baselines.predict_baselines(train, folds(train, 0), test, METRICS[metric]), test


def score(baseline, test, name):
    metric = METRICS[name]
    return metric.score(baseline.calibration.for_metric(baseline.predictions, metric), test.codes)


def test_regression_is_in_the_users_units_and_boosting_is_scikit_learns_default():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3))
    line = 1e6 + 100 * x[:, 0]
    y = line + rng.normal(size=600)
    found, test = predicted(x, y, "rmse")
    default = HistGradientBoostingRegressor().fit(x[:400], y[:400]).predict(x[400:])
    np.testing.assert_allclose(found["constant"].predictions, y[:400].mean())
    np.testing.assert_allclose(found["linear"].predictions, line[400:], atol=0.5, rtol=0)
    expected = METRICS["rmse"].score(default, test.codes)
    assert score(found["boosting"], test, "rmse") == pytest.approx(expected, rel=0.05)


def test_under_mae_the_constant_is_the_weighted_median():
    rng = np.random.default_rng(0)
    y, weights = rng.lognormal(size=90), rng.integers(1, 4, 90)
    found, _ = predicted(rng.normal(size=(90, 2)), y, "mae", weights)
    middle = np.quantile(np.repeat(y[:60], weights[:60]), 0.5, method="inverted_cdf")
    assert found["constant"].predictions[0] == middle


def test_boosting_finds_what_a_line_cannot_in_a_category():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"kind": rng.choice(list("abcdef"), 600), "size": rng.normal(size=600)})
    found, test = predicted(
        frame, frame["kind"].isin(list("ace")) ^ (frame["size"] > 0), "accuracy"
    )
    assert score(found["linear"], test, "accuracy") < 0.7
    assert score(found["boosting"], test, "accuracy") > 0.95


def test_baselines_get_a_threshold_of_their_own():
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.04
    found, test = predicted(rng.normal(size=(3000, 2)) + y[:, None], y, "balanced_accuracy")
    assert METRICS["balanced_accuracy"].score(found["linear"].predictions, test.codes) < 0.6
    assert score(found["linear"], test, "balanced_accuracy") > 0.7


def test_under_f1_the_constant_guess_is_the_positive_class():
    y = (np.arange(60) % 3 == 0).astype(int)
    rows, metric = (
        as_dataset((np.sin(np.arange(60.0))[:, None], y)),
        replace(METRICS["f1"], positive=1),
    )
    constant, calibration = baselines.predict_baselines(rows, [], rows, metric)["constant"]
    assert metric.score(calibration.tilt(constant), y) == pytest.approx(0.5)


def test_a_sample_of_a_large_table_keeps_its_lone_row(monkeypatch):
    monkeypatch.setattr(baselines, "MOST_VALUES", 100)
    x = np.random.default_rng(0).normal(size=(600, 2))
    y = np.append(2, x[1:, 0] > 0)
    found, test = predicted(x, y, "accuracy")
    assert found["linear"].predictions[:, 2].all()
    assert score(found["linear"], test, "accuracy") > 0.9


def test_images_get_none_and_many_classes_only_the_constant():
    rows = Dataset(np.arange(600.0)[:, None], np.arange(600) % 200, tuple(range(200)))
    others = [], rows, METRICS["accuracy"]
    assert list(baselines.predict_baselines(rows, *others)) == ["constant"]
    assert baselines.predict_baselines(replace(rows, images=True), *others) == {}


def test_boosting_of_many_classes_is_as_good_as_scikit_learns_default():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(900, 3))
    y = np.digitize(x[:, 0] * x[:, 1] + 0.1 * rng.normal(size=900), [-0.6, -0.15, 0.15, 0.6])
    found, test = predicted(x, y, "accuracy")
    with threadpool_limits(1):
        default = HistGradientBoostingClassifier().fit(x[:600], y[:600]).score(x[600:], y[600:])
    assert score(found["boosting"], test, "accuracy") > default - 0.02


def test_blas_has_one_thread_during_a_run_and_the_callers_number_after_it(monkeypatch, tmp_path):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, x = [], np.random.default_rng(0).normal(size=(60, 2))
    monkeypatch.setattr("jaxmlp.api.run.predict_baselines", lambda *_: seen.append(threads()) or {})
    with threadpool_limits(2, "blas"):
        before = threads()
        jaxmlp.run((x, x.sum(1)), {"hidden": 2, "epochs": 1}, seeds=1, out=tmp_path, report=False)
        assert threads() == before
    assert all(counts <= {1} for counts in seen) and seen
