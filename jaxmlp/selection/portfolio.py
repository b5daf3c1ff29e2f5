"""What is tried on a table by default: very different configurations, then sampled ones."""

from dataclasses import dataclass, replace
from typing import Any

from jaxmlp.config import Config, grid
from jaxmlp.data import Dataset, cross_folds
from jaxmlp.data.splits import Split

HUGE_TABLE = 100_000  # rows; from here on one fold is enough to choose by
SMALL_FOLD = 1_600  # training rows; below this, one fold's held-out rows are too few to screen by
LARGE_FOLD = 20_000  # training rows; beyond this, fewer epochs are enough
BATCH_SIZES = {500: 32, SMALL_FOLD: 64, 6_500: 128, 50_000: 256, 200_000: 512}  # below these rows
LARGEST_BATCH = 1024
FINISHERS = 6
THOROUGH_TRIALS = 72

_SHARED: dict[str, Any] = {
    "optimizer": "muon",
    "beta2": 0.95,
    "embedding": "periodic",
    "input_scale": True,
}
# Each shape is a program to compile, which takes as long as training ten networks: so few shapes.
DEEP = _SHARED | {"hidden": (64, 64, 64)}
WIDE = _SHARED | {"hidden": (128, 128)}
NORMED = DEEP | {"normalization": "layer"}
LARGE = _SHARED | {"hidden": (192, 192, 192), "normalization": "layer", "embedding_size": 8}

# Chosen for what each adds to a blend of the others. docs/accuracy.md says on what tables.
# fmt: off
_COLUMNS = (
    "epochs", "activation", "numbers", "embedding_scale", "learning_rate", "muon_rate", "momentum",
    "weight_decay", "dropout", "input_noise", "input_sparsity",
)
_ROWS: list[tuple[Any, ...]] = [
    (DEEP,   20, "silu", "standard", 0.05, 0.005, 0.08,  0.95, 0.35, 0,    0,   0.1),
    (DEEP,   10, "relu", "quantile", 0.5,  0.005, 0.013, 0.85, 0.07, 0,    0,   0),
    (DEEP,   30, "relu", "standard", 0.2,  0.018, 0.07,  0.95, 0.05, 0,    0,   0),
    (DEEP,   12, "silu", "standard", 0.07, 0.02,  0.07,  0.85, 0.27, 0.1,  0.3, 0.1),
    (DEEP,   30, "silu", "quantile", 0.6,  0.006, 0.014, 0.95, 0.1,  0,    0,   0),
    (DEEP,   12, "relu", "quantile", 1.3,  0.005, 0.015, 0.85, 0.17, 0.25, 0.1, 0.1),
    (WIDE,   25, "silu", "standard", 0.03, 0.005, 0.1,   0.95, 0.3,  0,    0,   0.1),
    (NORMED, 20, "relu", "standard", 0.8,  0.004, 0.06,  0.85, 0.5,  0,    0,   0),
    (WIDE,   30, "silu", "standard", 0.1,  0.015, 0.04,  0.95, 0.08, 0,    0.1, 0),
    (NORMED, 30, "relu", "standard", 0.05, 0.014, 0.06,  0.95, 0.14, 0.1,  0,   0.2),
    (WIDE,   25, "silu", "quantile", 0.66, 0.006, 0.03,  0.85, 0.26, 0.1,  0.3, 0),
    (DEEP,   30, "silu", "standard", 0.9,  0.005, 0.08,  0.95, 0.04, 0,    0,   0),
    (NORMED, 20, "relu", "standard", 4.0,  0.006, 0.06,  0.95, 0.32, 0.1,  0,   0.1),
    (DEEP,   20, "silu", "quantile", 0.05, 0.012, 0.05,  0.95, 0.04, 0,    0,   0.1),
    (DEEP,   20, "silu", "quantile", 0.5,  0.014, 0.08,  0.85, 0.17, 0.25, 0,   0.1),
    (DEEP,   20, "silu", "standard", 0.05, 0.003, 0.02,  0.95, 0.02, 0,    0,   0.1),
    (NORMED, 15, "silu", "standard", 4.0,  0.006, 0.03,  0.95, 0.26, 0,    0,   0.2),
    (DEEP,   15, "relu", "quantile", 0.15, 0.013, 0.013, 0.85, 0.29, 0.1,  0,   0),
    (NORMED, 15, "silu", "quantile", 10.0, 0.009, 0.017, 0.85, 0.44, 0.25, 0,   0.05),
    (DEEP,   30, "silu", "standard", 0.2,  0.004, 0.01,  0.85, 0.4,  0.1,  0.4, 0.05),
]
# fmt: on
CHOSEN = [Config(**shape, **dict(zip(_COLUMNS, row, strict=True))) for shape, *row in _ROWS]
# Hidden layers bend where rows are few, so a target that is linear in a long tail needs this.
LINEAR = Config(hidden=(), learning_rate=0.03, epochs=30)

SAMPLED: dict[str, Any] = {
    "activation": ["relu", "silu"],
    "numbers": ["standard", "quantile"],
    "embedding_scale": "0.03..10",
    "learning_rate": "0.003..0.02",
    "muon_rate": "0.012..0.1",
    "momentum": [0.85, 0.95],
    "weight_decay": "0.03..0.6",
    "dropout": [0, "0.05..0.3"],
    "input_noise": [0, "0.03..0.3"],
    "input_sparsity": [0, "0.05..0.25"],
}
SAMPLED_SHAPES = [
    DEEP | {"epochs": [15, 30, 60]},
    WIDE | {"epochs": [20, 40]},
    NORMED | {"epochs": [20, 40]},
]
THOROUGH_SHAPES = [
    LARGE | {"epochs": [30, 50]},
    WIDE | {"epochs": [30, 60]},
    NORMED | {"epochs": [30, 60]},
    DEEP | {"epochs": [20, 80]},
]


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
    configs = list(CHOSEN)
    if data.task == "regression":
        configs.insert(6, LINEAR)
    finishers = len(configs) if rows < SMALL_FOLD else FINISHERS
    trials = trials or (THOROUGH_TRIALS if thorough else len(configs))
    shapes = THOROUGH_SHAPES if thorough else SAMPLED_SHAPES
    configs = configs[:trials] + _sampled(shapes, trials - len(configs), seed)
    return Portfolio([_sized(config, rows) for config in configs], max(finishers, trials // 4))


def _sampled(shapes: list[dict[str, Any]], count: int, seed: int) -> list[Config]:
    """`count` configurations, of each shape in turn."""
    if count <= 0:
        return []
    each = -(-count // len(shapes))
    draws = [
        grid(each, seed * len(shapes) + place, **SAMPLED, **shape)
        for place, shape in enumerate(shapes)
    ]
    return [config for turn in zip(*draws, strict=True) for config in turn][:count]


def _sized(config: Config, rows: int) -> Config:
    """With a batch that suits the rows, more epochs if they are few, and fewer if they are many."""
    batch = next((size for limit, size in BATCH_SIZES.items() if rows < limit), LARGEST_BATCH)
    stretch = min(2, max(1, SMALL_FOLD / rows) ** 0.5) * min(1, LARGE_FOLD / rows) ** 0.4
    return replace(config, batch_size=batch, epochs=max(1, round(stretch * (config.epochs or 1))))
