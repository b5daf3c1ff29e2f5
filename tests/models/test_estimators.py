import pickle
from contextlib import contextmanager

import jax
import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import jaxmlp
from jaxmlp.config import AXES
from jaxmlp.sklearn import MLPClassifier, MLPRegressor

LABELS = np.array(["ash", "elm", "oak"])


def small(**changes):
    """Every test here fits 97 to 128 rows with these, so they share one program."""
    return MLPClassifier(12, seeds=2, epochs=20, batch_size=32, learning_rate=0.02).set_params(
        **changes
    )


@contextmanager
def compilations():
    """Programs lowered, which the cache on disk cannot hide."""
    seen = []

    def listen(event, seconds, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield seen
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)


@pytest.fixture
def blobs(make_blobs):
    x, y = make_blobs(120)
    return x, LABELS[y]


def test_fits_of_one_shape_compile_once(make_blobs):
    with compilations() as first:
        x, y = make_blobs(120)
        small(hidden=11).fit(x, y).predict(x)
    with compilations() as later:
        for seed, rows in enumerate([120, 120, 119, 121]):
            x, y = make_blobs(rows, seed + 1)
            x[:, :seed] = 7  # constant columns
            model = small(hidden=11, random_state=seed, learning_rate=0.01 * (seed + 1))
            model.fit(x, y, sample_weight=1 + y if seed % 2 else None).predict(x[: 5 + seed])
    assert first and not later


def test_a_column_that_was_constant_has_no_effect(blobs):
    x, y = blobs
    x[:, 4] = 3
    model = small().fit(x, y)
    np.testing.assert_array_equal(
        model.predict_proba(x + 99 * np.eye(5)[4]), model.predict_proba(x)
    )


def test_missing_values_inform_and_their_place_does_not_recompile(make_blobs):
    x, y = make_blobs(120)
    x = np.random.default_rng(0).permutation(x)  # so only what is missing tells the class

    def score(columns):
        holed = x.copy()
        holed[y == 0, columns[0]] = holed[y == 1, columns[1]] = np.nan
        return small().fit(holed, y).score(holed, y)

    assert score([0, 1]) > 0.95
    with compilations() as later:
        assert score([3, 3]) > 0.6
    assert not later


def test_pipelines_cross_validation_and_grid_search(make_blobs):
    x, y = make_blobs(150)
    pipeline = make_pipeline(StandardScaler(), small())
    assert cross_val_score(pipeline, x, LABELS[y], cv=5).mean() > 0.65
    rates = {"mlpclassifier__learning_rate": [1e-7, 0.02]}
    search = GridSearchCV(pipeline, rates, cv=5, scoring="neg_log_loss", refit=False).fit(x, y)
    assert search.best_params_ == {"mlpclassifier__learning_rate": 0.02}


def test_weights_move_the_answer_and_zero_hides_a_row(blobs):
    x, y = blobs
    plain, tilted = (small().fit(x, y, w).predict(x) for w in (None, np.where(y == "elm", 30, 1)))
    assert (tilted == "elm").mean() > (plain == "elm").mean() + 0.15

    hidden = small().fit(np.vstack([x, 1e3 * x[:5]]), np.append(y, y[1:6]), np.arange(125) < 120)
    np.testing.assert_allclose(hidden.predict_proba(x), small().fit(x, y).predict_proba(x), 1e-4)


def test_the_random_state_decides_the_fit(blobs):
    def probabilities(model):
        return model.fit(*blobs).predict_proba(blobs[0])

    np.testing.assert_array_equal(probabilities(small()), probabilities(clone(small())))
    for state in (1, None, np.random.RandomState(0)):
        assert not np.allclose(probabilities(small()), probabilities(small(random_state=state)))


def test_a_pickled_estimator_predicts_the_same_and_can_still_be_saved(blobs, tmp_path):
    x, y = pd.DataFrame(blobs[0], columns=list("abcde")).assign(c=1.0), blobs[1]
    model = small().fit(x, y)
    joblib.dump(model, tmp_path / "model.joblib")
    for copy in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model.joblib", "r")):
        np.testing.assert_array_equal(copy.predict_proba(x), model.predict_proba(x))
        copy.ensemble_.save(tmp_path / "model.safetensors")
        loaded = jaxmlp.load(tmp_path / "model.safetensors")
        np.testing.assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
        assert loaded.predict_table(x)["prediction"].tolist() == model.predict(x).tolist()


def test_the_default_regressor_needs_no_scaling():
    x, y = make_friedman1(700, 6, noise=0.5, random_state=0)
    x, y = 1.7e9 + 100 * x, 1e6 + y
    assert MLPRegressor().fit(x[:500], y[:500]).score(x[500:], y[500:]) > 0.9


def test_every_setting_is_a_parameter_and_a_bad_one_is_named(blobs):
    assert set(MLPClassifier().get_params()) == {*AXES, "seeds", "random_state"}
    with pytest.raises(ValueError, match="Did you mean 'tanh'"):
        small(activation="tan").fit(*blobs)


def test_the_saved_ensemble_matches_a_frames_columns_by_name(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["x", "y", "z"])
    estimator = MLPRegressor(8, epochs=2, seeds=2).fit(frame, frame.x + frame.z)
    estimator.ensemble_.save(tmp_path / "model")
    model, expected = jaxmlp.load(tmp_path / "model"), estimator.predict(frame)
    reordered = frame[["z", "x", "y"]]
    reordered.to_csv(tmp_path / "new.csv", index=False)
    table = model.predict_table(tmp_path / "new.csv")
    np.testing.assert_array_equal(table.prediction, expected)
    np.testing.assert_array_equal(model.predict(reordered), expected)
    assert model.evaluate((reordered, expected)).ensemble == 0
    assert "scores" not in table.attrs  # this y is a feature
