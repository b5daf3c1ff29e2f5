"""Files as other programs write them, and files past the limits."""

import csv
import datetime
import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from jaxmlp.data import Encoding, limits, read, read_rows
from jaxmlp.errors import InputError
from jaxmlp.formulas import protect


@pytest.fixture
def numbers(rng):
    return pd.DataFrame(rng.normal(50, 9, (30, 3)).round(2), columns=["area", "age", "price"])


def whole(source, **options):
    """All the rows in order, with the target last."""
    train = read(source, test=source, **options).train
    return train.x.copy().assign(**{train.target: train.y}).reset_index(drop=True)


def spaced(frame, **options):
    return frame.to_csv(sep=" ", **{"index": False} | options)


LAYOUTS = {
    "numpy": lambda f: "# " + spaced(f),
    "Octave": lambda f: "% " + spaced(f),
    "numpy with commas": lambda f: "# " + f.to_csv(index=False),
    "numpy with commas above spaces": lambda f: "# area,age,price\n" + spaced(f, header=False),
    "numpy below a comment": lambda f: "# made by me on a Monday, at noon\n# " + spaced(f),
    "a comment as wide as the header": lambda f: "# made by me\n" + spaced(f),
    "numpy with a footer": lambda f: "# " + spaced(f) + "# the end of the file\n",
    "spaces and decimal commas": lambda f: spaced(f, decimal=","),
    "R": lambda f: spaced(f, index=True, index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "R with commas": lambda f: f.to_csv(index_label=False),
    "spaces, then a tab": lambda f: "".join(
        f"{a}   {b}\t{c}\n" for a, b, c in [list(f), *f.to_numpy()]
    ),
    "100,000 commas": lambda f: f.to_csv(index=False).rstrip() + "," * 100_000,
    "a remark beside the table": lambda f: (
        f.to_csv(index=False, lineterminator=",,\n").rstrip() + "checked"
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(numbers, write, name):
    pd.testing.assert_frame_equal(whole(write(LAYOUTS[name](numbers))), numbers)


def test_a_name_that_starts_like_a_comment(houses, write):
    path = write(houses.rename(columns={"area": "# of rooms"}).to_csv(index=False))
    assert next(iter(whole(path))) == "# of rooms"


def test_spaces_and_decimal_commas_without_a_header(numbers, write):
    path = write(spaced(numbers, decimal=",", header=False))
    np.testing.assert_array_equal(whole(path), numbers)


def test_two_separators_that_read_equally_well(write):
    path = write("".join(f"{'ab'[n % 2]}|{'pq'[n % 3 > 0]},{n / 4}\n" for n in range(20)))
    with pytest.raises(InputError, match="--separator"):
        read(path)
    assert whole(path, separator=",").column2.tolist() == [n / 4 for n in range(20)]


@pytest.mark.parametrize(("given", "mark"), [("tab", "\t"), ("\\t", "\t"), (":", ":")])
def test_a_stated_separator(numbers, write, given, mark):
    path = write(numbers.to_csv(index=False, sep=mark))
    pd.testing.assert_frame_equal(whole(path, separator=given), numbers)
    assert len(read_rows(path, Encoding.fit(read(numbers).train), separator=given).x) == 30


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id a b y\n" + "1.5 2 3\n" * 20, "shorter than the header"),
        ("a;b,y\n" + "1;2,3\n" * 20, "--separator"),
        ("a,y\n" + "1.5,2,3\n" * 20, "3 cells where 2"),
        ("0 1:-1.4 2:2.0\n1 1:0.5 3:1\n" * 10, "LIBSVM"),
        ("p,y\n$1,2\n¥3,4\n" + "$5,6\n" * 20, r"\$ in rows 2, 4.*¥ in rows 3"),
    ],
)
def test_text_that_would_be_misread(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read(write(text))


def test_another_currency_than_in_training(numbers):
    encoding = Encoding.fit(read(numbers.assign(area=numbers.area.map("${}".format))).train)
    with pytest.raises(InputError, match=r"€ in rows 1.*\$ in training"):
        encoding.features(numbers.assign(area="€5"))


@pytest.mark.parametrize("spelling", ["%b-%y", "%b%y", "%YM%m"])
def test_months(numbers, spelling):
    months = pd.date_range("2019-01-01", periods=30, freq="MS")
    issued = whole(numbers.assign(issued=months.strftime(spelling)), target="price").issued
    assert issued.tolist() == months.tolist()


def test_protected_formulas_come_back(write):
    labels = ["=1+1", "'=1", "'tis", "-x"]
    rows = [["a", protect("@y")], *([n / 7, protect(labels[n % 4])] for n in range(500))]
    train = read(write(rows)).train
    assert (train.target, set(train.classes)) == ("@y", set(labels))


def test_merged_cells_fill_their_range(numbers, tmp_path):
    visits = numbers.assign(owner=np.repeat([*"abcdef"], 5), visit=np.arange(30) % 5)
    visits.set_index(["owner", "visit"]).to_excel(tmp_path / "a.xlsx", startrow=1)
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    book.active["A1"] = "A title across the table"
    book.active.merge_cells("A1:E1")
    book.save(tmp_path / "a.xlsx")
    assert whole(tmp_path / "a.xlsx").owner.tolist() == visits.owner.tolist()


def test_sheets_and_durations(tmp_path):
    book = openpyxl.Workbook()
    hidden, shown = book.active, book.create_sheet("Shown")
    hidden.sheet_state, book.active = "hidden", 1
    for sheet, rows in ((hidden, 400), (shown, 20)):
        sheet.append(["stay", "y"])
        for row in range(rows):
            sheet.append([datetime.timedelta(hours=7 * row), row / 3])
    book.save(path := tmp_path / "a.xlsx")
    assert (whole(path).stay / pd.Timedelta(hours=7)).tolist() == list(range(20))
    assert len(whole(path, sheet="sheet")) == 400
    with pytest.raises(InputError, match="Did you mean 'Shown'"):
        read(path, sheet="Shwn")


def test_a_folder_of_parquet_parts(numbers, tmp_path):
    for part in range(15):
        numbers[2 * part : 2 * part + 2].to_parquet(tmp_path / f"part-{part}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "._part-0.parquet").write_text("macOS")
    pd.testing.assert_frame_equal(whole(tmp_path), numbers)
    numbers.assign(site=[*"ab"] * 15).to_parquet(
        tmp_path / "by", partition_cols="site", index=False
    )
    assert list(whole(tmp_path / "by")) == ["site", *numbers]


def test_arff(write):
    head = "@relation r\n@attribute size numeric\n@attribute soil {clay,peat}\n"
    rows = "".join(f"{n / 4},{['clay', 'peat', '?'][n % 3]},{n % 2}\n" for n in range(20))
    frame = whole(write(f"{head}@attribute kind {{0,1}}\n@data\n{rows}", "a.arff"))
    assert frame.iloc[1].tolist() == [0.25, "peat", "1"]
    assert frame.soil.isna().sum() == 6


@pytest.mark.parametrize("rows", [30, 900])
def test_a_blank_leaves_the_other_cells_as_they_are(rng, write, rows):
    """Arrow before version 24 corrupted the end of such a column."""
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "y"])
    frame.loc[3, "a"] = np.nan
    pd.testing.assert_frame_equal(whole(write(frame.to_csv(index=False))), frame)


def test_a_wide_table(rng, write):
    frame = pd.DataFrame(rng.normal(size=(12, 400)).round(2)).add_prefix("g")
    pd.testing.assert_frame_equal(whole(write("Genes\n" + frame.to_csv(index=False))), frame)


def test_a_far_cell_is_named(tmp_path, write):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["CV200000"] = "a", "note"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="Cell CV200000"):
        read(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="Cell 100,001 in row 201"):
        read(write("1,2\n" * 200 + "," * 100_000 + "x"))


def test_empty_rows_below_a_table_are_no_far_cell(numbers, write, monkeypatch):
    monkeypatch.setattr(limits, "SPARSE_CELLS", 100)
    assert len(whole(write(numbers.to_csv(index=False) + ",,\n\n" * 2_000))) == 30


def test_a_long_cell(numbers, write):
    remarks = numbers.assign(remark=["x" * 200_000, *[""] * 29])
    assert len(whole(write(remarks.to_csv(index=False)), target="price")) == 30


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("UNPACKED_BYTES", 1_000, "unpacks to more than the limit"),
        ("ROWS", 100, "lines. The limit is 100"),
        ("COLUMNS", 1, "2 columns. The limit is 1"),
        ("CLASSES", 2, "3 classes. The limit is 2"),
        ("LINE_CHARACTERS", 3, "Line 1 .* longer than the limit"),
    ],
)
def test_limits(write, monkeypatch, limit, value, cause):
    path = write(gzip.compress(b"1,a\n2,b\n3,c\n" * 2_000), "a.csv.gz")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read(path)


def test_blank_rows_are_limited(numbers, write, monkeypatch):
    monkeypatch.setattr(limits, "BLANK_ROWS", 10)
    assert len(whole(write(numbers.to_csv(index=False, lineterminator="\n\n")))) == 30
    with pytest.raises(InputError, match="more blank rows than the limit, 10"):
        read(write(numbers.to_csv(index=False) + "\n" * 1_000))


@pytest.mark.parametrize("spelling", ["R$ {}", "USD {}", "{} EUR", "{} kr"])
def test_currencies_in_letters(numbers, write, spelling):
    priced = numbers.assign(area=numbers.area.map(spelling.format))
    pd.testing.assert_frame_equal(whole(write(priced.to_csv(index=False))), numbers)
    with pytest.raises(InputError, match=r"mixes currencies.*\$ in rows 4"):
        read(priced.assign(area=priced.area.mask(priced.index == 3, "$5")))


def test_a_far_cell_in_an_open_document(tmp_path):
    def save(last):
        cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
        rows = [cell(n % 7) + cell(n / 3) for n in range(20)]
        gap = '<table:table-cell table:number-columns-repeated="99"/>'
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        body += f'<table:table-row table:number-rows-repeated="200000">{gap}</table:table-row>'
        body += f"<table:table-row>{gap}{cell(last) if last else ''}</table:table-row>"
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            table = f'<table:table table:name="S">{body}</table:table>'
            archive.writestr("content.xml", f'<d xmlns:office="o" xmlns:table="t">{table}</d>')
        return tmp_path / "a.ods"

    assert len(whole(save(None))) == 20
    with pytest.raises(InputError, match="row 200,021 or column 100"):
        read(save(1))
