import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from jaxmlp.data import Encoding, as_dataset, read
from jaxmlp.data.schema.dates import parse_clock, parse_dates
from jaxmlp.data.schema.numbers import parse_numbers
from jaxmlp.errors import InputError


def said(splits, words):
    return any(words in note for note in splits.notes)


@pytest.mark.parametrize(
    ("text", "number"),
    {
        "1,234.5": 1234.5,
        "1.234,5": 1234.5,
        "1\u202f234,5": 1234.5,
        "1,23,456": 123456,
        "−2e3": -2000,
        "(12)": -12,
        "12-": -12,
        "12.5 %": 0.125,
        "-€3": -3,
        "1,2,3": np.nan,
        "0x10": np.nan,
        "3-4": np.nan,
    }.items(),
)
def test_numbers(text, number):
    for mark in ".,":
        np.testing.assert_equal(parse_numbers(pa.array([text]), mark), [number])


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 18:30",
        "2024-01-31T18:30:00.000Z",
        "2024-02-01T00:00:00+05:30",
        "2024-01-31 15:00:00-0330",
        "31.01.2024 18.30.00",
        "Wed, 31 Jan 2024 18:30:00 GMT",
        "January 31st, 2024 6:30 PM",
    ],
)
def test_dates(text):
    assert parse_dates(pa.array([text]))["dmy"][0] == pd.Timestamp("2024-01-31 18:30").timestamp()


def test_clocks():
    seconds = parse_clock(pa.array(["12:10 AM", "12:00 pm", "18.00.30", "7:61", None]))
    np.testing.assert_equal(seconds, [600, 43_200, 64_830, np.nan, np.nan])


@pytest.mark.parametrize(
    "labels", [["NA", "None", "EU"], ["01", "1", "1.50"], ["TRUE", "FALSE"], ["=1+1", 'a"b', "[b]"]]
)
def test_labels_stay_as_written(write, labels):
    rows = [[i / 7, labels[i % len(labels)]] for i in range(30)]
    splits = read(write([["x", "y"], *rows, [0.5, ""]]))
    assert sorted(map(str, splits.train.classes)) == sorted(labels)
    assert said(splits, "1 row with no target")


def test_numbered_labels(write):
    rows = [[i / 7, ["2", "10", "NA", "2.0", "-9"][i % 5]] for i in range(30)]
    splits = read(write([["x", "y"], *rows]), missing=[-9])
    assert (splits.train.classes, len(splits.train) + len(splits.test)) == ((2, 10), 18)


def test_a_stray_word_leaves_a_column_numeric(houses):
    houses["rooms"] = houses.rooms.astype(object).mask(houses.index == 4, "many")
    splits = read(houses)
    assert splits.train.x.rooms.dtype == float
    assert said(splits, "'many' in row 5 is not a number")


def test_missing_markers_are_compared_as_numbers(houses, write):
    path = write(houses.to_csv(index=False, sep=";", decimal=",", na_rep="-200,0"))
    assert read(path, missing=["-200"]).train.fingerprint() == read(houses).train.fingerprint()
    assert said(read(path), "-200 in 'rooms'")


def test_columns_left_out(houses):
    rng = np.random.default_rng(0)
    table = houses.assign(
        n=np.arange(60),
        serial=rng.permutation(60) + 1000,
        code=[f"k{i}" for i in range(60)],
        OwnerID=rng.integers(0, 3000, 60),
        remark=[f"seen on visit number {i % 45}" for i in range(60)],
        country="UK",
        nothing=None,
        hour=np.arange(60) % 24,
        humid=rng.integers(0, 100, 60),
    )
    dropped = read(table, target="price").dropped
    assert list(dropped) == ["n", "serial", "code", "OwnerID", "remark", "country", "nothing"]
    assert (dropped["n"], dropped["remark"]) == ("a row counter", "free text")
    columns = Encoding.fit(read(table, target="price", keep="N", drop=["area"]).train).columns
    assert ("n" in columns, "area" in columns) == (True, False)
    with pytest.raises(InputError, match="looks like an ID"):
        read(table, target="code")


@pytest.mark.parametrize("ascending", [True, False])
def test_rows_in_date_order_are_split_by_time(houses, ascending):
    table = houses.sort_values("sold", ascending=ascending)
    for splits in (read(table), read(table.set_index("sold")), read(houses, time="sold")):
        assert splits.train.x.sold.max() < splits.test.x.sold.min()
    assert read(table, time="none").train.times is None


def test_dates_sorted_within_classes_are_not_an_order(houses):
    assert read(houses.sort_values(["town", "sold"]), target="town").train.times is None


def test_a_date_and_its_time_of_day(write):
    hours = pd.date_range("2004-03-12", periods=50, freq="h")
    rows = [[f"{t:%d/%m/%Y}", f"{t:%H.%M.%S}", t.hour / 7] for t in hours]
    splits = read(write([["Date", "Time", "y"], *rows], delimiter=";"))
    assert splits.test.times.tolist() == [t.timestamp() for t in hours[40:]]


def test_groups(houses):
    splits = read(houses.assign(owner=np.arange(60) // 4), target="price", group="owner")
    assert not set(splits.train.groups) & set(splits.test.groups)
    assert (len(splits.test), list(splits.dropped)) == (12, ["owner"])


def test_the_users_own_sets_are_read_alike(houses, write):
    other = write(houses[40:].iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","))
    splits = read(houses[:40], validation=other, test=houses[50:])
    joined = splits.train.concat(splits.validation)
    assert joined.fingerprint() == read(houses, test=houses).train.fingerprint()
    with pytest.raises(InputError, match="lacks the target 'price'"):
        read(houses, test=houses.drop(columns="price"))


def test_a_pair_is_guarded_against_leaks_as_a_file_is(houses):
    table = houses.sort_values("sold").assign(n=np.arange(60))
    dataset = as_dataset((table.drop(columns="price"), table.price))
    assert Encoding.fit(dataset).dropped == {"n": "a row counter"}
    assert dataset.fingerprint() == read(table, target="price", test=table).train.fingerprint()


def test_sparse_columns(houses):
    sparse = houses.assign(rooms=pd.arrays.SparseArray(houses.rooms))
    assert read(sparse).train.fingerprint() == read(houses).train.fingerprint()


def test_dates_among_many_stray_words_are_still_dates(houses):
    sold = houses.sold.astype(str).mask(houses.index % 4 == 0, "pending")
    train = read(houses.assign(sold=sold)).train
    assert train.x.sold.isna().tolist() == (train.index % 4 == 0).tolist()
