import numpy as np
import pytest
from sklearn import metrics as reference

from jaxmlp import InputError
from jaxmlp.data import Dataset
from jaxmlp.metrics import METRICS, find_metric
from jaxmlp.models.evaluation import evaluate
from jaxmlp.stats import wilson_interval

REFERENCES = {
    "accuracy": lambda y, p, **k: reference.accuracy_score(y, p.argmax(1), **k),
    "balanced_accuracy": lambda y, p, **k: reference.balanced_accuracy_score(y, p.argmax(1), **k),
    "log_loss": reference.log_loss,
    "rmse": reference.root_mean_squared_error,
    "mae": reference.mean_absolute_error,
    "r2": reference.r2_score,
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", METRICS)
def test_metrics_are_scikit_learns(name, weighted):
    rng = np.random.default_rng(0)
    weights = rng.random(80) if weighted else None
    if METRICS[name].task == "classification":
        y, predicted = rng.choice(3, 80, p=[0.6, 0.3, 0.1]), rng.dirichlet([1, 1, 1], (2, 80))
    else:
        y = 1e6 + rng.normal(size=80)
        predicted = y + rng.normal(size=(2, 80))
    expected = [REFERENCES[name](y, member, sample_weight=weights) for member in predicted]
    assert METRICS[name].score(predicted, y, weights) == pytest.approx(expected)


def test_a_metric_must_suit_the_task():
    with pytest.raises(InputError, match="does not suit regression"):
        find_metric("accuracy", "regression")
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        find_metric("rsme", "regression")


def test_a_perfect_score_on_few_rows_keeps_wilsons_width():
    y = np.arange(20) % 2
    rows = Dataset(np.zeros((20, 1)), y, (0, 1))
    result = evaluate(np.tile(np.eye(2)[y], (10, 1, 1)), rows, METRICS["accuracy"])
    assert result.interval == (1, 1)
    assert result.interval_with_rows == pytest.approx(wilson_interval(1, 20))


def test_the_ensemble_is_scored_apart_from_its_members():
    y = np.linspace(0, 1, 30)
    result = evaluate(np.stack([y + 1, y - 1]), Dataset(y[:, None], y, None), METRICS["rmse"])
    assert (result.mean, result.ensemble) == pytest.approx((1, 0))


def test_errors_that_drift_over_time_widen_the_interval():
    y = np.zeros(1000)
    predicted = np.tile(np.repeat(np.random.default_rng(0).random(10), 100), (2, 1))
    widths = [
        np.ptp(evaluate(predicted, rows, METRICS["mae"]).interval_with_rows)
        for rows in (Dataset(y, y, None), Dataset(y, y, None, times=np.arange(1000.0)))
    ]
    assert widths[1] == pytest.approx(10 * widths[0], rel=0.3)  # 10 periods for 1,000 rows
