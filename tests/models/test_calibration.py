from dataclasses import replace

import msgspec
import numpy as np
import pytest
from scipy.special import softmax

from jaxmlp import InputError
from jaxmlp.metrics import METRICS
from jaxmlp.models.calibration import Calibration, fit_calibration


def labelled(rng, rows, biases, spread=2.0):
    """True logits, and labels drawn from them."""
    logits = spread * rng.normal(size=(rows, len(biases))) + biases
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def test_the_default_changes_nothing():
    p = np.array([[0.3, 0.7]])
    assert Calibration().tilt(Calibration().apply(p)) is p


@pytest.mark.parametrize("temperature", [0.5, 1, 2])
def test_the_temperature_undoes_false_doubt_or_confidence(temperature):
    logits, y = labelled(np.random.default_rng(0), 3000, np.zeros(4))
    fitted = fit_calibration(softmax(temperature * logits, axis=1), y, None, METRICS["accuracy"])
    assert fitted.temperature == pytest.approx(temperature, rel=0.08 * (temperature != 1))
    assert fitted.offsets is None


def test_rows_without_a_mistake_do_not_imply_certainty():
    y = np.arange(30) % 2
    p = 0.1 + 0.8 * np.eye(2)[y]
    assert 0.95 < fit_calibration(p, y, None, METRICS["log_loss"]).apply(p).max() < 0.99


@pytest.mark.parametrize("name", ["balanced_accuracy", "f1"])
@pytest.mark.parametrize("biases", [(0, -6), (-6, 0)])
def test_with_rare_positives_the_threshold_is_near_the_best(name, biases):
    rng, metric = np.random.default_rng(0), METRICS[name]
    (held, held_y), (new, y) = (labelled(rng, rows, biases, 1.6) for rows in (4000, 20_000))
    held, new = (softmax(0.7 * logits + [0.5, 0], axis=1) for logits in (held, new))
    rare = np.argmin(biases)
    fitted = fit_calibration(held, held_y, None, replace(metric, positive=rare))
    best = max(metric.score(new * [1, odds], y) for odds in np.geomspace(1e-3, 1e3, 60))
    calibrated = fitted.apply(new)
    assert metric.score(new, y) < best - 0.02 < metric.score(fitted.tilt(calibrated), y)
    chosen = fitted.tilt(calibrated).argmax(axis=1) == rare
    assert (chosen == (calibrated[:, rare] > fitted.threshold)).all()


def test_class_offsets_come_near_the_bayes_rule():
    rng, metric = np.random.default_rng(0), METRICS["balanced_accuracy"]
    (held, held_y), (new, y) = (labelled(rng, rows, (0, -2, -4), 1) for rows in (2000, 20_000))
    fitted, p = fit_calibration(softmax(held, axis=1), held_y, None, metric), softmax(new, axis=1)
    best = metric.score(p / np.bincount(y), y)
    assert metric.score(p, y) + 0.1 < best < metric.score(fitted.tilt(fitted.apply(p)), y) + 0.02


NOISES = {
    "prediction": lambda x: 10 ** x[:, 0],
    "feature": lambda x: 10 ** x[:, 1],
    "step": lambda x: np.where(x[:, 2] > 0.8, 10.0, 1),
    "two features": lambda x: 10 ** (x[:, 1] * x[:, 2]),
}


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_in_each_fifth_where_the_noise_varies_tenfold(noise):
    rng = np.random.default_rng(0)
    x = rng.random((12_000, 8))
    predicted, spread = 50 * x[:, 0], NOISES[noise](x)
    y = predicted + spread * rng.normal(size=len(x))
    fitted = fit_calibration(predicted[:2000], y[:2000], None, METRICS["rmse"], x[:2000])
    fitted = msgspec.json.decode(msgspec.json.encode(fitted), type=Calibration)
    low, high = fitted.conformal.interval(predicted, x, 0.9)
    inside = ((low <= y) & (y <= high))[2000:]
    assert 0.88 <= inside.mean() <= 0.92
    assert inside[np.argsort(spread[2000:])].reshape(5, -1).mean(axis=1).min() >= 0.8


def test_a_coverage_that_the_rows_cannot_support_is_refused():
    y = np.random.default_rng(0).normal(size=19)
    conformal = fit_calibration(np.zeros(19), y, None, METRICS["rmse"]).conformal
    assert np.ravel(conformal.interval(np.zeros(1), None, 0.9)) == pytest.approx([min(y), max(y)])
    with pytest.raises(InputError, match=r"at most 0\.9,"):
        conformal.interval(np.zeros(1), None, 0.99)
    with pytest.raises(InputError, match="between 0 and 1"):
        conformal.interval(np.zeros(1), None, 90)
