"""The built-in grids, and what a user may pass as a grid."""

import math
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jaxmlp.config import Config, grid, read_axes
from jaxmlp.data import Dataset
from jaxmlp.errors import InputError
from jaxmlp.models.sizing import suited

Grid = Iterable[Config] | Config | Mapping[str, Any] | str | PathLike[str] | None

SMALL_TABLE = 10_000  # rows; below this, overfitting matters more than capacity

THOROUGH = {
    "hidden": [(512, 512), (512, 256, 256, 256)],
    "activation": "gelu",
    "learning_rate": 0.0012,
    "epochs": [20, 40, 80],
    "batch_size": 256,
    "weight_decay": 0.25,
    "input_noise": 0.35,
    "label_smoothing": 0.1,
}


def default_axes(data: Dataset, rows: int) -> dict[str, Any]:
    """The grid for images, a small table or a large one, at a training length that suits."""
    epochs = suited(Config(), rows).epochs or 1
    if rows < SMALL_TABLE and not data.images:
        return {
            "hidden": [128, (64, 64)],
            "activation": ["relu", "tanh"],
            "learning_rate": 0.005,
            "epochs": [math.ceil(epochs / 9), math.ceil(epochs / 3), epochs],
            "weight_decay": 0.2,
            "dropout": [0, 0.25],
            "input_noise": [0, 0.3],
        }
    common = {
        "activation": ["relu", "tanh"],
        "learning_rate": [0.001, 0.004],
        "epochs": [epochs // 2, epochs],
        "weight_decay": 0.05,
    }
    if data.images:
        smoothing = 0.1 if data.classes else 0
        return common | {"hidden": [32, 128, (32, 32), (128, 128)], "label_smoothing": smoothing}
    return common | {"hidden": [128, (128, 128)], "dropout": [0, 0.15]}


def named_axes(name: str | PathLike[str]) -> dict[str, Any]:
    """The axes of "thorough", or of a TOML file."""
    return dict(THOROUGH) if name == "thorough" else read_axes(Path(name).expanduser())


def resolve(given: Grid, data: Dataset, rows: int) -> list[Config]:
    """The distinct configurations that `given` stands for, for training on `rows` of `data`.

    Patience alone adds early stopping to the default grid; any other axis replaces that grid.
    """
    if isinstance(given, str | PathLike):
        given = named_axes(given)
    if given is None or (isinstance(given, Mapping) and set(given) <= {"patience"}):
        given = default_axes(data, rows) | dict(given or {})
    if isinstance(given, Mapping):
        given = grid(**given)
    configs = list(given) if isinstance(given, Iterable) else [given]
    if not configs or not all(isinstance(config, Config) for config in configs):
        raise InputError("A grid is a list of Configs, a dict of axes, a TOML file or 'thorough'.")
    return list(dict.fromkeys(suited(config, rows) for config in configs))
