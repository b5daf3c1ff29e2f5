"""What is tried on a table by default: a few very different configurations, then sampled ones."""

from dataclasses import dataclass, replace
from typing import Any

from jaxmlp.config import Config, grid
from jaxmlp.data import Dataset, cross_folds
from jaxmlp.training.folds import Split

HUGE_TABLE = 100_000  # rows; from here on one fold is enough to choose by

_SHARED: dict[str, Any] = {"embedding": "periodic", "input_scale": True}
_MUON = _SHARED | {"hidden": (64, 64, 64), "optimizer": "muon", "activation": "silu", "epochs": 20}
_ADAM = _SHARED | {"hidden": (128, 128), "epochs": 40}

CHOSEN = [
    _MUON
    | {
        "learning_rate": 0.009,
        "muon_rate": 0.013,
        "weight_decay": 0.06,
        "input_noise": 0.3,
        "embedding_scale": 0.2,
    },
    _MUON
    | {
        "learning_rate": 0.006,
        "muon_rate": 0.009,
        "weight_decay": 0.6,
        "dropout": 0.35,
        "input_noise": 0.3,
        "embedding_scale": 0.7,
        "numbers": "quantile",
    },
    _ADAM
    | {
        "learning_rate": 0.013,
        "beta2": 0.95,
        "weight_decay": 0.02,
        "dropout": 0.1,
        "embedding_scale": 0.03,
    },
    _MUON | {"muon_rate": 0.05, "weight_decay": 0.055, "embedding_scale": 0.5},
    _ADAM
    | {
        "learning_rate": 0.009,
        "weight_decay": 0.06,
        "input_noise": 0.3,
        "embedding_scale": 0.2,
        "activation": "silu",
    },
    _ADAM
    | {
        "learning_rate": 0.004,
        "weight_decay": 0.25,
        "dropout": 0.2,
        "embedding_scale": 1.6,
        "numbers": "quantile",
    },
]
SAMPLED = _MUON | {
    "learning_rate": "0.002..0.015",
    "muon_rate": "0.005..0.06",
    "weight_decay": "0.01..1",
    "dropout": [0, "0..0.4"],
    "input_noise": [0, "0..0.4"],
    "embedding_scale": "0.02..3",
    "numbers": ["standard", "quantile"],
}


@dataclass(frozen=True)
class Portfolio:
    """Configurations in the order to try them, and how many to train on every fold."""

    configs: list[Config]
    finishers: int


def table_folds(data: Dataset, seed: int) -> list[Split]:
    if len(data.present()) < HUGE_TABLE:
        return cross_folds(data, seed)
    return cross_folds(data, seed, 10)[-1:]


def portfolio_for(
    data: Dataset, rows: int, seed: int, thorough: bool, trials: int | None
) -> Portfolio:
    """For training on `rows` of `data`, with `trials` configurations if that is given."""
    trials = trials or (40 if thorough else len(CHOSEN))
    configs = [Config(**axes) for axes in CHOSEN[:trials]]
    if trials > len(configs):
        configs += grid(trials - len(configs), seed, **SAMPLED)
    batch = 64 if rows < 2500 else 128 if rows < 8000 else 256
    return Portfolio([replace(c, batch_size=batch) for c in configs], max(4, trials // 3))
