"""Ways in which the answer could reach a model: each is prevented, or else said."""

import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, read, read_rows
from jaxmlp.errors import InputError


@pytest.fixture
def visits(houses):
    return houses.sort_values("sold").assign(owner=np.arange(60) % 10)


@pytest.fixture
def one_hot(houses):
    flags = pd.get_dummies(houses.town.map({"Zürich": "a", "Bath, Avon": "b", "東京": "c"}))
    return houses[["area", "garden"]].join(flags.astype(int))


def said(splits):
    return "\n".join(splits.notes)


def test_a_copy_of_the_target_is_left_out(houses):
    table = houses.assign(cost=houses.price, code=pd.factorize(houses.town, sort=True)[0])
    assert read(table, target="price").dropped == {"cost": "a copy of the target"}
    assert read(table, target="town").dropped == {"code": "a copy of the target"}
    assert not read(table, target="town", keep="code").dropped
    assert not read(table.assign(code=[9, *table.code[1:]]), target="town").dropped


@pytest.mark.parametrize("target", "abc")
def test_one_of_several_one_hot_columns(one_hot, target):
    splits = read(one_hot, target=target)
    assert list(splits.train.x) == ["area", "garden"]
    assert "--target a,b,c" in said(splits)


def test_a_one_hot_target(one_hot, write):
    path, expected = write(one_hot.to_csv(index=False)), one_hot[[*"abc"]].to_numpy().argmax(1)
    train = read(path, target="a,b,c", test=path).train
    assert (train.classes, train.codes.tolist()) == ((*"abc",), expected.tolist())
    encoding = Encoding.fit(train)
    assert read_rows(path, encoding).labelled[1].codes.tolist() == expected.tolist()
    assert read_rows(one_hot[["area", "garden"]], encoding).labelled is None
    with pytest.raises(InputError, match="not one-hot in row"):
        read(path, target="a,garden")


def test_groups_that_overlap_in_time(visits):
    splits = read(visits, target="price", group="owner", time="sold")
    early = (splits.test.x.sold < splits.train.x.sold.max()).sum()
    assert f"test set has {early} rows from before the end of the training set" in said(splits)
    in_turn = visits.assign(owner=np.arange(60) // 6)
    assert "flatter" not in said(read(in_turn, target="price", group="owner", time="sold"))


def test_what_the_users_own_sets_share(visits):
    first, last = visits[:40], visits[40:]
    assert "flatter" not in said(read(first, target="price", test=last))
    assert "shares 10 groups" in said(read(first, target="price", group="owner", test=last))
    assert "40 rows from before the end" in said(read(last, target="price", test=first))
    both = read(first, target="price", validation=last, test=last)
    assert "test set shares 20 rows with the validation set" in said(both)


def test_validation_rows_do_not_give_the_test_rows_away(houses, visits):
    splits = read(houses, validation=houses)
    assert sorted(splits.validation.y) == sorted(splits.train.y)
    splits = read(visits[:40], target="price", group="owner", validation=visits[40:])
    assert set(splits.validation.groups) == set(splits.train.groups)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame, months: frame.set_index(months),
        lambda frame, months: frame.set_index(["town", months.to_timestamp()]),
        lambda frame, months: frame.assign(month=months),
        lambda frame, months: frame.assign(month=months.strftime("%m/%Y")),
        lambda frame, months: frame.assign(month=months.strftime("%Y %b")),
        lambda frame, months: frame.assign(month=months.asfreq("Q").astype(str)),
    ],
)
def test_months_and_quarters_order_the_rows(houses, arrange):
    months = pd.period_range("2010-01", periods=60, freq="M")
    splits = read(arrange(houses, months), target="price")
    assert splits.test.y.tolist() == houses.price[48:].tolist()
    assert splits.test.times[0] == pd.Timestamp("2014-01-01").timestamp()
