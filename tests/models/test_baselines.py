import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV

import jaxmlp
from jaxmlp.data import Encoding, as_dataset, folds
from jaxmlp.models import linear
from jaxmlp.models.baselines import score_baselines
from jaxmlp.models.linear import fit_linear


def problem(rows, width, classes, seed=0):
    """Correlated features off centre, a noisy target, and uneven weights."""
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(rows, width)) + rng.normal(size=(rows, 1)) + 1).astype(np.float32)
    scores = x @ rng.normal(size=(width, classes or 1)) / np.sqrt(width)
    noisy = 2 * scores + rng.normal(size=scores.shape)
    weights = rng.uniform(0.2, 2, rows)
    return x, noisy.argmax(axis=1) if classes else noisy[:, 0], weights / weights.mean()


def halves(rows):
    return [(np.arange(0, rows, 2), np.arange(1, rows, 2))]


def peer(classes, penalty):
    if not classes:
        return Ridge(penalty)
    # With two classes scikit-learn has one row of coefficients, and we have its two halves.
    return LogisticRegression(C=(2 if classes == 2 else 1) / penalty, tol=1e-10, max_iter=5000)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize(("rows", "width"), [(200, 8), (60, 150), (5000, 5)])
def test_the_fit_is_scikit_learns_at_the_same_penalty(rows, width, classes, monkeypatch):
    monkeypatch.setattr(linear, "CHOOSING_ROWS", 1000)
    x, y, weights = problem(rows, width, classes)
    model = fit_linear(x, y, weights, classes, halves(rows))
    expected = peer(classes, model.penalty).fit(x.astype(float), y, sample_weight=weights)

    new = problem(50, width, classes, seed=1)[0].astype(float)
    scores = model.scores(new)
    if classes:
        probabilities = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        np.testing.assert_allclose(probabilities, expected.predict_proba(new), atol=5e-4)
    else:
        np.testing.assert_allclose(scores[:, 0], expected.predict(new), atol=5e-4)


@pytest.mark.parametrize("noise", [0.001, 1, 30])
def test_the_penalty_is_the_one_that_validates_best(noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120, 30)).astype(np.float32)
    y = x.sum(axis=1) / 5 + noise * rng.normal(size=120)
    expected = RidgeCV(linear.PENALTIES, cv=halves(120)).fit(x.astype(float), y).alpha_
    chosen = fit_linear(x, y, np.ones(120), 0, halves(120)).penalty
    assert chosen == expected or max(chosen, expected) < 0.02  # the weakest are all alike


def test_separable_classes_a_lone_row_and_an_absent_class_stay_finite():
    x = np.linspace(-1, 1, 40, dtype=np.float32)[:, None].repeat(2, axis=1)
    y = (x[:, 0] > 0).astype(int)
    y[1] = 2
    scores = fit_linear(x, y, np.ones(40), 4, halves(40)).scores(x)
    assert np.isfinite(scores).all()
    assert (scores.argmax(axis=1) == y)[y < 2].mean() > 0.9


def scored(classes):
    x, y, weights = problem(400, 6, classes)
    rows = as_dataset((x, y if classes else 1e6 + np.exp(y / 3)), weights=weights)
    train, test = rows.take(slice(301)), rows.take(slice(301, None))
    encoding, splits = Encoding.fit(train), folds(train, 0)
    x = encoding.features(train.x)
    penalty = fit_linear(x, encoding.targets(train.codes), train.weights, classes, splits).penalty

    def fitted(model):
        weights = train.weights / train.weights.mean()
        return model.fit(x.astype(float), train.codes, sample_weight=weights)

    def score(name, model):
        pair = encoding.features(test.x).astype(float), test.codes
        return metrics.get_scorer(name)(fitted(model), *pair, sample_weight=test.weights)

    return score_baselines(train, splits, encoding, test), score, peer(classes, penalty)


def test_classification_scores_are_scikit_learns():
    ours, score, logistic = scored(3)
    for name, model in {"constant": DummyClassifier(), "linear": logistic}.items():
        expected = {metric: score(metric, model) for metric in ("accuracy", "balanced_accuracy")}
        expected["log_loss"] = -score("neg_log_loss", model)
        assert ours[name] == pytest.approx(expected, rel=1e-3)


def test_regression_scores_are_scikit_learns_in_the_users_units():
    ours, score, ridge = scored(0)
    constants = DummyRegressor(), DummyRegressor(strategy="median")
    for name, (squares, distances) in {"constant": constants, "linear": (ridge, ridge)}.items():
        expected = {
            "rmse": -score("neg_root_mean_squared_error", squares),
            "mae": -score("neg_mean_absolute_error", distances),
            "r2": score("r2", squares),
        }
        assert ours[name] == pytest.approx(expected, rel=1e-3)


def test_a_label_seen_only_in_testing_counts_as_missed_and_images_get_no_baselines():
    x, y, _ = problem(100, 4, 2)
    rows = as_dataset((x, y))
    arguments = folds(rows, 0), Encoding.fit(rows), as_dataset((x, y + 5), like=rows)
    assert [s["accuracy"] for s in score_baselines(rows, *arguments).values()] == [0, 0]
    assert score_baselines(replace(rows, images=True), *arguments) == {}


def test_a_run_records_them_and_sees_when_an_mlp_earns_its_place(tmp_path):
    x = np.random.default_rng(0).normal(size=(1500, 2))
    grid = {"hidden": 16, "learning_rate": 0.02, "epochs": 10}
    options = {"seeds": 2, "report": False, "progress": False}
    result = jaxmlp.run((x, x[:, 0] * x[:, 1] > 0), grid, out=tmp_path, **options)
    assert json.loads((tmp_path / "results.json").read_text())["baselines"] == result.baselines
    assert result.baselines["linear"]["accuracy"] < 0.7 < 0.9 < result.test.ensemble
    assert "clearly better than both" in " ".join(repr(result).split())
