"""Fitting configurations to the data: what they leave open, and what they cannot ask."""

import math
from collections.abc import Sequence
from dataclasses import replace

from jaxmlp.config import AXES, Config, applicable, spell
from jaxmlp.data import Dataset
from jaxmlp.errors import InputError

SMALLEST_BATCH, LARGEST_BATCH = 32, 1024
STEPS = 1500
FEWEST_EPOCHS = 8


def suited(config: Config, rows: int) -> Config:
    """`config` with the batch size and the training length filled in, if it leaves them open."""
    near_root = 2 ** round(math.log2(rows) / 2)
    batch = config.batch_size or min(max(near_root, SMALLEST_BATCH), LARGEST_BATCH)
    steps_per_epoch = 1 if batch == "full" else math.ceil(rows / batch)
    epochs = config.epochs or max(FEWEST_EPOCHS, math.ceil(STEPS / steps_per_epoch))
    return applicable(replace(config, batch_size=batch, epochs=epochs))


def require_effective(configs: Sequence[Config]) -> None:
    """Refuse an axis that was set and would change none of the configurations."""
    for name in {name for config in configs for name in config.changed()}:
        if not any(map(AXES[name].applies, configs)):
            value = next(getattr(config, name) for config in configs if name in config.changed())
            raise InputError(f"{name}={spell(value)} has no effect: it needs {AXES[name].needs}.")


def require_suitable(configs: Sequence[Config], rows: Dataset) -> None:
    if rows.task == "regression" and any(config.label_smoothing for config in configs):
        raise InputError("label_smoothing is for classification. Set it to 0 for regression.")
    for loss in {config.loss for config in configs} - {None}:
        if (loss == "cross_entropy") != (rows.task == "classification"):
            raise InputError(f"The loss {loss} does not suit {rows.task}.")
        if loss == "poisson" and rows.codes[rows.present()].min() < 0:
            raise InputError(f"The Poisson loss needs {rows.target!r} to be at least 0 throughout.")
