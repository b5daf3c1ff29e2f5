"""One training configuration, and grids of them."""

import itertools
import math
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from numbers import Real
from pathlib import Path
from typing import Any, Literal

from jaxmlp.errors import InputError, unknown

ACTIVATION_NAMES = ("sigmoid", "tanh", "relu", "leaky_relu", "gelu")
OPTIMIZERS = ("adam", "sgd")
SCHEDULES = ("linear", "cosine", "constant")
LARGEST_GRID = 100_000
LARGEST_COUNT = 1_000_000  # of epochs, or of a layer's units


@dataclass(frozen=True)
class Config:
    """How one network is built and trained. Every field can be an axis of a grid.

    Values may also be text, as on the command line: `Config(hidden="128x64", epochs="10")`.
    """

    hidden: tuple[int, ...] = (128,)
    activation: str = "relu"
    learning_rate: float = 0.003
    epochs: int | None = None  # None: suited to the number of rows
    batch_size: int | Literal["full"] | None = None  # None: likewise
    optimizer: str = "adam"
    momentum: float = 0.9  # also Adam's first decay rate
    schedule: str = "linear"
    weight_decay: float = 0.0
    dropout: float = 0.0
    input_noise: float = 0.0
    label_smoothing: float = 0.0
    patience: int | None = None  # None: no early stopping

    def __post_init__(self) -> None:
        for name, parse in _PARSERS.items():
            object.__setattr__(self, name, parse(name, getattr(self, name)))

    def order(self) -> tuple[Any, ...]:
        """The key of the canonical order, which does not depend on how a grid was written."""
        values = (getattr(self, name) for name in AXES)
        return tuple((type(value).__name__, value) for value in values)


AXES = tuple(field.name for field in fields(Config))


def grid(**axes: Any) -> list[Config]:
    """Every combination of the axes' values. Each axis is one value or a list of them.

    >>> [c.hidden for c in grid(hidden=[64, (128, 128)], activation="tanh")]
    [(64,), (128, 128)]
    """
    values = {}
    for name, given in axes.items():
        if name not in AXES:
            raise unknown("grid key", name, AXES)
        values[name] = list(dict.fromkeys(_PARSERS[name](name, v) for v in _listed(name, given)))
        if not values[name]:
            raise InputError(f"{name} needs at least one value.")
    if (size := math.prod(map(len, values.values()))) > LARGEST_GRID:
        raise InputError(f"The grid has {size:,} configurations; the limit is {LARGEST_GRID:,}.")
    combinations = itertools.product(*values.values())
    return [Config(**dict(zip(values, chosen, strict=True))) for chosen in combinations]


def read_axes(path: Path) -> dict[str, Any]:
    """The axes in a TOML file, whose keys are Config's fields."""
    try:
        axes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the grid {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The grid {path} is not valid TOML: {error}.") from error
    if not axes:
        raise InputError(f"The grid {path} is empty.")
    return {key.replace("-", "_"): value for key, value in axes.items()}


def spell(value: Any) -> str:
    """An axis value as the command line writes it."""
    if isinstance(value, tuple | list):
        return "x".join(map(str, value)) or "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value).lower()


def varying(configs: Iterable[Mapping[str, Any]]) -> list[str]:
    """The axes on which these configurations, given as dicts, differ."""
    configs = list(configs)
    return [axis for axis in AXES if len({spell(config[axis]) for config in configs}) > 1]


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    wanted = f"a whole number of at least {least}"
    return int(_number(name, value, wanted, lambda number: number >= least and number % 1 == 0))


def _listed(name: str, given: Any) -> Iterable[Any]:
    if isinstance(given, str):
        return given.split(",")
    given = given.tolist() if hasattr(given, "tolist") else given  # a 0-d array does not iterate
    one_network = name == "hidden" and isinstance(given, tuple) and _flat(given)
    return given if isinstance(given, Iterable) and not one_network else [given]


def _flat(values: tuple[Any, ...]) -> bool:
    return all(isinstance(value, Real) for value in values)


def _number(name: str, value: Any, wanted: str, allowed: Callable[[float], bool]) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (math.isfinite(number) and allowed(number)):
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
    return number


def _positive(name: str, value: Any) -> float:
    return _number(name, value, "a number above 0", lambda number: number > 0)


def _non_negative(name: str, value: Any) -> float:
    return _number(name, value, "a number of at least 0", lambda number: number >= 0)


def _fraction(name: str, value: Any) -> float:
    return _number(name, value, "at least 0 and below 1", lambda number: 0 <= number < 1)


def _widths(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        value = [] if value.strip().lower() == "none" else value.lower().split("x")
    widths = value if isinstance(value, Iterable) else [value]
    return tuple(_count(f"Each width in {name}", width) for width in widths)


def _count(name: str, value: Any) -> int:
    if (count := whole_number(name, value)) > LARGEST_COUNT:
        raise InputError(f"{name} must be at most {LARGEST_COUNT:,}, not {value!r}.")
    return count


def _among(choices: tuple[str, ...]) -> Callable[[str, Any], str]:
    def parse(name: str, value: Any) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise unknown(name, value, choices)
        return word

    return parse


def _count_or(count: Callable[[str, Any], int], **words: str | None) -> Callable[[str, Any], Any]:
    def parse(name: str, value: Any) -> int | str | None:
        word = str(value).strip().lower()
        return None if value is None else words[word] if word in words else count(name, value)

    return parse


_PARSERS: dict[str, Callable[[str, Any], Any]] = {
    "hidden": _widths,
    "activation": _among(ACTIVATION_NAMES),
    "learning_rate": _positive,
    "epochs": _count_or(_count, auto=None),
    "batch_size": _count_or(whole_number, auto=None, full="full"),
    "optimizer": _among(OPTIMIZERS),
    "momentum": _fraction,
    "schedule": _among(SCHEDULES),
    "weight_decay": _non_negative,
    "dropout": _fraction,
    "input_noise": _non_negative,
    "label_smoothing": _fraction,
    "patience": _count_or(whole_number, none=None),
}
