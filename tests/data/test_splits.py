from dataclasses import replace

import numpy as np
import pytest

from jaxmlp.data import as_dataset, cross_folds, folds, holdout
from jaxmlp.errors import InputError


def labelled(*sizes):
    """Rows sorted by class."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    return as_dataset((np.arange(len(y))[:, None], y), task="classification")


def all_splits(dataset, seed):
    return [holdout(dataset, 0.2, seed), *folds(dataset, seed)]


@pytest.mark.parametrize("seed", range(10))
def test_stratified(seed):
    sizes = np.array([1, 2, *np.random.default_rng(seed).integers(3, 150, 5)])
    dataset = labelled(*sizes)
    kept, held = holdout(dataset, 0.2, seed)
    assert sorted([*kept, *held]) == list(range(len(dataset)))
    assert len(held) == round(0.2 * len(dataset))
    assert np.abs(np.bincount(dataset.y[held], minlength=7) - 0.2 * sizes).max() <= 1
    assert len(set(dataset.y[kept])) == 7
    parts = folds(dataset, seed)
    assert sorted(np.concatenate([rows for _, rows in parts])) == list(range(len(dataset)))
    counts = np.array([np.bincount(dataset.y[rows], minlength=7) for _, rows in parts])
    assert len(parts) == 5
    assert np.ptp(counts, axis=0).max() <= 1


def test_the_seed_decides():
    first, again, other = (holdout(labelled(50, 50), 0.2, seed)[1].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_large_data_gets_one_split():
    assert [len(rows) for _, rows in folds(labelled(500, 500), 0)] == [200]


@pytest.mark.parametrize("seed", range(5))
def test_copies_and_groups_stay_together(seed):
    rng = np.random.default_rng(seed)
    x = rng.permutation(np.repeat(rng.normal(size=100), 2))[:, None]
    copies = as_dataset((x, x[:, 0] > 0))
    for kept, held in all_splits(copies, seed):
        assert not set(x[kept, 0]) & set(x[held, 0])
    groups = rng.integers(0, 20, 200)
    for kept, held in all_splits(replace(copies, groups=groups), seed):
        assert not set(groups[kept]) & set(groups[held])
        assert 25 <= len(held) <= 55


def test_groups_that_share_a_row_are_merged():
    x = np.arange(200)[:, None]
    x[-1] = 0
    dataset = replace(as_dataset((x, x[:, 0] % 2)), groups=np.arange(200) // 5)
    for seed in range(5):
        assert all((0 in held) == (199 in held) for _, held in all_splits(dataset, seed))


def test_mostly_repeats_are_split_freely():
    x = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    for kept, _ in all_splits(as_dataset((x, x[:, 0] ^ x[:, 1])), 0):
        assert len(np.unique(x[kept], axis=0)) == 4


def test_training_precedes_validation():
    times = np.random.default_rng(0).permutation(200) // 4
    splits = all_splits(replace(labelled(100, 100), times=times), 0)
    assert [len(held) for _, held in splits] == [40, 20, 20, 20, 20, 20]
    for kept, held in splits:
        assert set(kept) == set(np.flatnonzero(times < times[held].min()))


def test_weight_zero_is_absence():
    dataset = labelled(40, 40)
    weighted = as_dataset(dataset, weights=np.arange(80) % 4 > 0)
    rows = np.flatnonzero(weighted.weights)
    assert holdout(weighted, 0.2, 0)[1].tolist() == list(
        rows[holdout(dataset.take(rows), 0.2, 0)[1]]
    )


def test_one_group_cannot_be_split():
    with pytest.raises(InputError, match="Too few groups"):
        holdout(replace(labelled(9, 9), groups=np.zeros(18)), 0.2, 0)


@pytest.mark.parametrize("grouped", [False, True])
def test_cross_folds_at_any_size(grouped):
    dataset = labelled(9_000, 2_950, 50)
    groups = np.random.default_rng(0).integers(0, 4_000, 12_000)
    dataset = replace(dataset, groups=groups) if grouped else dataset
    parts = cross_folds(dataset, 0, count=4)
    assert sorted(np.concatenate([held for _, held in parts])) == list(range(12_000))
    counts = np.array([np.bincount(dataset.y[held]) for _, held in parts])
    assert np.ptp(counts.sum(axis=1)) <= (30 if grouped else 0)
    if grouped:
        assert not any(set(groups[kept]) & set(groups[held]) for kept, held in parts)
    else:
        assert np.ptp(counts, axis=0).max() <= 1


def test_clusters_are_groups_periods_or_rows():
    dataset, pairs = labelled(2, 2), np.array([7, 7, 3, 3])
    assert dataset.clusters().tolist() == [0, 1, 2, 3]
    assert dataset.take([0, 1, 0]).clusters().tolist() == [0, 1, 0]
    assert replace(dataset, groups=pairs).clusters().tolist() == [0, 0, 1, 1]
    assert replace(dataset, times=pairs).clusters().tolist() == [1, 1, 0, 0]
