import numpy as np
import pytest
from scipy import stats as reference

from jaxmlp import InputError, confidence_interval, majority_vote_error
from jaxmlp.metrics import METRICS
from jaxmlp.stats import bootstrap_interval, tied_with_best, wilson_interval


@pytest.mark.parametrize("seeds", [2, 3, 10, 100])
def test_interval_is_scipys(seeds):
    scores = np.random.default_rng(seeds).normal(size=seeds)
    expected = reference.t.interval(0.95, seeds - 1, scores.mean(), reference.sem(scores))
    assert confidence_interval(scores) == pytest.approx(expected)
    half = 1.96 * reference.sem(scores)
    normal = confidence_interval(scores, method="normal")
    assert normal == pytest.approx((scores.mean() - half, scores.mean() + half))


def test_one_seed_has_no_interval():
    assert confidence_interval([0.5]) is None


@pytest.mark.parametrize("scores", [[], [1, np.nan], [[1, 2]]])
def test_unusable_scores_are_refused(scores):
    with pytest.raises(InputError, match="finite numbers"):
        confidence_interval(scores)


@pytest.mark.parametrize(("method", "coverage"), [("t", 0.95), ("normal", 0.918)])
def test_coverage_over_ten_seeds(method, coverage):
    samples = np.random.default_rng(0).normal(size=(4000, 10))
    low, high = np.transpose([confidence_interval(sample, method=method) for sample in samples])
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(coverage, abs=0.012)


@pytest.mark.parametrize("hits", [0, 180, 200])
def test_wilson_is_scipys(hits):
    expected = reference.binomtest(hits, 200).proportion_ci(method="wilson")
    assert wilson_interval(hits / 200, 200) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("rows_per_group", [1, 5])
def test_bootstrap_covers_the_error_on_new_rows(rows_per_group):
    """Errors are a seed's, a group's and a row's effect added up, and their true mean is 0."""
    rng, covered, trials = np.random.default_rng(1), 0, 150
    groups = np.arange(60) // rows_per_group
    for _ in range(trials):
        errors = (
            rng.normal(0, 0.2, (10, 1)) + rng.normal(size=60)[groups] + rng.normal(size=(10, 60))
        )
        terms = np.stack([errors, np.ones_like(errors)], axis=-1)
        low, high = bootstrap_interval(terms, METRICS["mae"].combine, groups)
        covered += low < 0 < high
    assert 0.91 <= covered / trials <= 0.99


def test_ties_are_those_no_paired_test_beats():
    rng = np.random.default_rng(2)
    scores = rng.normal(size=10) + rng.normal(size=(12, 10)) + np.linspace(0, 3, 12)[:, None]

    def beaten(i):
        others = np.delete(scores, i, axis=0)
        tests = [reference.ttest_rel(other, scores[i], alternative="greater") for other in others]
        return min(test.pvalue for test in tests) < 0.05 / 11

    expected = [not beaten(i) for i in range(12)]
    assert 1 < sum(expected) < 12
    assert tied_with_best(scores).tolist() == expected


def test_ties_keep_the_true_best():
    equal = np.random.default_rng(3).normal(size=(1500, 8, 10))
    assert 0.945 <= np.mean([tied_with_best(scores)[0] for scores in equal]) <= 0.98


def test_equal_scores_are_tied_and_a_steady_gap_is_not():
    assert tied_with_best(np.array([[0.9] * 3, [0.9] * 3, [0.8] * 3])).tolist() == [1, 1, 0]


@pytest.mark.parametrize("voters", [1, 2, 5, 10])
def test_majority_vote_error_sums_the_binomial(voters):
    wrong = np.arange(voters + 1)
    chances = reference.binom.pmf(wrong, voters, 0.3)
    for ties, share in [("right", 0), ("coin", 0.5), ("wrong", 1)]:
        expected = chances @ np.heaviside(wrong - voters / 2, share)
        assert majority_vote_error(voters, 0.3, ties) == pytest.approx(expected)
