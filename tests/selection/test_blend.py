"""Blends: of a grid, and of the portfolio that a table gets by default."""

from dataclasses import replace

import numpy as np
import pytest

import jaxmlp
from jaxmlp.selection.spec import SearchOptions, resolve


@pytest.fixture(scope="module")
def splits(plots):
    return jaxmlp.read(plots.drop(columns=["farm", "day"]), target="crop")


@pytest.fixture
def default(run, splits, small_portfolio, tmp_path):
    def default(name, data=splits, **options):
        return run(tmp_path / name, data, None, **{"seeds": None, "metric": None} | options)

    return default


def blended_by_hand(result, x):
    """The weighted mean of each configuration's own networks."""
    configs = [result.configurations[entry["configuration"]].config for entry in result.blend]
    means = [result.ensemble.only(config).predict_members(x).mean(axis=0) for config in configs]
    return np.average(means, axis=0, weights=[entry["weight"] for entry in result.blend])


def test_a_grids_blend_takes_in_what_helps_and_refits_it(make_blobs):
    x, _ = make_blobs(1500)
    data, y = (x[:1200], x[:1200, :2].sum(axis=1)), x[1200:, :2].sum(axis=1)
    # Heavy decay shrinks the answer, and a rate near 0 leaves it at random.
    axes = {"hidden": "none", "learning_rate": [0.05, 1e-9], "weight_decay": [0, 30], "epochs": 9}
    result = jaxmlp.search(data, axes, seeds=2, blend=True, progress=False)
    assert result.blend == [{"configuration": 0, "weight": 1}]
    assert result.ensemble.predict(x[1200:]) == pytest.approx(y, abs=0.01)


def test_a_table_gets_a_cross_validated_blend_that_saves_and_loads(default, splits):
    result, (x, y) = default("run"), (splits.test.x, splits.test.y)
    assert (result.data["folds"], result.run["refit"]) == (5, False)
    assert len(result.blend) > 1
    assert sum(entry["weight"] for entry in result.blend) == pytest.approx(1)
    assert len(result.ensemble) == 5 * len(result.blend)
    assert all(trial.stopped or trial.interval for trial in result.configurations)
    predicted = result.ensemble.predict(x)
    np.testing.assert_allclose(predicted, blended_by_hand(result, x), rtol=1e-6)
    np.testing.assert_array_equal(jaxmlp.load(result.folder).predict(x), predicted)
    assert result.test.ensemble == pytest.approx(np.sqrt(np.square(predicted - y).mean()))
    assert result.test.ensemble < 0.6 * y.std()
    assert str(jaxmlp.SearchResult.load(result.folder)) == str(result)


def test_shuffled_test_targets_change_neither_the_blend_nor_its_weights(default, splits):
    shuffled = replace(splits.test, codes=np.random.default_rng(0).permutation(splits.test.codes))
    honest, other = default("honest"), default("other", replace(splits, test=shuffled))
    assert other.blend == honest.blend
    model_files = {(r.folder / "model.safetensors").read_bytes() for r in (honest, other)}
    assert len(model_files) == 1
    assert other.test.ensemble > 1.5 * honest.test.ensemble


def test_a_portfolio_is_reused_weights_and_all(default):
    first = default("first")
    single = default("single", reuse=first.folder, blend=False)
    assert single.run["members"] == {"trained": 0, "reused": first.run["members"]["trained"]}
    assert (single.blend, list(single.ensemble.blend)) == ([], [first.best_config])
    built, fresh = default("built", reuse=first.folder, seeds=10), default("fresh", seeds=10)
    assert built.run["members"]["reused"] >= 10
    assert sum(built.run["members"].values()) == fresh.run["members"]["trained"]
    assert (built.blend, built.test.ensemble) == (fresh.blend, fresh.test.ensemble)


def test_the_portfolios_folds_keep_groups_whole_and_the_future_out(plots):
    grouped, timed = (
        resolve(jaxmlp.read(plots, target="crop", **options).train, None, SearchOptions())
        for options in ({"group": "farm", "drop": "day"}, {"time": "day", "drop": "farm"})
    )
    assert len(grouped.splits) == len(timed.splits) == 5
    for train, held in grouped.splits:
        assert not {*grouped.rows.groups[train]} & {*grouped.rows.groups[held]}
    for train, held in timed.splits:
        assert timed.rows.times[train].max() < timed.rows.times[held].min()
    assert timed.refits and not grouped.refits  # no fold trains on the latest rows


def test_with_given_validation_rows_the_blend_is_refitted_on_them_too(plots, small_portfolio):
    x, y = plots.drop(columns=["farm", "day", "crop"]), plots["crop"]
    result = jaxmlp.search((x[:190], y[:190]), validation=(x[190:], y[190:]), progress=False)
    assert (result.data["folds"], result.run["refit"]) == (1, True)
    assert result.ensemble.encoding.target_centre == pytest.approx(y.mean())
    np.testing.assert_allclose(result.ensemble.predict(x), blended_by_hand(result, x), rtol=1e-6)


def test_the_model_has_the_weights_that_were_chosen(run, monkeypatch, tmp_path):
    def chosen(held_out, metric):
        return dict(zip(held_out.configs[2:], (0.25, 0.75), strict=True))

    monkeypatch.setattr("jaxmlp.selection.search.blend_weights", chosen)
    result = run(tmp_path, blend=True)
    assert result.blend == [
        {"configuration": 3, "weight": 0.75},
        {"configuration": 2, "weight": 0.25},
    ]
    assert jaxmlp.load(tmp_path).member_weights.tolist() == [0.75 / 4] * 4 + [0.25 / 4] * 4


def test_an_axis_beside_thorough_overrides_that_axis_of_a_tables_portfolio(splits):
    axes = {"epochs": "3,4", "label_smoothing": 0}
    whole, short = (
        resolve(splits.train, None, SearchOptions("thorough", axes=own)) for own in (None, axes)
    )
    assert short.blend and len(short.configs) > len(
        resolve(splits.train, None, SearchOptions()).configs
    )
    assert {config.epochs for config in short.configs} == {3, 4}
    assert [c.learning_rate for c in short.configs] == [c.learning_rate for c in whole.configs]
