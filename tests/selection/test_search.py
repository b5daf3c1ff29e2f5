import inspect
from dataclasses import replace

import chex
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import jaxmlp
from jaxmlp import Config, DivergedError, InputError
from jaxmlp.data import as_dataset, folds
from jaxmlp.metrics import METRICS
from jaxmlp.models.fitting import assemble
from jaxmlp.selection.spec import SearchOptions, resolve
from jaxmlp.selection.trials import ranking
from jaxmlp.training.folds import Folds, Variant
from jaxmlp.training.members import Replica
from jaxmlp.training.packing import Request
from jaxmlp.training.schedule import Schedule
from jaxmlp.training.trainer import open_trainer


def scores_by_config(result):
    return {trial.config: trial.scores for trial in result.configurations}


def test_seeds_differ_and_a_rerun_repeats_them(
    run, blobs_file, reference, assert_same_run, tmp_path
):
    assert all(len(set(trial.scores)) == 4 for trial in reference.configurations)
    assert_same_run(run(tmp_path / "again"), reference)
    splits = jaxmlp.read(blobs_file)
    assert run(tmp_path / "other", splits, seed=1).test.scores != reference.test.scores


def test_intervals_and_choice_follow_the_scores(reference):
    for trial in reference.configurations:
        expected = stats.t.interval(0.95, 3, np.mean(trial.scores), stats.sem(trial.scores))
        assert trial.interval == pytest.approx(expected)
    assert reference.best == np.argmin([np.mean(t.scores) for t in reference.configurations])
    assert reference.ranked[0].tied_with_best
    assert not reference.ranked[-1].tied_with_best
    assert reference.data["rows"] == {"train": 960, "validation": 240, "test": 300}


def test_the_refit_has_all_rows_and_fresh_seeds(reference, blobs_file):
    rows, config = Folds(jaxmlp.read(blobs_file).train), reference.best_config
    fresh = [Replica(0, 0, number, refit=True) for number in range(4)]
    with open_trainer() as trainer:
        outcomes = trainer.train("", rows, {config: fresh}, Request(keeps_weights=True))
    expected = assemble(rows, outcomes, {config: 1}).params
    chex.assert_trees_all_close(reference.ensemble.params, expected, atol=1e-5)
    keys = {
        replica._replace(refit=refit).noise_key() for replica in fresh for refit in (False, True)
    }
    assert len(keys) == 8


def test_reordering_or_extending_the_grid_changes_no_score(run, axes, reference, tmp_path):
    expected = scores_by_config(reference)
    assert scores_by_config(run(tmp_path / "a", grid=jaxmlp.grid(**axes)[::-1])) == expected
    more = axes | {"activation": ["tanh", "relu"], "epochs": [1, 2, 5, 7], "dropout": [0.1, 0]}
    extended = scores_by_config(run(tmp_path / "b", grid=more))
    for config, scores in expected.items():
        assert extended[config] == pytest.approx(scores, rel=1e-5)


def test_test_labels_change_neither_choice_nor_weights(
    run, reference, blobs_file, assert_same_run, tmp_path
):
    splits = jaxmlp.read(blobs_file)
    shuffled = replace(splits.test, codes=np.random.default_rng(0).permutation(splits.test.codes))
    result = run(tmp_path, replace(splits, test=shuffled))
    assert_same_run(result, reference)
    assert result.test.mean > 2 * reference.test.mean
    assert "test" not in inspect.signature(jaxmlp.search).parameters


@pytest.mark.parametrize("rate", [1e6, 1e30])  # the first stays finite
def test_a_diverging_configuration_neither_wins_nor_disturbs(run, axes, reference, rate, tmp_path):
    result = run(tmp_path, grid=axes | {"learning_rate": [0.03, rate]})
    expected = scores_by_config(reference)
    for trial in result.configurations:
        assert trial.diverged == (trial.config.learning_rate == rate)
        if trial.diverged:
            assert (trial.scores, trial.mean, trial.tied_with_best) == ([None] * 4, None, False)
        else:
            assert trial.scores == expected[trial.config]
    assert result.best_config == reference.best_config
    assert "2 configurations diverged" in str(result)


def test_when_all_diverge_the_result_says_so(run, axes, tmp_path):
    for _ in ("trained", "reloaded"):
        result = run(tmp_path, grid=axes | {"learning_rate": [1e6, 1e7]})
        assert (result.best, result.test) == (None, None)
        with pytest.raises(DivergedError, match="Every configuration diverged"):
            _ = result.ensemble


def test_equal_means_go_to_the_smaller_model(reference):
    trial = reference.configurations[0]
    trials = [
        replace(trial, mean=0.1 + 0.2, parameters=9),
        replace(trial, mean=0.3, parameters=5, config=Config(activation="tanh")),
        replace(trial, mean=0.3, parameters=5, config=Config(activation="gelu")),
    ]
    assert ranking(trials, METRICS["accuracy"]) == [2, 1, 0]


def test_small_data_is_cross_validated_in_the_users_units(make_blobs):
    x, _ = make_blobs(150)
    y = 1e6 + 1000 * x[:, 0].astype(float)
    config = Config(8, learning_rate=0.03, epochs=40, patience=10)
    result = jaxmlp.search((x, y), [config], seeds=2, progress=False)
    assert (result.data["folds"], result.data["rows"]["validation"]) == (5, 0)
    assert 1 < result.configurations[0].mean < 0.2 * y.std()
    assert result.ensemble.predict(x) == pytest.approx(y, abs=400)


def test_epochs_that_no_seed_reaches_cost_nothing(make_blobs, monkeypatch):
    shuffled, batches = set(), Replica.batches
    monkeypatch.setattr(Replica, "batches", lambda *a: shuffled.add(a[1]) or batches(*a))
    config = Config(8, learning_rate=0.1, epochs=2000, patience=2)
    result = jaxmlp.search(make_blobs(150), config, seeds=2, progress=False)
    curves = result.configurations[0].curves
    assert 2 < len(curves["epochs"]) == len(curves["train"]["loss"]["mean"]) < 100
    assert None not in curves["train"]["loss"]["mean"]
    assert max(shuffled) < 200


def test_patience_alone_keeps_the_default_grid_from_a_file_too(make_blobs, tmp_path):
    rows, file = as_dataset(make_blobs(50)), tmp_path / "grid.toml"
    file.write_text("patience = 3")
    patient, default = (resolve(rows, None, SearchOptions(grid)).configs for grid in (file, None))
    assert patient == [replace(config, patience=3) for config in default]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"config": {"hidden": 4}}, "one Config"),
        ({"monitor": (1, 2)}, "must name its sets"),
        ({"evaluate_every": np.inf}, "above 0"),
    ],
)
def test_fit_names_a_misused_argument(make_blobs, arguments, cause):
    with pytest.raises(InputError, match=cause):
        jaxmlp.fit(make_blobs(50), **arguments)


def test_each_fold_is_encoded_and_stopped_by_its_own_training_rows(make_blobs):
    rows = as_dataset(make_blobs(150))
    splits = folds(rows, 0)
    poisoned = rows.x.copy()
    poisoned[splits[2][1]] += 100
    clean, other = (
        Folds(data, splits, METRICS["accuracy"], stopping_seed=0).encoded(Variant.of(Config()))
        for data in (rows, replace(rows, x=poisoned))
    )
    fold = clean.folds[2]
    np.testing.assert_array_equal(clean.rows.x[fold.train], other.rows.x[fold.train])
    assert not {*fold.train} & {*fold.held_out}
    assert sorted([*fold.fitted(True), *fold.stopping]) == sorted(fold.train)


def test_label_smoothing_is_refused_for_regression(make_blobs):
    x, _ = make_blobs(50)
    with pytest.raises(InputError, match="label_smoothing is for classification"):
        jaxmlp.search((x, x[:, 0]), {"label_smoothing": 0.1})


def test_a_result_shows_as_text_html_and_a_frame(reference):
    best = f"{reference.ranked[0].mean:#.4g}"
    assert best in str(reference)
    assert f"<td>{best}</td>" in reference._repr_html_()
    assert reference.to_frame()["mean"].tolist() == sorted(t.mean for t in reference.configurations)


def test_a_race_stops_the_hopeless_and_leaves_the_rest_as_they_were(run, axes, tmp_path):
    hopeless = [1e-7, 1e-6, 1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 3e-4]
    wide = axes | {"learning_rate": [*hopeless, 0.01, 0.02, 0.03, 1e6], "epochs": [6, 12]}
    full, raced = run(tmp_path / "full", grid=wide), run(tmp_path / "raced", grid=wide, race=True)
    for trial, whole in zip(raced.configurations, full.configurations, strict=True):
        assert trial.diverged == whole.diverged
        assert (trial.stopped is not None) == (trial.config.learning_rate in hopeless)
        if trial.stopped:
            assert trial.stopped["epochs"] == 4
            assert (trial.mean, trial.interval, trial.tied_with_best) == (None, None, False)
        elif not trial.diverged:
            assert trial.scores == pytest.approx(whole.scores, rel=1e-5)
    assert raced.best == full.best
    assert raced.run["search_operations"] < 0.6 * full.run["search_operations"]
    assert "The race stopped 16 early" in " ".join(str(raced).split())


def test_a_races_survivors_take_each_shared_step_once(make_blobs, monkeypatch):
    taken, steps_of = [], Schedule.steps_of

    def note(schedule, chunk, longest):
        taken.extend(range(chunk.start, chunk.stop))
        return steps_of(schedule, chunk, longest)

    monkeypatch.setattr(Schedule, "steps_of", note)
    config = Config(8, epochs=12, batch_size=64, schedule="constant")
    jaxmlp.search(make_blobs(1200), config, seeds=4, race=True, progress=False)
    assert taken.count(0) == taken.count(12 * 15 - 1) > 0  # 960 rows make 15 batches


def test_a_score_weighs_the_held_out_rows(make_blobs):
    x, y = make_blobs(200)
    weights = np.where(y == 0, 9.0, 1.0)
    seen = []

    def metric(predictions, truth, weights):
        seen.append(weights[truth == 0].mean() / weights[truth == 1].mean())
        return np.average(predictions.argmax(axis=1) == truth, weights=weights)

    own = jaxmlp.Metric("own", metric, "classification", higher_is_better=True)
    rows = as_dataset((x, y), weights=weights)
    jaxmlp.search(rows, Config(8, epochs=1), metric=own, seeds=2, progress=False)
    assert seen == pytest.approx([9] * max(10, len(seen)))


def test_a_categorys_statistic_never_holds_a_training_rows_own_target():
    rng = np.random.default_rng(0)
    towns = pd.DataFrame({"town": [f"town {number}" for number in rng.integers(300, size=1500)]})
    rows = jaxmlp.read((towns, rng.normal(size=1500)), group="none").train
    encoded = Folds(rows, folds(rows, 0)).encoded(Variant.of(Config()))
    train = encoded.folds[0].train
    assert encoded.folds[0].encoding.numeric == 1
    assert np.corrcoef(encoded.rows.x[train, 0], encoded.rows.y[train])[0, 1] < 0.1
