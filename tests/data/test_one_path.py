"""Every kind of source, and every entry point, comes to the same result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from jaxmlp.data import Dataset, Encoding, Schema, as_dataset, read, read_cells, read_rows
from jaxmlp.errors import InputError


def random_table(seed):
    rng, rows = np.random.default_rng(seed), 120
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    columns = {
        "id": np.arange(rows),
        "patient_id": [f"P{n}" for n in rng.permutation(rows) // 3],
        "seen": days.sort_values() if seed % 2 else days,
        "zip": rng.choice(rng.integers(10_000, 99_999, 15), rows),
        "weight": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(70, 9, rows).round(1)),
        "days": np.where(rng.random(rows) < 0.1, 999, rng.integers(260, 300, rows)),
        "ward": rng.choice(["A", "B b", "Ç", None], rows),
        "smokes": rng.random(rows) < 0.5,
        "stay": pd.to_timedelta(rng.integers(1, 90, rows), "h"),
    }
    targets = [
        rng.normal(size=rows).round(3),
        rng.choice(["ill", "well"], rows),
        np.arange(rows) % 3,
    ]
    kept = {name: column for name, column in columns.items() if rng.random() < 0.8}
    return pd.DataFrame(kept | {"outcome": targets[seed % 3]})


def save_workbook(frame, path):
    from openpyxl import Workbook

    book = Workbook()
    for row in (list(frame), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()):
        book.active.append(row)
    book.save(path)


@pytest.mark.parametrize("seed", range(6))
def test_the_format_makes_no_difference(seed, tmp_path):
    frame = random_table(seed)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet", index=False)
    save_workbook(frame, tmp_path / "a.xlsx")
    arrow = pa.Table.from_pandas(frame, preserve_index=False)
    expected = read(frame)
    features = Encoding.fit(expected.train).features(expected.test.x)
    for source in (*tmp_path.iterdir(), arrow, pl.from_arrow(arrow)):
        splits = read(source)
        schema = replace(splits.train.schema, conventions=expected.train.schema.conventions)
        assert schema == expected.train.schema, source
        assert splits.notes[1:] == expected.notes[1:], source
        assert splits.test.fingerprint() == expected.test.fingerprint(), source
        np.testing.assert_array_equal(Encoding.fit(splits.train).features(splits.test.x), features)


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_gets_the_checks_and_notes_of_read(seed):
    frame = random_table(seed)
    pair = frame.drop(columns="outcome"), frame.outcome
    dataset, splits = as_dataset(pair), read(pair)
    assert dataset.notes == splits.notes[: len(dataset.notes)]
    assert dataset.schema == splits.train.schema == read(frame).train.schema


@pytest.mark.parametrize("entry", [as_dataset, read])
def test_the_target_is_never_a_feature(houses, entry):
    with pytest.raises(InputError, match="like the target"):
        entry((houses, houses.price))
    numbers = houses[["area", "price"]]
    for x, name in ((numbers, "price"), (numbers.to_numpy(), "column2")):
        notes = entry((x, houses.price.to_numpy())).notes
        assert f"{name!r} (a copy of the target)" in "".join(notes)


def test_y_holds_labels_and_rows_keep_their_index(houses, write):
    frame = houses.assign(price=np.arange(60) % 2 + 1).set_axis([f"h{i}" for i in range(60)])
    test = read(frame).test
    assert test.y.tolist() == frame.price[test.index].tolist()
    assert test.x.index.equals(test.index)
    path = write("Sales\n" + frame.to_csv(index=False))
    test, lines = read(path).test, path.read_text().splitlines()
    assert [int(lines[row - 1][-1]) for row in test.index] == test.y.tolist()
    assert set(read(frame.astype({"price": str})).test.y) == {"1", "2"}


def test_rows_with_no_target_take_their_weights_with_them(rng):
    y = np.append(np.nan, rng.normal(size=19))
    dataset = as_dataset((rng.normal(size=(20, 2)), y), weights=np.arange(20))
    assert dataset.weights.tolist() == dataset.index.tolist() == list(range(1, 20))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_any_frame_is_matched_by_name(houses, convert):
    houses = houses.astype({"town": "category"})
    encoding = Encoding.fit(as_dataset((convert(houses.drop(columns="price")), houses.price)))
    reordered = convert(houses.iloc[:, ::-1])
    np.testing.assert_array_equal(encoding.features(reordered), encoding.features(houses))
    assert len(read_rows(reordered, encoding).labelled[1]) == 60


def test_a_feature_named_like_an_unnamed_target(rng):
    x, y = rng.normal(size=(20, 2)), rng.normal(size=20)
    encoding = Encoding.fit(Dataset(x, y, None, schema=Schema.of_array(2, "xy")))
    rows = as_dataset((pd.DataFrame(x, columns=[*"xy"]), y), like=encoding)
    assert (rows.x.tolist(), rows.y.tolist()) == (x.tolist(), y.tolist())


def test_a_polars_pair(houses):
    frame = pl.from_pandas(houses)
    dataset = as_dataset((frame.drop("town"), frame["town"]))
    assert (dataset.target, dataset.y.tolist()) == ("town", houses.town.tolist())


@pytest.mark.parametrize("entry", [as_dataset, read])
def test_indexes_in_different_orders(houses, entry):
    with pytest.raises(InputError, match="same labels in different orders"):
        entry((houses.drop(columns="price"), houses.price.sort_values()))


def test_a_frame_that_only_looks_typed_is_still_read(houses):
    train = read(houses, missing=[-1]).train
    encoding, x = Encoding.fit(train), train.x
    untidy = x.assign(town=x.town.cat.rename_categories(" {} ".format))
    np.testing.assert_array_equal(encoding.features(untidy), encoding.features(x))
    marked, blank = (encoding.features(x.assign(area=value)) for value in (-1.0, np.nan))
    np.testing.assert_array_equal(marked, blank)


def test_cells_alone(write):
    assert read_cells(write("guess\n007\n'=1\n"), ("guess",)).guess.tolist() == ["007", "=1"]
