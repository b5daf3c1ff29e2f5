import copy
import json

import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, as_dataset, read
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
        assert Encoding.from_dict(saved) == encoding
        for *path, last in places(saved):
            damaged = parent = copy.deepcopy(saved)
            for key in path:
                parent = parent[key]
            parent[last] = float("nan")
            with pytest.raises(InputError, match="damaged"):
                Encoding.from_dict(damaged)
