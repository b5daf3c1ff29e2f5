from dataclasses import replace

import numpy as np
import pytest
from scipy import stats as reference

from jaxmlp import InputError, confidence_interval, majority_vote_error
from jaxmlp.metrics import METRICS, find_metric
from jaxmlp.stats import Sample, difference, score_interval, tied_with_best, wilson_interval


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


def covered(draw, metric, truth, trials):
    """The share of intervals that hold `truth`. `draw` gives members, labels and clusters."""
    hits = []
    for _ in range(trials):
        members, y, clusters = draw()
        sample = Sample(y, None, clusters)
        interval = score_interval(sample.estimate_mean(members, metric), sample, metric)
        hits.append(interval is not None and interval[0] <= truth <= interval[1])
    return np.mean(hits)


def two_classes(scores):
    chance = 1 / (1 + np.exp(-scores))
    return np.stack([1 - chance, chance], axis=-1)


@pytest.mark.parametrize("rows_per_group", [1, 5])
def test_the_interval_covers_seeds_groups_and_rows(rows_per_group):
    rng, groups = np.random.default_rng(1), np.arange(60) // rows_per_group

    def draw():
        errors = rng.normal(0, 0.4, (5, 1)) + rng.normal(size=60)[groups] + rng.normal(size=(5, 60))
        return 50 + errors, np.zeros(60), groups

    assert 0.92 <= covered(draw, METRICS["mae"], 50, 150) <= 0.995


def test_the_interval_covers_rmse_on_a_lognormal_target():
    rng, guess = np.random.default_rng(0), np.full((1, 200), np.exp(0.5))
    rmse = np.sqrt(np.e * (np.e - 1))
    assert covered(lambda: (guess, rng.lognormal(size=200), None), METRICS["rmse"], rmse, 150) > 0.9


@pytest.mark.parametrize("name", ["balanced_accuracy", "roc_auc", "average_precision", "f1"])
def test_the_interval_covers_with_ten_positives(name):
    rng, metric = np.random.default_rng(0), find_metric(name, "classification", 1)

    def draw(rows=300):
        y = (np.arange(rows) % 30 == 0).astype(int)
        return two_classes(rng.normal(size=(1, rows)) + 2.5 * y - 2), y, None

    assert covered(draw, metric, metric.score(*draw(90_000)[:2])[0], 200) >= 0.92


def test_too_few_groups_or_one_deciding_row_give_no_interval():
    errors, metric = np.random.default_rng(0).normal(size=60), METRICS["rmse"]

    def interval(errors, clusters=None):
        sample = Sample(np.zeros(60), None, clusters)
        return score_interval(sample.estimate(errors, metric), sample, metric)

    assert interval(errors) is not None
    assert interval(errors, np.arange(60) % 4) is None
    assert interval(np.append(errors[1:], 1000)) is None


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "average_precision", "f1"])
def test_a_perfect_score_on_few_rows_keeps_a_width(name):
    y = (np.arange(21) % 3 == 0).astype(int)
    sample, metric = Sample(y), METRICS[name]
    low, high = score_interval(sample.estimate(two_classes(y - 0.5), metric), sample, metric)
    assert 0.5 < low < 0.9 and high == pytest.approx(1)


def test_a_paired_difference_of_means_has_scipys_standard_error():
    first, second = np.random.default_rng(0).uniform(size=(2, 50))
    sample = Sample(np.zeros(50))
    gap = difference(*(sample.estimate(errors, METRICS["mae"]) for errors in (first, second)))
    expected = reference.ttest_rel(first, second)
    assert (gap.value / gap.error, gap.p_value) == pytest.approx(expected[:2], rel=0.01)


@pytest.mark.parametrize(("won", "lost", "shown"), [(11, 2, True), (4, 0, False), (0, 0, False)])
def test_disputed_rows_decide_as_in_mcnemars_test(won, lost, shown):
    first, second = np.ones((2, 300))
    first[:lost], second[lost : lost + won] = -1, -1
    sample = Sample(np.ones(300, int))
    estimates = (sample.estimate(two_classes(s), METRICS["accuracy"]) for s in (first, second))
    assert (difference(*estimates).p_value < 0.05) == shown


@pytest.mark.parametrize("name", ["accuracy", "balanced_accuracy", "log_loss", "roc_auc", "f1"])
def test_a_true_null_is_seldom_rejected(name):
    rng, y, groups = np.random.default_rng(0), np.arange(240) // 4 % 6 == 0, np.arange(240) // 4
    sample, metric = Sample(y.astype(int), None, groups), METRICS[name]

    def model():
        noise = rng.normal(size=60)[groups] + rng.normal(size=240)
        return sample.estimate(two_classes(noise + 3 * y - 2), metric)

    assert 0.01 < np.mean([difference(model(), model()).p_value < 0.05 for _ in range(500)]) <= 0.07


def test_ties_keep_the_true_best_and_drop_the_clearly_worse():
    """Each configuration errs in its own way on each row, and its seeds nearly agree."""
    rng, spreads = np.random.default_rng(0), np.append(np.linspace(1, 1.02, 7), 1.6)

    def ties():
        errors = spreads[:, None, None] * rng.normal(size=(8, 1, 240))
        errors = errors + rng.normal(0, 0.05, (8, 3, 240))
        return tied_with_best(list(errors), np.zeros(240), None, None, METRICS["rmse"])

    kept = np.mean([ties() for _ in range(100)], axis=0)
    assert kept[0] >= 0.95
    assert kept[-1] == 0


def test_equal_predictions_are_tied_and_diverged_ones_are_not():
    same = np.random.default_rng(0).normal(size=(1, 50))
    ties = tied_with_best([same, same, same * np.nan], np.zeros(50), None, None, METRICS["mae"])
    assert ties.tolist() == [True, True, False]


@pytest.mark.parametrize("voters", [1, 2, 5, 10])
def test_majority_vote_error_sums_the_binomial(voters):
    wrong = np.arange(voters + 1)
    chances = reference.binom.pmf(wrong, voters, 0.3)
    for ties, share in [("right", 0), ("coin", 0.5), ("wrong", 1)]:
        expected = chances @ np.heaviside(wrong - voters / 2, share)
        assert majority_vote_error(voters, 0.3, ties) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "positive"), [("balanced_accuracy", 1), ("roc_auc", 0), ("roc_auc", None), ("f1", 1)]
)
def test_one_row_of_a_class_supports_no_interval_and_no_verdict(name, positive):
    truth = (np.arange(200) == 0).astype(int)
    metric, sample = replace(METRICS[name], positive=positive), Sample(truth)
    finds, misses = (np.eye(2)[np.isin(np.arange(200), rows).astype(int)] for rows in ([0, 1], [2]))
    first, second = sample.estimate(finds, metric), sample.estimate(misses, metric)
    assert score_interval(first, sample, metric) is None
    assert difference(first, second).p_value == 1


def test_roc_auc_has_one_interval_whichever_class_is_positive():
    truth = (np.arange(200) < 4).astype(int)
    chance = 1 / (1 + np.exp(-np.random.default_rng(0).normal(size=200) - 3 * truth))
    sample, predictions = Sample(truth), np.column_stack([1 - chance, chance])
    metrics = [replace(METRICS["roc_auc"], positive=positive) for positive in (0, 1)]
    first, second = (score_interval(sample.estimate(predictions, m), sample, m) for m in metrics)
    assert first == pytest.approx(second)
