"""Each guard acts where it should, and nowhere else."""

import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, as_dataset, cross_folds, read, read_rows
from jaxmlp.errors import InputError


def said(result):
    return "\n".join(result.notes)


def table(rng, y=None, **columns):
    rows = len(next(iter(columns.values())))
    noise = {"noise": rng.normal(size=rows), "y": rng.normal(size=rows) if y is None else y}
    return pd.DataFrame(columns | noise)


@pytest.mark.parametrize(
    ("name", "spelling", "subjects", "each"),
    [
        ("patient_id", "P{}", 60, 5),
        ("MachineID", "{}", 60, 5),
        ("subject", "{}", 12, 40),
        ("tag", "t{}", 60, 5),
        ("ring", "{}", 60, 5),
    ],
)
def test_a_subjects_rows_stay_together(rng, write, name, spelling, subjects, each):
    owner = rng.permutation(subjects * each) // each
    frame = table(
        rng, rng.integers(0, 2, subjects)[owner], **{name: [*map(spelling.format, owner)]}
    )
    path = write(frame.to_csv(index=False))
    splits = read(path)
    assert not set(owner[splits.train.index - 2]) & set(owner[splits.test.index - 2])
    for kept, held in cross_folds(splits.train, 0):
        assert not set(splits.train.groups[kept]) & set(splits.train.groups[held])
    assert "--group none" in said(splits)
    assert read(path, group="none").train.groups is None


def test_subjects_in_a_frames_index(rng):
    frame = table(rng, sensorid=np.arange(200) // 5).set_index("sensorid")
    splits = read(frame)
    assert not set(splits.train.index) & set(splits.test.index)


def test_a_measurement_that_decides_the_class_names_no_subjects(rng):
    age = rng.integers(18, 80, 400)
    assert read(table(rng, (age > 40) & (age < 60), age=age)).train.groups is None


def test_numbered_periods_order_a_panel_but_months_do_not(rng):
    outer, inner = np.repeat(np.arange(10), 12), np.tile(np.arange(12), 10)
    splits = read(table(rng, country=outer, week=inner))
    assert splits.train.x.week.max() < splits.test.x.week.min()
    assert read(table(rng, year=outer, month=inner)).train.times is None


def test_an_id_that_seldom_repeats_groups_only_if_it_tells_the_target(rng):
    owner = rng.integers(0, 300, 300)
    assert read(table(rng, owner % 2, loan_id=owner)).train.groups is not None
    splits = read(table(rng, loan_id=owner))
    assert (splits.train.groups, splits.dropped) == (None, {"loan_id": "an ID"})


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("store_id", range(20), "category"),
        ("store_id", [f"S{n}" for n in range(20)], "category"),
        ("area", range(10_007, 99_000, 2_003), "category"),
        ("area", [f"{n}xx" for n in range(600, 640)], "category"),
        ("postcode", range(2_000, 2_040), "category"),
        ("area", [f"{n}XX" for n in range(80, 120)], "category"),
        ("ShopNo", range(20), "category"),
        ("engine", range(1_197, 3_000, 97), "number"),
        ("median_income", range(30_007, 99_000, 2_003), "number"),
        ("lines_of_code", range(5, 120), "number"),
        ("num_patient", range(100), "number"),
        ("built", range(1950, 2000), "number"),
        ("salary", range(20_000, 90_000, 2_500), "number"),
        ("user_age", range(18, 70), "number"),
        ("humid", range(18, 70), "number"),
    ],
)
def test_codes_are_categories(rng, name, values, kind):
    train = read(table(rng, **{name: rng.choice(values, 1000)})).train
    assert (train.schema.kinds[name], train.groups) == (kind, None)


@pytest.mark.parametrize(
    ("name", "kept"),
    [(name, True) for name in ("dose", "age", "heat index", "no_of_items", "week number")]
    + [(name, False) for name in ("", "id", "Row", "Sample No")],
)
def test_only_a_counters_name_makes_it_one(rng, name, kept):
    assert bool(read(table(rng, **{name: np.arange(1, 101)})).dropped) != kept


def test_a_counter_of_any_name_that_sorts_the_classes(rng):
    frame = table(rng, np.repeat([*"abc"], 30), flower=np.arange(90))
    assert list(read(frame.sample(frac=1, random_state=0)).dropped) == ["flower"]


@pytest.mark.parametrize(("key", "shops", "days"), [("shop", 4, 50), ("store_id", 40, 12)])
@pytest.mark.parametrize("step", [1, -1])
def test_a_panel_is_split_by_time(rng, key, shops, days, step):
    dates = np.tile(pd.date_range("2022-01-01", periods=days)[::step], shops)
    splits = read(table(rng, **{key: np.repeat(np.arange(shops), days), "day": dates}))
    assert splits.train.x.day.max() < splits.test.x.day.min()
    assert key in splits.train.x


def test_visits_of_patients_who_keep_their_label_are_split_by_patient(rng):
    owner, dates = np.repeat(np.arange(40), 12), pd.date_range("2022-01-01", periods=12)
    splits = read(table(rng, rng.integers(0, 2, 40)[owner], patient=owner, day=np.tile(dates, 40)))
    assert not set(owner[splits.train.index]) & set(owner[splits.test.index])


@pytest.mark.parametrize(
    ("name", "draw", "task"),
    [
        ("y", lambda rng: rng.poisson(np.exp(rng.uniform(0, 2, 900))), "regression"),
        ("y", lambda rng: rng.poisson(1.5, 900), "regression"),
        ("y", lambda rng: rng.poisson(7, 200), "regression"),
        ("y", lambda rng: np.repeat(range(4), [480, 240, 60, 10]), "regression"),
        ("y", lambda rng: rng.poisson(4, 600) * (rng.random(600) < 0.6), "regression"),
        ("y", lambda rng: 1 + rng.poisson(2, 600), "regression"),
        ("class_size", lambda rng: rng.integers(10, 40, 500), "regression"),
        ("genre_id", lambda rng: np.minimum(rng.geometric(0.1, 900), 30), "classification"),
        ("n_rooms", lambda rng: rng.integers(1, 5, 200), "regression"),
        ("y", lambda rng: rng.integers(0, 10, 200), "classification"),
        ("y", lambda rng: rng.binomial(5, 0.5, 900) + 3, "classification"),
        ("y", lambda rng: np.repeat(range(7), [300, 20, 150, 9, 200, 30, 5]), "classification"),
        ("Class", lambda rng: np.minimum(rng.geometric(0.1, 900), 25), "classification"),
        ("label", lambda rng: rng.integers(1_000, 9_000, 900), "regression"),
    ],
)
def test_counts_and_classes(rng, name, draw, task):
    y = pd.Series(draw(rng), name=name)
    assert as_dataset((rng.normal(size=(len(y), 2)), y)).task == task


@pytest.mark.parametrize("codes", [[999], [0], [-1], [-999], [-200], [998, 999], [-99, 9999.9]])
def test_a_far_code_is_missing_and_keeps_its_own_flag(rng, codes):
    days = np.concatenate([np.repeat([*codes, np.nan], 8), rng.normal(280, 12, 150).round()])
    frame = table(rng, days=days)
    dataset = as_dataset((frame[["days"]], frame.y))
    encoding = Encoding.fit(dataset)
    features = encoding.features(pd.DataFrame({"days": [*codes, np.nan]}))
    np.testing.assert_array_equal(features, np.eye(len(codes) + 2)[1:])
    assert encoding.features(frame[-150:])[:, 0].std() == pytest.approx(1)
    assert not read(frame, keep="days").train.schema.sentinels


def test_a_far_code_in_the_target_stops_the_search(rng):
    y = np.append([-999] * 5, rng.uniform(0, 100, 95))
    frame = table(rng, y, a=rng.normal(size=100))
    for source in (frame, (frame[["a"]].to_numpy(), y)):
        with pytest.raises(InputError, match=r"5 rows.*--missing -999.*--keep y"):
            read(source)
        assert "5 rows with no target" in said(read(source, missing=[-999]))
        assert read(source, keep="y").train.y.min() == -999


@pytest.mark.parametrize("cap", [0, 99, 100])
def test_a_target_may_pile_up_at_zero_or_a_cap(rng, cap):
    y = np.append([cap] * 20, rng.uniform(70, 98, 80))
    assert cap in read(table(rng, y, a=rng.normal(size=100))).train.y


def test_a_default_target_that_fails_says_so(rng):
    frame = pd.DataFrame({"a": rng.random(20), "Label": np.arange(20) % 2, "corner": 0})
    with pytest.raises(InputError, match=r"only the default.*--target Label"):
        read(frame)
    assert "--target Label" in said(read(frame.assign(corner=rng.random(20))))


def test_rows_unlike_training_are_named_and_marked(houses):
    encoding = Encoding.fit(read(houses).train)
    assert read_rows(houses, encoding).unusual is None
    new = houses[4:8].assign(town=["Zürich", "Zurch", "Oslo", "東京"], area=[90, 90, 1e5, np.nan])
    rows = read_rows(new, encoding)
    assert rows.unusual.tolist() == ["", "town", "area, town", "area"]
    assert rows.index.tolist() == [4, 5, 6, 7]
    for result in (rows, read(houses, test=new), as_dataset(new, like=encoding)):
        assert "'town' has 2 rows with a category never seen ('Zurch', 'Oslo')" in said(result)
        assert "'area' has 1 value far outside" in said(result)
        assert "1 blank (25%, against 0%)" in said(result)


def test_images_on_another_scale(rng):
    images, labels = rng.integers(0, 256, (20, 8, 8), np.uint8), np.arange(20) % 2
    encoding = Encoding.fit(as_dataset((images, labels)))
    np.testing.assert_array_equal(encoding.features(images * 1.0), encoding.features(images))
    with pytest.raises(InputError, match="0 to 255"):
        encoding.features(images / 255)
    with pytest.raises(InputError, match="0 to 255"):
        read((images, labels), test=(images / 255, labels))
    with pytest.raises(InputError, match="0 to 255"):
        encoding.features(images > 127)


def test_labels_that_are_all_new(houses):
    dotted = houses.assign(town=houses.town + ".")
    with pytest.raises(InputError, match=r"'Zürich\.'.*training.*'Zürich'"):
        read(houses, target="town", test=dotted)
    rows = read_rows(dotted, Encoding.fit(read(houses, target="town").train))
    assert rows.labelled is None
    assert "'Zürich.'" in said(rows)


@pytest.mark.parametrize("spelling", ["m{}", "{}"])
def test_subjects_whom_their_measurements_give_away(rng, write, spelling):
    owner = rng.permutation(480) // 6
    a, b, y = rng.normal(size=(3, 80))[:, owner] + 0.2 * rng.normal(size=(3, 480))
    frame = pd.DataFrame({"tag": [*map(spelling.format, owner)], "a": a, "b": b, "y": y})
    assert read(write(frame.to_csv(index=False))).train.schema.group == "tag"
    unrelated = frame.assign(a=rng.permutation(a), b=rng.permutation(b))
    assert read(write(unrelated.to_csv(index=False))).train.groups is None


def test_an_id_with_few_values_for_its_rows_is_a_category(rng):
    assert (
        read(table(rng, branch_id=np.arange(600) % 35)).train.schema.kinds["branch_id"]
        == "category"
    )


def test_a_dose_that_decides_the_class_is_no_counter(rng):
    dose = np.arange(1, 101)
    assert not read(table(rng, dose > 60, dose=dose)).dropped


def test_a_short_panel_and_unix_times_are_split_by_time(rng):
    quarters = np.tile(pd.date_range("2020-01-01", periods=8, freq="QS"), 30)
    panel = table(rng, when=quarters, firm=np.repeat(np.arange(30), 8))
    for frame in (panel, table(rng, ts=1_700_000_000 + 60 * np.arange(99))):
        splits = read(frame)
        assert splits.train.x.iloc[:, 0].max() < splits.test.x.iloc[:, 0].min()
        assert len(cross_folds(splits.train, 0)) > 1


def test_a_sorted_target_makes_no_subjects_of_a_measurement(rng):
    dose = np.arange(300)
    assert not read(table(rng, 2.5 * dose, dose=dose, temp=rng.integers(1, 99, 300))).dropped
    many = table(rng, dose // 150, town=[f"t{n}" for n in rng.integers(0, 30, 300)])
    assert read(many.assign(noise=dose / 7)).train.groups is None


@pytest.mark.parametrize(("name", "places"), [("zip", 90), ("store_id", 40)])
def test_a_place_with_attributes_of_its_own_stays_a_category(rng, name, places):
    place = np.arange(15 * places) % places
    north, east, y = rng.normal(size=(3, places))[:, place]
    frame = table(rng, y + 0.1 * rng.normal(size=len(y)), north=north, east=east, **{name: place})
    assert read(frame).train.schema.kinds[name] == "category"
