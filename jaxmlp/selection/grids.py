"""The built-in grids."""

from typing import Any

from jaxmlp.config import Config
from jaxmlp.data import Dataset
from jaxmlp.models.sizing import suited


def default_axes(data: Dataset, rows: int) -> dict[str, Any]:
    """The grid for images, and for a user's own network, at a training length that suits."""
    epochs = suited(Config(), rows).epochs or 1
    return {
        "hidden": [32, 128, (32, 32), (128, 128)],
        "activation": ["relu", "tanh"],
        "learning_rate": [0.001, 0.004],
        "epochs": [epochs // 2, epochs],
        "weight_decay": 0.05,
        "label_smoothing": 0.1 if data.images and data.classes else 0,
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
