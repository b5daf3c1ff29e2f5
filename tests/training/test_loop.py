"""The loop against a plain NumPy one, and packed members against lone ones."""

import math
from dataclasses import replace

import chex
import numpy as np
import pytest

from jaxmlp import Config, Network, backpropagate, fit, grid
from jaxmlp.data import as_dataset
from jaxmlp.models.fitting import assemble
from jaxmlp.nets.parameters import fan_in_uniform, from_layers, to_layers
from jaxmlp.training.folds import Folds
from jaxmlp.training.members import WEIGHTS, Replica
from jaxmlp.training.optimizers import orthogonalise
from jaxmlp.training.packing import Request
from jaxmlp.training.trainer import open_trainer

BASE = Config(hidden=(8, 6), activation="tanh", learning_rate=0.02, epochs=6, batch_size=32)


def numpy_gradient(layers, x, targets, classifies):
    """Rows first, float64, tanh hidden layers."""
    values = [x]
    for weight, bias in layers[:-1]:
        values.append(np.tanh(values[-1] @ weight.T + bias))
    out = values[-1] @ layers[-1][0].T + layers[-1][1]
    if classifies:
        delta = (np.exp(out) / np.exp(out).sum(axis=1, keepdims=True) - targets) / len(x)
    else:
        delta = 2 * (out - targets) / len(x)
    gradient = []
    for (weight, _), below in zip(layers[::-1], values[::-1], strict=True):
        gradient.insert(0, (delta.T @ below, delta.sum(axis=0)))
        delta = delta @ weight * (1 - below**2)
    return from_layers(gradient)


def numpy_rate(config, step, steps_per_epoch):
    end, warm_up = config.epochs * steps_per_epoch, min(1, (step + 1) / steps_per_epoch)
    return (
        config.learning_rate
        * {
            "constant": 1,
            "linear": warm_up * min(1, (end - step) / (end - 3 * end // 4)),
            "cosine": warm_up * (1 + math.cos(math.pi * step / end)) / 2,
        }[config.schedule]
    )


def numpy_training(config, x, y, replica):
    classifies, smoothing = y.dtype.kind == "i", config.label_smoothing
    targets = np.eye(3)[y] * (1 - smoothing) + smoothing / 3 if classifies else y[:, None]
    start = fan_in_uniform(replica.generator(WEIGHTS), [5, *config.hidden, targets.shape[1]])
    params = {name: array.astype(float) for name, array in start.items()}
    first, second = (dict.fromkeys(params, 0.0) for _ in range(2))
    batch = len(x) if config.batch_size == "full" else config.batch_size
    steps, beta = math.ceil(len(x) / batch), config.momentum
    epochs = [replica.batches(e, np.arange(len(x)), steps, batch) for e in range(config.epochs)]
    for step, rows in enumerate(np.concatenate(epochs)):
        rows = rows[rows >= 0]
        for name, g in numpy_gradient(
            to_layers(params), x[rows], targets[rows], classifies
        ).items():
            decay = config.weight_decay * params[name] * name.startswith("weight")
            rate = numpy_rate(config, step, steps)
            if config.optimizer == "sgd":
                direction = first[name] = beta * first[name] + g + decay
            elif config.optimizer == "muon" and name in ("weight_0", "weight_1"):
                first[name] = beta * first[name] + g
                gain = math.sqrt(max(1, g.shape[0] / g.shape[1]))
                direction = gain * np.array(orthogonalise([g + beta * first[name]])[0]) + decay
                rate *= config.muon_rate / config.learning_rate
            else:
                beta1, beta2 = 0.9 if config.optimizer == "muon" else beta, config.beta2
                first[name] = beta1 * first[name] + (1 - beta1) * g
                second[name] = beta2 * second[name] + (1 - beta2) * g**2
                scale = np.sqrt(second[name] / (1 - beta2 ** (step + 1))) + 1e-8
                direction = first[name] / (1 - beta1 ** (step + 1)) / scale + decay
            params[name] = params[name] - rate * direction
    return params


def packed(data, configs, seeds=2):
    stops_early = any(config.patience for config in configs)
    folds = Folds(as_dataset(data), scale=False, stopping_seed=0 if stops_early else None)
    wanted = {config: [Replica(0, 0, number) for number in range(seeds)] for config in configs}
    with open_trainer() as trainer:
        outcomes = trainer.train("", folds, wanted, Request(keeps_weights=True))
    return {config: assemble(folds, outcomes, {config: 1}) for config in configs}


@pytest.mark.parametrize(
    ("changes", "regression", "gradient"),
    [
        ({"weight_decay": 0.1, "label_smoothing": 0.1, "beta2": 0.9}, False, None),
        ({"optimizer": "muon", "muon_rate": 0.01, "momentum": 0.8, "weight_decay": 1}, False, None),
        ({"weight_decay": 0.1, "schedule": "cosine", "momentum": 0.5}, False, backpropagate),
        ({"optimizer": "sgd", "weight_decay": 0.01}, True, None),
        ({"optimizer": "sgd", "batch_size": "full", "schedule": "constant"}, False, None),
    ],
)
def test_members_match_a_numpy_loop(make_blobs, changes, regression, gradient):
    x, y = make_blobs(100)  # not a multiple of the batch
    y = np.sin(x[:, 0].astype(float)) if regression else y
    config = replace(BASE, **changes)
    model = fit((x, y), config, seeds=2, scale=False, network=Network(gradient=gradient))
    for number in range(2):
        member = {name: array[number] for name, array in model.params.items()}
        expected = numpy_training(config, x, y, Replica(0, 0, number))
        chex.assert_trees_all_close(member, expected, atol=2e-5)


def test_a_packed_member_matches_itself_trained_alone(make_blobs):
    data = make_blobs(100)
    configs = grid(
        **vars(BASE)
        | {
            "activation": ["sigmoid", "tanh", "relu", "leaky_relu", "gelu"],
            "dropout": [0, 0.2],
            "input_noise": [0, 0.3],
            "epochs": [3, 6],
        }
    )
    together = packed(data, configs)
    for config in (BASE, replace(BASE, activation="gelu", dropout=0.2, input_noise=0.3, epochs=3)):
        alone = fit(data, config, seeds=1, scale=False).params
        first_seed = {name: array[:1] for name, array in together[config].params.items()}
        chex.assert_trees_all_close(first_seed, alone, atol=2e-5)
    assert len({outcome.params["bias_0"].tobytes() for outcome in together.values()}) == 40


@pytest.mark.parametrize(
    "changes", [{}, {"schedule": "constant"}, {"schedule": "cosine"}, {"patience": 2}]
)
def test_a_shorter_budget_equals_a_run_of_its_own(make_blobs, changes, monkeypatch):
    monkeypatch.setattr("jaxmlp.training.packing.MOST_CHUNK_STEPS", 3)  # legs cut across epochs
    data = make_blobs(100)
    configs = [replace(BASE, epochs=epochs, dropout=0.1, **changes) for epochs in (1, 5, 6, 13)]
    shared = packed(data, configs)
    for config in configs:
        alone = packed(data, [config])[config]
        chex.assert_trees_all_equal(shared[config].params, alone.params)
        np.testing.assert_equal(shared[config].history, alone.history)


def test_curves_are_the_losses_of_the_moment_and_monitors_affect_nothing(make_blobs):
    data, (x, y) = make_blobs(100), make_blobs(333, seed=1)
    model = fit(data, BASE, seeds=2, monitor={"other": (x, y)}, evaluate_every=0.5)
    assert model.history.epochs.tolist() == [half / 2 for half in range(13)]
    probabilities = model.predict_members(x)
    loss = -np.log(probabilities[:, np.arange(len(y)), y]).mean(axis=1)
    error = (probabilities.argmax(axis=-1) != y).mean(axis=1)
    np.testing.assert_allclose(model.history.loss["other"][:, -1], loss, rtol=1e-5)
    np.testing.assert_allclose(model.history.error["other"][:, -1], error, rtol=1e-5)
    chex.assert_trees_all_close(model.params, fit(data, BASE, seeds=2).params, atol=1e-6)


def test_early_stopping_restores_the_best_weights(make_blobs):
    data = make_blobs(100)
    config = replace(BASE, schedule="constant", learning_rate=0.05, epochs=200, patience=3)
    model = fit(data, config, seeds=2)
    for seed, losses in enumerate(model.history.loss["stopping"]):
        best = int(np.nanargmin(losses))
        assert np.isfinite(losses).sum() == best + 3 + 1 < 200
        ended_there = fit(data, replace(config, epochs=best, patience=999), seeds=2)
        for name, array in model.params.items():
            np.testing.assert_allclose(array[seed], ended_there.params[name][seed], atol=1e-6)


def test_weights_decide_between_conflicting_rows():
    x, y = np.tile([[0.0], [1.0]], (20, 1)), np.repeat([0.0, 10.0], 20)
    rows = as_dataset((x, y), task="regression", weights=np.repeat([3, 1], 20))
    model = fit(rows, Config(4, learning_rate=0.05, epochs=200, batch_size="full"), seeds=1)
    assert model.predict(x[:2]) == pytest.approx([2.5, 2.5], abs=0.01)
