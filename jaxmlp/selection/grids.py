"""The built-in grids, and what a user may pass as a grid."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jaxmlp.config import Config, grid, read_axes
from jaxmlp.data import Dataset
from jaxmlp.errors import InputError
from jaxmlp.models.sizing import suited

Grid = Iterable[Config] | Config | Mapping[str, Any] | str | PathLike[str] | None

THOROUGH = {
    "hidden": [512, (512, 512)],
}


def default_axes(data: Dataset, rows: int) -> dict[str, Any]:
    """Two values each of depth, width, activation, rate and epochs, at a length that suits."""
    epochs = suited(Config(), rows).epochs or 1
    if data.images:
        return {
            "hidden": [32, 128, (32, 32), (128, 128)],
            "activation": ["relu", "tanh"],
            "learning_rate": [0.001, 0.004],
            "epochs": [epochs // 2, epochs],
            "weight_decay": 0.05,
            "label_smoothing": 0.1 if data.classes else 0,
        }
    return {
        "hidden": [64, (64, 64)],
        "activation": ["relu", "tanh"],
        "learning_rate": [0.001, 0.004],
        "epochs": [epochs // 2, epochs],
        "weight_decay": 0.05,
    }


def named_axes(name: str | PathLike[str]) -> dict[str, Any]:
    """The axes of "thorough", or of a TOML file."""
    return dict(THOROUGH) if name == "thorough" else read_axes(Path(name))


def resolve(given: Grid, data: Dataset, rows: int) -> list[Config]:
    """The distinct configurations that `given` stands for, for training on `rows` of `data`.

    Patience alone adds early stopping to the default grid; any other axis replaces that grid.
    """
    if given is None or (isinstance(given, Mapping) and set(given) <= {"patience"}):
        given = default_axes(data, rows) | dict(given or {})
    if isinstance(given, str | PathLike):
        given = named_axes(given)
    if isinstance(given, Mapping):
        given = grid(**given)
    configs = list(given) if isinstance(given, Iterable) else [given]
    if not configs or not all(isinstance(config, Config) for config in configs):
        raise InputError("A grid is a list of Configs, a dict of axes, a TOML file or 'thorough'.")
    return list(dict.fromkeys(suited(config, rows) for config in configs))
