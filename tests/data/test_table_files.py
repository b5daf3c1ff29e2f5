"""However a table is saved, it reads the same, or the message says why not."""

import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmlp.data import read
from jaxmlp.errors import InputError


@pytest.fixture
def rows(houses):
    return list(csv.reader(io.StringIO(houses.to_csv(index=False))))


def result(source, **options):
    splits = read(source, **options)
    return splits.train.fingerprint(), splits.test.fingerprint()


def whole(source, **options):
    """All the rows, in order."""
    return read(source, test=source, **options).train


def test_values_are_read_exactly(houses, rows, write):
    dataset = whole(write(rows))
    expected = houses.drop(columns="price").set_axis(range(2, 62))
    pd.testing.assert_frame_equal(dataset.x.astype(expected.dtypes), expected)
    np.testing.assert_array_equal(dataset.y, houses.price)


TEXTS = {
    "semicolons": lambda f: f.to_csv(index=False, sep=";"),
    "tabs": lambda f: f.to_csv(index=False, sep="\t"),
    "spaces": lambda f: f.assign(note="a, b").to_csv(index=False, sep=" ", na_rep="NA"),
    "decimal commas": lambda f: f.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda f: f.to_csv(index=False, decimal=","),
    "thousands": lambda f: f.to_csv(index=False, float_format="{:,.2f}".format),
    "currency": lambda f: f.assign(price=f.price.map("${:,.2f}".format)).to_csv(index=False),
    "units": lambda f: f.assign(area=f.area.map("{} m²".format)).to_csv(index=False),
    "BOM, CRLF": lambda f: "\ufeff" + f.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda f: "Sales, all towns\n\n" + f.to_csv(index=False),
    "padded title": lambda f: "Sales,,,,,\nExported,2024-01-01,,,,\n" + f.to_csv(index=False),
    "empty rows": lambda f: f.to_csv(index=False, lineterminator="\n\n") + ",,,,,\n",
    "empty columns": lambda f: f.to_csv(index=False, lineterminator=",,\n"),
    "ragged padding": lambda f: f.to_csv(index=False, sep=";", lineterminator=";;,,\n") + ";;,\n",
    "total": lambda f: f.to_csv(index=False) + "Total,,,,200,6e7\nSource: a survey\n",
    "joined files": lambda f: f[:30].to_csv(index=False) + f[30:].to_csv(index=False),
    "index": lambda f: f.to_csv(),
    **{m: lambda f, m=m: f.to_csv(index=False, na_rep=m) for m in ("NA", "N/A", "null", "?")},
    **{
        spelling: lambda f, spelling=spelling: f.to_csv(index=False, date_format=spelling)
        for spelling in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d")
    },
}


@pytest.mark.parametrize("name", TEXTS)
def test_spellings(houses, write, name):
    assert result(write(TEXTS[name](houses)), target="PRICE") == result(houses)


def test_formats(houses, rows, write, tmp_path):
    houses.sample(frac=1, random_state=0).loc[houses.index].to_parquet(
        tmp_path / "a.pq", index=True
    )
    houses.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active["A1"] = "Sales"
    book.create_sheet("About", 0)["A1"] = "See the next sheet"
    book.save(tmp_path / "a.xlsx")
    packed = write(gzip.compress(write(rows).read_bytes()), "a.csv.gz")
    spaced = write("\n".join(" , ".join(f'"{cell}"' for cell in row) for row in rows), "b.csv")
    pair = houses.drop(columns="price"), houses.price
    for source in (tmp_path / "a.pq", tmp_path / "a.xlsx", packed, spaced, pair):
        assert result(source) == result(houses), source


@pytest.mark.parametrize("ending", ["", "Source: a survey\n"])
def test_long_files(houses, write, ending):
    long = pd.concat([houses] * 5).assign(area=np.arange(300) / 8)
    text = "Sales\n" + long.to_csv(index=False, sep=";", decimal=",") + ending
    assert result(write(text)) == result(long)


def test_no_header(houses, rows, write):
    dataset = whole(write(rows[1:]))
    assert (len(dataset), dataset.target) == (60, "column6")
    assert whole(write(rows[1:]), target=1).y.tolist() == houses.area.tolist()


@pytest.mark.parametrize("names", [["0", "1", "2", "3"], ["400", "450", "500", "kind"]])
def test_numbers_as_names(write, names):
    rng = np.random.default_rng(0)
    labels = "ab" if names[-1] == "kind" else "01"
    body = [[*rng.random(3), labels[index % 2]] for index in range(50)]
    assert (len(whole(write([names, *body]))), len(whole(write(body)))) == (50, 50)


def test_only_text(write):
    body = [["ab"[i % 2], "cde"[i % 3], "yz"[i % 5 > 2]] for i in range(30)]
    assert len(whole(write([["cap", "stem", "edible"], *body]))) == len(whole(write(body))) == 30


def test_text_encoding(houses, write):
    assert result(write(houses.to_csv(index=False).encode("utf-16"))) == result(houses)
    path = write(houses.to_csv(index=False).encode("gb18030"))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert result(path, encoding="gb18030") == result(houses)


def test_ambiguous_dates(write):
    path = write([["day", "y"], *([f"0{i % 9 + 1}/02/2024", i / 7] for i in range(20))])
    with pytest.raises(InputError, match=r"'01/02/2024' \(row 2\).*--dates dmy"):
        read(path)
    assert whole(path, dates="dmy").x.day.iloc[0] == pd.Timestamp("2024-02-01")
    assert whole(path, dates="mdy").x.day.iloc[0] == pd.Timestamp("2024-01-02")


def test_ambiguous_numbers(write):
    rows = [["x", "y"], *([f"{i % 9 + 1},250", i % 2] for i in range(20))]
    with pytest.raises(InputError, match=r"'1,250'.*--decimal"):
        read(write(rows))
    assert [whole(write(rows), decimal=mark).x.x.iloc[0] for mark in ",."] == [1.25, 1250]
    assert whole(write([*rows, ["950", 0], ["800", 1]])).x.x.iloc[0] == 1250


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: " \n\n", "empty"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: text + "12.5,Bath,2020", "Row 62.*3 cells.*truncated"),
        (lambda text: text + "1,Bath,Avon,2020-01-01,True,2,3\n", "Row 62.*7 cells"),
        (lambda text: text + '1,"Bath', "quote"),
        (lambda text: text + "inf,Bath,2020-01-01,True,2,3\n", "'area'.*infinite in row 62"),
        (lambda text: text + "1,Bath,2020-01-01,True,2,ask\n", "'ask' in row 62"),
    ],
)
def test_unusable_text(houses, write, damage, cause):
    with pytest.raises(InputError, match=cause):
        read(write(damage(houses.to_csv(index=False))))


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npz"])
def test_damaged_files(write, name):
    with pytest.raises(InputError, match="damaged"):
        read(write(b"PK\x03\x04 and no more", name))


def test_wrong_names(houses, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'price'"):
        read(houses, target="prize")
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("header", [[], [["x", "tags", "y"]]])
@pytest.mark.parametrize(("separator", "tag"), [(",", "p;q"), (",", "p|q"), (";", "p, q, r")])
def test_another_separator_inside_every_row(write, header, separator, tag):
    rows = [[i % 7 / 4, f"{tag}{i % 2}", i / 8] for i in range(20)]
    assert whole(write(header + rows, delimiter=separator)).y.tolist() == [r[2] for r in rows]


@pytest.mark.parametrize("above", ["# by me, today\n", "Author,Bob\nDate,2020-01-01\n\n"])
def test_a_preamble_as_wide_as_the_table(write, above):
    rows = "".join(f"{i % 7 / 4},{i / 8}\n" for i in range(20))
    assert result(write(f"{above}x,y\n{rows}"), target="y") == result(write(f"x,y\n{rows}"))


def test_a_sparse_first_row_is_data(write):
    rows = [["", "", "", "a"], *([i / 7, i % 3, i % 5, "ab"[i % 2]] for i in range(20))]
    assert len(whole(write(rows))) == 21


def test_numbers_in_a_sheet_ignore_the_decimal_commas_of_its_text(tmp_path):
    frame = pd.DataFrame({"a": [1.125, 2.375] * 10, "b": ["2,5", "3,75"] * 10, "y": range(20)})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert whole(tmp_path / "a.xlsx").x.iloc[0].tolist() == [1.125, 2.5]


def test_a_file_with_both_decimal_marks_is_not_guessed_at(write):
    rows = [["a", "b", "c", "y"], *(["2,5", "2.5", f"{i % 9 + 1}.750", i % 2] for i in range(20))]
    with pytest.raises(InputError, match=r"'1\.750'"):
        read(write(rows))


def test_thousands_typed_as_text_in_a_sheet(tmp_path):
    frame = pd.DataFrame({"a": ["1.125", "2.375"] * 10, "b": ["2,5", "3,75"] * 10, "y": range(20)})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert whole(tmp_path / "a.xlsx").x.iloc[0].tolist() == [1125, 2.5]


def test_a_footnotes_comma_does_not_make_decimal_commas_the_separator(write):
    rows = "".join(f"{n * 7 % 31},25;{n % 2}\n" for n in range(30))
    assert result(write(rows + "\nSource: a survey, 2020\n")) == result(write(rows, "plain.csv"))
