from functools import partial

import numpy as np
import pytest
from sklearn import metrics as reference

from jaxmlp import InputError
from jaxmlp.metrics import METRICS, find_metric
from jaxmlp.stats import Sample


def on_labels(function):
    return lambda y, p, **options: function(y, p.argmax(1), **options)


def on_each_class(function):
    return lambda y, p, **options: function(np.eye(p.shape[1])[y], p, **options)


REFERENCES = {
    "accuracy": on_labels(reference.accuracy_score),
    "balanced_accuracy": on_labels(reference.balanced_accuracy_score),
    "log_loss": reference.log_loss,
    "roc_auc": partial(reference.roc_auc_score, multi_class="ovr"),
    "average_precision": on_each_class(reference.average_precision_score),
    "f1": partial(on_labels(reference.f1_score), average="macro"),
    "rmse": reference.root_mean_squared_error,
    "mae": reference.mean_absolute_error,
    "r2": reference.r2_score,
}


def problem(task, shares=(0.6, 0.3, 0.1), rows=80):
    """Two models' predictions, with many ties among the probabilities; truth; weights."""
    rng = np.random.default_rng(0)
    if task == "regression":
        y = 1e6 + rng.normal(size=rows)
        return y + rng.normal(size=(2, rows)), y, rng.random(rows)
    y = rng.choice(len(shares), rows, p=shares)
    odds = rng.integers(1, 4, (2, rows, len(shares))) + np.eye(len(shares))[y]
    return odds / odds.sum(axis=-1, keepdims=True), y, rng.random(rows)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", METRICS)
def test_metrics_are_scikit_learns(name, weighted):
    predicted, y, weights = problem(METRICS[name].task)
    weights = weights * (np.arange(80) > 3) if weighted else None
    expected = [REFERENCES[name](y, member, sample_weight=weights) for member in predicted]
    assert METRICS[name].score(predicted, y, weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("shares", "asked", "positive"),
    [((0.2, 0.8), None, 0), ((0.8, 0.2), None, 1), ((0.2, 0.8), 1, 1), ((0.3, 0.3, 0.4), 2, 2)],
)
def test_the_positive_class_is_the_one_named_or_the_rarer(shares, asked, positive):
    (p, _), y, weights = problem("classification", shares)
    expected = {
        "roc_auc": (reference.roc_auc_score, p[:, positive]),
        "average_precision": (reference.average_precision_score, p[:, positive]),
        "f1": (reference.f1_score, p.argmax(1) == positive),
    }
    for name, (function, given) in expected.items():
        score = find_metric(name, "classification", asked).score(p, y, weights)
        assert score == pytest.approx(function(y == positive, given, sample_weight=weights))


@pytest.mark.parametrize("name", METRICS)
def test_influence_is_the_derivative_by_a_rows_weight(name):
    metric = METRICS[name]
    (predicted, _), y, weights = problem(metric.task, rows=30)
    score, influence = metric.measure(predicted, y, weights)
    nudged = [metric.score(predicted, y, weights * (1 + 1e-6 * row)) for row in np.eye(30)]
    np.testing.assert_allclose(influence, (np.array(nudged) - score) / 1e-6, atol=1e-6)


def test_an_unseen_label_is_missed_and_one_class_has_no_ranking():
    p = np.array([[0.9, 0.1], [0.2, 0.8]])
    assert METRICS["accuracy"].score(p, np.array([0, 2])) == 0.5
    assert METRICS["log_loss"].score(p, np.array([2, 2])) == pytest.approx(-np.log(1e-15))
    assert np.isnan(METRICS["roc_auc"].score(p, np.array([1, 1])))


def test_a_metric_must_suit_the_task():
    with pytest.raises(InputError, match="does not suit regression"):
        find_metric("accuracy", "regression")
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        find_metric("rsme", "regression")


@pytest.mark.parametrize("name", METRICS)
def test_a_users_function_gets_its_direction_and_its_standard_error(name):
    known = METRICS[name]
    own = find_metric(
        lambda p, y, w: REFERENCES[name](y, p, sample_weight=w), known.task, classes=3
    )
    (predicted, _), y, weights = problem(known.task, (0.4, 0.3, 0.3), rows=400)
    sample = Sample(y, weights, np.arange(400) % 8)
    ours, theirs = sample.estimate(predicted, known), sample.estimate(predicted, own)
    assert own.higher_is_better == known.higher_is_better
    assert theirs.value == pytest.approx(ours.value)
    np.testing.assert_allclose(theirs.influence, ours.influence, atol=0.2 * ours.influence.max())


def test_a_function_that_fails_or_has_no_direction_is_refused():
    with pytest.raises(InputError, match=r"must take \(predictions, truth, weights\)"):
        find_metric(lambda truth, predictions: 0, "regression")
    with pytest.raises(InputError, match="say which way is better"):
        find_metric(lambda p, y, w: 1.0, "regression")
