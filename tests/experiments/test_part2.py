import json
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.special import expit, softmax

from experiments import part2_classification, part2_regression
from experiments.part2.figure import loss_history
from experiments.part2.network import cross_entropy, initialise, sigmoid, squared_error
from jaxmlp.training.members import WEIGHTS, Replica

CLASSIFICATION = replace(part2_classification.EXPERIMENT, steps=70, learning_rate=0.05)
REGRESSION = replace(part2_regression.EXPERIMENT, steps=70, learning_rate=0.005)


def as_files(folder, parts):
    options = []
    for name, (x, y) in zip(("train", "validation", "test"), parts, strict=True):
        np.savez(folder / f"{name}.npz", x=x, y=y)
        options += [f"--{name}", folder / f"{name}.npz"]
    return options


def descend_in_numpy(experiment, parts, seed):
    """Each set's loss and accuracy at every step, by hand-derived gradients in float64."""
    classifies = experiment.task == "classification"
    sets = [(x.T, y.T if classifies else y[None]) for x, y in parts]
    sizes = len(sets[0][0]), experiment.hidden, len(sets[0][1])
    w1, b1, w2, b2 = initialise(Replica(0, 0, seed).generator(WEIGHTS), sizes).values()
    readings = []
    for _ in range(experiment.steps + 1):
        for x, y in reversed(sets):  # the training rows come last, and give the gradient
            hidden = expit(w1 @ x + b1)
            out = softmax(w2 @ hidden + b2, axis=0) if classifies else w2 @ hidden + b2
            loss = -y * np.log(out) if classifies else (y - out) ** 2
            readings.append([loss.sum(0).mean(), (out.argmax(0) == y.argmax(0)).mean()])
        step = experiment.learning_rate * (1 if classifies else 2) * (out - y) / x.shape[1]
        back = w2.T @ step * hidden * (1 - hidden)
        w2, b2 = w2 - step @ hidden.T, b2 - step.sum(1, keepdims=True)
        w1, b1 = w1 - back @ x.T, b1 - back.sum(1, keepdims=True)
    by_set = np.reshape(readings, (-1, 3, 2)).transpose(1, 2, 0)
    return dict(zip(("test", "validation", "train"), by_set, strict=True))


@pytest.mark.parametrize(
    ("experiment", "from_files"),
    [(CLASSIFICATION, True), (REGRESSION, False)],
    ids=["classification from files", "generated regression"],
)
def test_every_step_is_plain_gradient_descent(tmp_path, status, experiment, from_files):
    parts, out = experiment.generate(np.random.default_rng(int(from_files))), tmp_path / "run"
    files = as_files(tmp_path, parts) if from_files else []
    assert status(experiment.run, *files, "--seeds", 2, "--out", out) == 0

    results, history = json.loads((out / "results.json").read_text()), np.load(out / "history.npz")
    for seed in range(2):
        for name, (loss, accuracy) in descend_in_numpy(experiment, parts, seed).items():
            assert results[f"{name}_loss"][seed] == pytest.approx(loss[-1], rel=1e-4)
            if name != "test":
                np.testing.assert_allclose(history[f"{name}_loss"][seed], loss, rtol=1e-4)
            if experiment is CLASSIFICATION:
                assert results[f"{name}_accuracy"][seed] == pytest.approx(accuracy[-1], abs=1e-6)
    assert ("test_accuracy" in results) == (experiment is CLASSIFICATION)
    assert b"<svg" in (out / "figures" / "loss.svg").read_bytes()


def test_the_assignments_worked_examples():
    scores, label = jnp.log(jnp.array([[0.4], [0.1], [0.5]])), jnp.array([[1.0], [0], [0]])
    assert cross_entropy(scores, label)[0] == pytest.approx(0.916, abs=5e-4)
    assert cross_entropy(scores + 500, label)[0] == pytest.approx(0.916, abs=5e-4)
    assert squared_error(jnp.array([[0.5]]), jnp.array([[1.5]]))[0] == 1
    z = np.array([-200.0, -3, 0, 1, 200])
    np.testing.assert_allclose(sigmoid(z), expit(z), atol=1e-6)


def test_weights_and_biases_start_standard_normal():
    for array in initialise(np.random.default_rng(0), (2, 1000, 1000)).values():
        assert (array.mean(), array.std()) == pytest.approx((0, 1), abs=0.1)


def test_generated_data_shifts_outside_training_like_the_courses():
    train, validation, test = part2_classification.generate(np.random.default_rng(0))
    assert [y.sum(axis=0).tolist() for _, y in (train, test)] == [[200] * 3, [70] * 3]
    for (x, y), deviations in ((train, [0.2] * 3), (validation, [0.3, 1, 1])):
        offsets = x - y @ part2_classification.CENTRES
        np.testing.assert_allclose(offsets.std(axis=0), deviations, rtol=0.15)
    means = [x.mean() for x, _ in part2_regression.generate(np.random.default_rng(0))]
    assert means == pytest.approx([0.25, 0.5, 0.5], abs=0.03)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x, y: (x[:, :2], y), "expected 3"),
        (lambda x, y: (np.where(x > 2, np.nan, x), y), "validation rows must be an array"),
        (lambda x, y: (x, y.argmax(axis=1) + 1), "a class that the training rows lack"),
    ],
)
def test_unusable_files_are_refused_before_anything_is_written(
    tmp_path, status, capsys, spoil, message
):
    train, validation, test = CLASSIFICATION.generate(np.random.default_rng(0))
    files = as_files(tmp_path, (train, spoil(*validation), test))
    assert status(CLASSIFICATION.run, *files, "--out", tmp_path / "run") == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_files_are_not_mixed_with_generated_data(tmp_path, status, capsys):
    files = as_files(tmp_path, REGRESSION.generate(np.random.default_rng(0)))
    assert status(REGRESSION.run, *files[:2], "--out", tmp_path / "run") == 2
    assert "all of --train" in capsys.readouterr().err


def test_a_long_history_is_drawn_from_its_first_step_to_its_last():
    curve = np.linspace(2, 1, 15_001)[None]
    (axes,) = loss_history({"train_loss": curve, "validation_loss": 2 * curve}).axes
    ends = [line.get_xydata()[[0, -1]].tolist() for line in axes.get_lines()]
    assert ends == [[[0, 2], [15_000, 1]], [[0, 4], [15_000, 2]]]
