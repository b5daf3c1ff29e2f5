"""The built-in grids."""

from typing import Any

from jaxmlp.config import Config
from jaxmlp.data import Dataset
from jaxmlp.models.sizing import suited


def default_axes(data: Dataset, rows: int, built_in: bool) -> dict[str, Any]:
    """The grid for images, or for a user's own network, at a training length that suits."""
    usual = suited(Config(), rows)
    epochs = usual.epochs or 1
    common = {
        "activation": ["relu", "tanh"],
        "epochs": [epochs // 2, epochs],
        "weight_decay": 0.05,
        "label_smoothing": 0.1 if data.images and data.classes else 0,
    }
    if not built_in:
        return common | {"hidden": [32, 128, (32, 32), (128, 128)], "learning_rate": [0.001, 0.004]}
    return common | {
        "hidden": [32, (128, 128)],
        "optimizer": "muon",
        "muon_rate": [0.02, 0.06, 0.18],
        "batch_size": 2 * int(usual.batch_size or 1),  # Muon's step costs the same at any size
    }


def thorough_axes(data: Dataset) -> dict[str, Any]:
    """The grid for the best accuracy on images."""
    return {
        "hidden": [(512, 512), (512, 256, 256, 256)],
        "activation": "gelu",
        "learning_rate": 0.0012,
        "epochs": [20, 40, 80],
        "batch_size": 256,
        "weight_decay": 0.25,
        "input_noise": 0.35,
        "label_smoothing": 0.1 if data.classes else 0,
    }
