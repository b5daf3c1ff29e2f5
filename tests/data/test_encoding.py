import copy
import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from jaxmlp.data import Dataset, Encoding, as_dataset, read
from jaxmlp.errors import InputError

X = np.random.default_rng(0).normal(size=(500, 3))
Y = X.sum(axis=1)


def fit(x, y=Y, **options):
    return Encoding.fit(as_dataset((x, y[: len(x)])), **options)


@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame])
def test_ordinary_numbers_are_standardised(form):
    x = X * [1, 1e-3, 1e-20] + [0, 1.7e9, 0]
    encoded = fit(form(x)).features(form(x))
    assert encoded.dtype == np.float32
    assert encoded.flags.c_contiguous
    np.testing.assert_allclose(encoded, (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-3)


def test_outliers_neither_set_the_scale_nor_swamp_it():
    x = X.copy()
    x[:, 1] = np.arange(500) % 25 == 1  # mostly zero
    x[0, :2] = 1e12
    encoded = fit(x).features(x)
    assert 0.9 < encoded[1:, 0].std() < 1.1
    assert encoded[1, 1] - encoded[2, 1] > 2
    assert encoded[0, 0] == 0


def test_moderate_extrapolation_is_linear():
    steps = np.diff(fit(X[:, :1]).features(np.arange(-5.0, 6)[:, None])[:, 0])
    np.testing.assert_allclose(steps, steps[0], rtol=1e-5)


def test_missing_values_get_the_training_mean_and_a_flag():
    x = np.column_stack([X[:, :2], np.ones(500)])
    x[:50, 0] = np.nan
    encoding = fit(x)
    assert encoding.columns == ("column1", "column2")
    assert list(encoding.dropped) == ["column3"]
    rows = [[np.nan, np.nan, 1], [np.nanmean(x[:, 0]), x[:, 1].mean(), 7]]
    np.testing.assert_allclose(encoding.features(rows), [[0, 0, 1], [0, 0, 0]], atol=1e-6)


def test_targets_come_back_in_the_users_units():
    y = 1e9 + Y
    encoding = fit(X, y)
    assert encoding.targets(y).std() == pytest.approx(1)
    np.testing.assert_allclose(encoding.restore(encoding.targets(y)), y, rtol=0, atol=1e-5)


def test_without_scaling_nothing_changes():
    x = np.column_stack([X * 100, np.ones(500)])
    encoding = Encoding.from_dict(fit(x, scale=False).to_dict())
    np.testing.assert_array_equal(encoding.features(x), x.astype(np.float32))
    np.testing.assert_array_equal(encoding.targets(Y), Y.astype(np.float32))


def test_weight_zero_is_absence():
    assert Encoding.fit(as_dataset((X, Y), weights=np.arange(500) < 99)) == fit(X[:99])


def test_categories():
    encoding = fit(pd.DataFrame({"c": ["red", "blue", "red", "blue", "odd", None, None, None]}))
    encoded = encoding.features(pd.DataFrame({"c": ["blue", "RED", "new", None]}))
    np.testing.assert_array_equal(encoded, np.eye(4))


def test_many_categories_have_a_bounded_width():
    words = [f"w{number}" for number in range(100_000)]
    frame = pd.DataFrame({"word": words + words[:500] * 100})
    assert fit(frame, np.arange(len(frame)) / 7).width == 1


def test_dates_give_cycles_and_a_trend_that_stops():
    encoding = fit(pd.DataFrame({"when": pd.date_range("2024-01-01", periods=500, freq="h")}))
    later = pd.DataFrame({"when": ["2024-03-04 09:00", "2030-03-04 09:00", "2024-03-04 21:00"]})
    monday, same_years_on, evening = encoding.features(later)
    np.testing.assert_allclose(monday, same_years_on, atol=1e-5)
    assert np.abs(monday - evening).max() > 1


def test_unusable_rows(houses):
    with pytest.raises(InputError, match=r"2 features.*expected 3"):
        fit(X).features(X[:, :2])
    encoding = Encoding.fit(read(houses).train)
    with pytest.raises(InputError, match="needs 'town'"):
        encoding.features(houses.drop(columns="town"))
    with pytest.raises(InputError, match=r"'area'.*infinite"):
        encoding.features(houses.assign(area=np.inf))


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def test_saving_and_damage(houses):
    for encoding in (fit(X, Y > 0), Encoding.fit(read(houses).train)):
        saved = json.loads(json.dumps(encoding.to_dict(), allow_nan=False))
        assert Encoding.from_dict(saved) == encoding == pickle.loads(pickle.dumps(encoding))
        for *path, last in places(saved):
            damaged = parent = copy.deepcopy(saved)
            for key in path:
                parent = parent[key]
            parent[last] = float("nan")
            with pytest.raises(InputError, match="damaged"):
                Encoding.from_dict(damaged)


@pytest.mark.parametrize("wild", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_heavy_tail_stays_linear(seed, wild):
    x = np.random.default_rng(seed).lognormal(3, 1.4, (2_000, 1))
    train = np.vstack([x[:1_500], [[1e12]]]) if wild else x[:1_500]
    features = fit(train, np.arange(1_501) / 7).features(np.vstack([x, train[-1:]]))[:, 0]
    assert stats.pearsonr(features[:-1], x[:, 0]).statistic > 1 - 1e-9
    assert features[:1_500].std() == pytest.approx(1)
    assert features[-1] == 0 or not wild


def test_new_values_are_clipped_far_out_and_missing_if_absurd():
    far, farther, absurd = fit(X[:, :1]).features([[50], [100], [1e9]])[:, 0]
    assert (far, absurd) == (farther, 0)
    assert 6 < far < 20


def test_normal_quantiles():
    x = np.exp(3 * X)
    expected = stats.norm.ppf((stats.rankdata(x, axis=0) - 0.5) / 500)
    np.testing.assert_allclose(fit(x, numbers="quantile").features(x), expected, atol=0.1)


def test_folds_share_a_shape_but_not_their_scales(houses):
    train = read(houses).train
    whole, fold = Encoding.fit(train), train.take(train.x.town != "Zürich")
    encoding = Encoding.fit(fold, like=whole)
    assert Encoding.fit(fold).width < whole.width == encoding.width
    assert encoding.features(fold.x)[:, 0].mean() == pytest.approx(0, abs=1e-6)
    sources = [whole.columns[index] for index in whole.sources]
    assert sources[: whole.numeric] == ["area", "sold", "rooms"]
    towns = whole.features(train.x)[:, np.array(sources) == "town"]
    np.testing.assert_array_equal(towns, pd.get_dummies(train.x.town))


def test_fixed_width_keeps_every_column_in_place():
    x = np.column_stack([np.ones(500), X[:, :2]])
    x[:50, 1] = np.nan
    encoding = Encoding.fit(Dataset(x, Y, None), fixed_width=True)
    features = encoding.features([[7, np.nan, np.nan], [np.nan, 1, 1]])
    assert (features != 0).tolist() == [[0, 0, 0, 0, 1, 0], [0, 1, 1, 0, 0, 0]]


@pytest.fixture
def towns(rng):
    town = rng.integers(0, 400, 4_000)
    frame = pd.DataFrame({"town": [f"t{n}" for n in town], "a": rng.normal(size=4_000)})
    effect = rng.normal(size=400)[town]
    return as_dataset((frame, effect + rng.normal(size=4_000))), effect


def test_a_wide_category_keeps_its_signal(towns):
    from sklearn.preprocessing import TargetEncoder

    dataset, effect = towns
    train, test = dataset.take(slice(3_000)), dataset.take(slice(3_000, None))
    encoding = Encoding.from_dict(Encoding.fit(train).to_dict())
    peer = TargetEncoder(target_type="continuous").fit(train.x[["town"]], train.y)
    ours, theirs = (
        stats.pearsonr(features[:, 0], effect[3_000:]).statistic
        for features in (encoding.features(test.x), peer.transform(test.x[["town"]]))
    )
    assert ours > max(0.9, theirs - 0.002)
    assert stats.pearsonr(encoding.training_features(train)[:, 0], effect[:3_000]).statistic > 0.88
    assert encoding.numeric == 2


@pytest.mark.parametrize("classes", [None, 2, 4])
def test_target_statistics_never_see_a_rows_own_target(towns, classes):
    dataset = replace(towns[0], groups=np.arange(4_000) // 2)
    if classes:
        codes = np.argsort(np.argsort(dataset.codes)) * classes // 4_000
        dataset = replace(dataset, codes=codes, classes=tuple(range(classes)))
    codes = dataset.codes.copy()
    codes[:2] = (codes[:2] + 1) % classes if classes else 50
    before, after = (
        Encoding.fit(rows).training_features(rows)
        for rows in (dataset, replace(dataset, codes=codes))
    )
    np.testing.assert_array_equal(before[:2], after[:2])
    assert (before != after).any()


def test_format_1_keeps_its_order_and_its_squashing():
    columns = [
        {"name": "c", "kind": "category", "levels": ["a", "b"], "other": True},
        {"name": "n", "kind": "number", "scale": [1.0, 2.0], "flag": True},
    ]
    table = {"kind": "table", "columns": columns, "names": ["c", "n"], "target": None, "units": {}}
    table |= {"dropped": {}, "untidy": [], "missing": [], "decimal": None, "dates": None}
    array = {"kind": "numbers", "inputs": 3, "unused": [0], "flagged": [1]}
    array |= {"centres": [1.0, 0.0], "spreads": [2.0, 1.0]}
    far = 6 + np.log(50 - 5)
    for saved, x, expected in (
        (
            table,
            pd.DataFrame({"c": ["b", "z"], "n": [101, None]}),
            [[0, 1, 0, far, 0], [0, 0, 1, 0, 1]],
        ),
        (array, [[9, 101, -50], [9, np.nan, 3]], [[far, -far, 0], [0, 3, 1]]),
    ):
        saved = {"features": saved, "target": {"name": "y", "classes": [1, 2]}}
        encoding = Encoding.from_dict(Encoding.from_dict(saved, format=1).to_dict())
        np.testing.assert_array_equal(encoding.features(x), np.float32(expected))
        assert encoding.numeric == 0
