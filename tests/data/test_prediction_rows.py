import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, read, read_rows
from jaxmlp.errors import InputError


@pytest.fixture
def encoding(houses, write):
    text = houses.to_csv(index=False, sep=";", decimal=",", date_format="%d/%m/%Y")
    return Encoding.fit(read(write(text, "train.csv"), missing=["-1"]).train)


def test_any_arrangement_of_columns(houses, encoding, write, encode_file):
    expected = encoding.features(houses)
    shuffled = houses.iloc[:, ::-1].assign(extra="x").rename(columns=str.upper)
    bare = houses.drop(columns="price")
    for rows in (slice(None), slice(0, 1), slice(3, 4)):
        for table, header in ((shuffled, True), (bare, True), (bare, False), (houses, False)):
            path = write(table[rows].to_csv(index=False, header=header))
            np.testing.assert_array_equal(encode_file(path, encoding), expected[rows])
    np.testing.assert_array_equal(encoding.features(bare.astype(str)), expected)
    np.testing.assert_array_equal(encoding.features(bare.to_numpy()), expected)


def test_one_row_follows_the_training_conventions(encoding, write):
    x, labelled, *_ = read_rows(write("1,250;Zürich;01/02/2021;TRUE;-1\n"), encoding)
    assert x.iloc[0].tolist()[:4] == [1.25, "Zürich", pd.Timestamp("2021-02-01"), 1]
    assert np.isnan(x.rooms.iloc[0])
    assert labelled is None


def test_a_single_column_with_decimal_commas(write):
    rows = [["x", "y"], *([f"{i},5", f"{i},25"] for i in range(20))]
    encoding = Encoding.fit(read(write(rows, delimiter=";")).train)
    assert read_rows(write("2,5\n3,75\n"), encoding)[0].x.tolist() == [2.5, 3.75]


def test_a_category_that_looks_like_a_number(write, encode_file):
    rows = [["size", "y"], *([["007", "8", "XL", "S"][i % 4], i / 7] for i in range(40))]
    encoding = Encoding.fit(read(write(rows)).train)
    expected = np.eye(4)[:2]
    np.testing.assert_array_equal(encode_file(write("size\n007\n8\n"), encoding), expected)
    np.testing.assert_array_equal(encoding.features(pd.DataFrame({"size": [7.0, 8.0]})), expected)


def test_targets_missing_or_unseen(houses, write):
    encoding = Encoding.fit(read(houses, target="town").train)
    table = houses[:3].assign(town=["Oslo", None, "Zürich"])
    x, (rows, labelled), *_ = read_rows(write(table.to_csv(index=False)), encoding)
    assert (len(x), rows.tolist()) == (3, [0, 2])
    assert labelled.codes.tolist() == [3, encoding.classes.index("Zürich")]


def test_what_cannot_be_read_is_named(houses, encoding, write):
    for table, header, cause in (
        (houses.drop(columns="rooms"), True, "needs 'rooms'"),
        (houses.assign(area="big"), True, "'big' in row 2"),
        (houses.iloc[:, :3], False, "expected 5 or 6 columns"),
    ):
        with pytest.raises(InputError, match=cause):
            read_rows(write(table.to_csv(index=False, header=header)), encoding)


def test_another_unit_is_refused(houses):
    encoding = Encoding.fit(read(houses.assign(area=houses.area.map("{} m²".format))).train)
    with pytest.raises(InputError, match="'9 ft²'"):
        encoding.features(houses.assign(area="9 ft²"))


def test_a_table_for_a_model_of_arrays(write):
    x = np.random.default_rng(0).normal(size=(20, 2))
    encoding = Encoding.fit(read((x, x.sum(axis=1))).train)
    for rows in (x.tolist(), [["a", "b"], *x.tolist()]):
        np.testing.assert_array_equal(read_rows(write(rows), encoding)[0], x)


def test_a_spelling_that_training_never_met(houses, write):
    encoding = Encoding.fit(read(houses).train)
    path = write(houses[:1].assign(sold="01/02/2021").to_csv(index=False))
    with pytest.raises(InputError, match="--dates"):
        read_rows(path, encoding)
    assert read_rows(path, encoding, dates="mdy")[0].sold.iloc[0] == pd.Timestamp("2021-01-02")


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("header", [True, False])
def test_a_row_of_blanks_keeps_its_place(houses, encoding, write, encode_file, copies, header):
    table = pd.concat([houses] * copies, ignore_index=True).drop(columns="price").astype(object)
    table.loc[[0, 7, len(table) - 2]] = None
    lines = table.to_csv(index=False, header=header).splitlines()
    path = write("\n".join([*lines[:-5], "", *lines[-5:], ",,,,", ""]))
    np.testing.assert_array_equal(encode_file(path, encoding), encoding.features(table))


def test_an_empty_line_is_a_row_of_a_single_column(houses, write):
    encoding = Encoding.fit(read(houses[["area", "price"]]).train)
    x = read_rows(write('area\n1\n""\n\n3\n\n'), encoding).x
    np.testing.assert_array_equal(x.area, [1, np.nan, np.nan, 3])


def test_skipped_lines_are_named(houses, encoding, write):
    head, body = houses.to_csv(index=False).split("\n", 1)
    rows = read_rows(write(f"{head}\n-,,-,-,-,-\n{body}Total,,,,200,6e7\n"), encoding)
    assert len(rows.x) == 61
    assert rows.notes == ("Skipped row 63, a total or a note below the table.",)


def test_placeholders_for_the_target_do_not_stop_predictions(houses, encoding):
    x, labelled, notes, *_ = read_rows(houses.assign(price="TBD"), encoding)
    assert (len(x), labelled) == (60, None)
    assert notes == ("No scores: 'price' has cells that are not numbers.",)
