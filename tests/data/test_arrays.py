import json
import pickle
import sys
import types
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, as_dataset, read, read_rows
from jaxmlp.errors import InputError

X = np.random.default_rng(0).normal(size=(30, 3))


@pytest.mark.parametrize(
    "labels", [["b", "a", "NA"], [True, False], [1, 2, 3], [-1, 40, 7], [2.0, 5.0], ["01", "1"]]
)
def test_labels_stay_as_written(labels):
    y = (labels * 30)[:30]
    dataset = as_dataset((X, y))
    restored = Encoding.from_dict(json.loads(json.dumps(Encoding.fit(dataset).to_dict()))).classes
    assert [repr(restored[index]) for index in dataset.codes] == list(map(repr, y))


def test_forms_of_the_same_data():
    y = np.arange(30) % 3
    pairs = [
        (X.tolist(), list(y)),
        (X, y[:, None]),
        (X, np.eye(3)[y]),
        (X[..., None], pd.Series(y)),
    ]
    assert {as_dataset(pair).fingerprint() for pair in pairs} == {as_dataset((X, y)).fingerprint()}


def test_fingerprint_sees_every_change():
    base = as_dataset((X, X[:, 0]))
    changed = [
        base.take(slice(None, None, -1)),
        replace(base, x=X[:, ::-1]),
        replace(base, codes=base.y + 1e-12),
        replace(base, weights=np.arange(30.0)),
        replace(base, times=np.arange(30.0)),
        replace(base, groups=np.arange(30.0)),
    ]
    assert len({dataset.fingerprint() for dataset in (base, *changed)}) == 7


def test_task_is_inferred_and_can_be_overridden():
    assert as_dataset((X, X[:, 0])).task == as_dataset((X, np.arange(30))).task == "regression"
    grades = as_dataset((X, np.arange(30) % 3 + 5))
    assert grades.classes == (5, 6, 7)
    assert as_dataset(grades, task="regression").y[:3].tolist() == [5, 6, 7]


def test_unseen_labels_come_after_the_known():
    train = as_dataset((X, ["b", "c"] * 15))
    other = as_dataset((X[:3], ["c", "a", "b"]), like=Encoding.fit(train))
    assert (other.classes, other.codes.tolist()) == (("b", "c", "a"), [1, 2, 0])
    joined = train.concat(as_dataset((X[:2], ["a", "c"]), weights=[2, 3]))
    assert [joined.classes[index] for index in joined.codes[-3:]] == ["c", "a", "c"]
    assert joined.weights[-3:].tolist() == [1, 2, 3]


def test_test_labels_do_not_reach_training():
    splits = read((X, [0, 1] * 15), validation=(X[:2] + 1, [1, 2]), test=(X[:2], [0, 9]))
    assert (splits.train.classes, splits.test.classes) == ((0, 1, 2), (0, 1, 2, 9))
    assert "count as wrong: 9" in splits.notes[-1]
    assert "shares 1 row with the training set" in splits.notes[-2]


def test_npz(tmp_path):
    y = X.sum(axis=1)
    y[:5] = np.nan
    np.savez(tmp_path / "my data.npz", x=X, y=y)
    splits = read(tmp_path / "my data.npz")
    assert (splits.name, len(splits.train), len(splits.test)) == ("my-data", 20, 5)
    assert "Left out 5 rows with no target." in splits.notes
    x, (rows, labelled), *_ = read_rows(tmp_path / "my data.npz", Encoding.fit(splits.train))
    assert (len(x), rows[0], labelled.y[0]) == (30, 5, y[5])


def test_pickles_are_never_loaded(write, tmp_path):
    np.savez(tmp_path / "objects.npz", x=np.array([{}]), y=[1])
    for path in (tmp_path / "objects.npz", write(pickle.dumps([1]), "a.dat"), write("x", "a.pkl")):
        with pytest.raises(InputError, match=r"numpy\.savez"):
            read(path)


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ((X, np.ones(29)), "30 rows and y has 29"),
        ((X, ["a"] * 30), "only one class"),
        ((X[:6], X[:6, 0]), "minimum is 10"),
        ((X, X), "one-hot"),
        ((np.where(X > 1, np.inf, X), X[:, 0]), "infinite"),
        ((X, np.full(30, np.inf)), "infinite"),
        (([[1], [1, 2]], [0, 1]), "differ in length"),
    ],
)
def test_unusable_arrays(pair, cause):
    with pytest.raises(InputError, match=cause):
        read(pair)


@pytest.mark.parametrize("weights", [np.zeros(30), -np.ones(30), np.ones(3), np.full(30, np.nan)])
def test_unusable_weights(weights):
    with pytest.raises(InputError, match="weights"):
        as_dataset((X, X[:, 0]), weights=weights)


def test_masked_values_are_missing():
    x = np.ma.masked_equal([[1, 2], [-9, 3], [4, 5]] * 5, -9)
    y = np.ma.masked_equal([-9, *np.arange(14) / 3], -9)
    train = read((x, y), test=(x, y)).train
    assert (len(train), np.isnan(train.x).sum()) == (14, 5)


@pytest.mark.parametrize("reader", [read, as_dataset])
def test_one_hot_labels_are_not_regressed_on(reader):
    x, y = np.arange(60.0).reshape(30, 2), np.eye(3)[np.arange(30) % 3]
    with pytest.raises(InputError, match="one-hot"):
        reader((x, y), task="regression")


def test_arrays_are_read_while_pandas_is_half_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", types.ModuleType("pandas"))
    assert len(as_dataset((X, X[:, 0]))) == 30
