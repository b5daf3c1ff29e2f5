"""Choose every setting on a validation split, then train the chosen networks on all rows."""

import math
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from experiments.command import Pair
from experiments.pca_backprop import networks
from experiments.pca_backprop.projection import normalise
from jaxmlp import Config, DivergedError, Ensemble, fit
from jaxmlp.data import as_dataset, holdout
from jaxmlp.nets.activations import ACTIVATIONS
from jaxmlp.nets.parameters import to_layers
from jaxmlp.progress import announce

VALIDATION_SHARE = 1 / 6
CHOOSING_SEEDS = 2
SLOPE_ROWS = 1000


class Candidate(NamedTuple):
    config: Config
    output: str

    def describe(self) -> dict[str, Any]:
        return {
            "hidden": self.config.hidden[0],
            "activation": self.config.activation,
            "output_activation": self.output,
            "config": asdict(self.config),
        }

    def train(self, data: Pair, **options: Any) -> Ensemble:
        network = networks.network(self.output)
        return fit(
            data, self.config, task="classification", network=network, scale=False, **options
        )

    def __str__(self) -> str:
        config = self.config
        return (
            f"{config.hidden[0]} {config.activation} units, {self.output} outputs, rate "
            f"{config.learning_rate:g}, noise {config.input_noise:g}, {config.epochs} epochs"
        )


def choose(data: Pair, seeds: int, epochs: int | None) -> tuple[list[Candidate], dict[str, Any]]:
    """Each width's best candidate and then the ReLU network's, with a record of all that ran.

    No test row comes in here. `epochs`, if given, replaces every candidate's own.
    """
    x, y = data
    kept, held = holdout(as_dataset(data, task="classification"), VALIDATION_SHARE, seed=0)
    x_kept, x_held = normalise(x[kept], x[held])
    errors: dict[Candidate, float] = {}

    def best(width: int, activation: str, table: dict[str, list[Config]]) -> Candidate:
        candidates = [
            Candidate(
                replace(c, hidden=(width,), activation=activation, epochs=epochs or c.epochs), out
            )
            for out, configs in table.items()
            for c in configs
        ]
        for candidate in dict.fromkeys(candidates):
            errors[candidate] = _error(candidate, (x_kept, y[kept]), (x_held, y[held]), seeds)
            announce(f"{candidate}: validation error {errors[candidate]:.2%}")
        winner = min(candidates, key=errors.__getitem__)
        if math.isinf(errors[winner]):
            raise DivergedError(f"Every candidate with {width} {activation} units diverged.")
        return winner

    chosen = [
        best(width, "sigmoid", {"sigmoid": configs})
        for width, configs in networks.SIGMOID_CANDIDATES.items()
    ]
    (width,) = min(chosen, key=errors.__getitem__).config.hidden
    chosen.append(best(width, "relu", networks.RELU_CANDIDATES))
    return chosen, {
        "rows": {"train": len(kept), "validation": len(held)},
        "seeds": seeds,
        "best_width": width,
        "candidates": [
            candidate.describe() | {"validation_error": error, "chosen": candidate in chosen}
            for candidate, error in errors.items()
        ],
    }


def train_final(candidate: Candidate, train: Pair, test: Pair, seeds: int) -> dict[str, Any]:
    """Fresh seeds on all training rows, measured on both whole sets every half epoch."""
    x_train, x_test = normalise(train[0], test[0])
    sets = {"train": (x_train, train[1]), "test": (x_test, test[1])}
    announce(f"Final: {candidate}")
    model = candidate.train(
        sets["train"], seeds=seeds, seed=1, monitor=sets, evaluate_every=0.5, progress=True
    )
    assert model.history is not None
    epochs, losses, errors = model.history
    curves = {f"{name}_loss": losses[name] for name in sets}
    curves |= {f"{name}_error": errors[name] for name in sets}
    return {
        **candidate.describe(),
        **{name: curve[:, -1] for name, curve in curves.items()},
        "diverged": model.diverged,
        "mean_slope": _mean_slope(model, x_train[:SLOPE_ROWS]),
        "curves": {"epochs": epochs} | {name: _band(curve) for name, curve in curves.items()},
    }


def _error(candidate: Candidate, train: Pair, validation: Pair, seeds: int) -> float:
    """The mean 0/1 loss on the validation rows; infinite if any seed diverges."""
    with suppress(DivergedError):
        model = candidate.train(train, seeds=seeds, monitor={"validation": validation})
        if model.history and not model.diverged:
            return round(float(model.history.error["validation"][:, -1].mean()), 7)
    return math.inf


def _mean_slope(model: Ensemble, x: np.ndarray) -> float:
    """The hidden units' mean derivative: the share of an error signal that passes through them."""
    weights, biases = to_layers(model.params)[0]
    sums = weights @ x.T.astype(np.float32) + biases[..., None]
    return float(ACTIVATIONS[model.config.activation].slope(sums).mean())


def _band(curves: np.ndarray) -> dict[str, np.ndarray]:
    bands = {"mean": curves.mean(0, float), "low": curves.min(0), "high": curves.max(0)}
    return {name: band.astype(float).round(7) for name, band in bands.items()}
