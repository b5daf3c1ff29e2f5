"""Grids: every combination of the axes' values, or a sample of them."""

import itertools
import math
import random
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from jaxmlp.config.axes import AXES, Config
from jaxmlp.config.parsing import Custom, whole_number
from jaxmlp.errors import InputError, unknown

LARGEST_GRID = 100_000
LARGEST_GRID_FILE = 1_000_000  # bytes
DEFAULT_TRIALS = 20


def grid(trials: int | None = None, seed: int = 0, **axes: Any) -> list[Config]:
    """Every combination of the axes' values, or `trials` random ones. More trials extend fewer.

    Each axis is one value or a list of them. A value may be a range, such as "1e-4..1e-1" or
    "16..256x16..256", and then there are 20 trials by default.

    >>> [c.hidden for c in grid(hidden=[64, (128, 128)], activation="tanh")]
    [(64,), (128, 128)]
    """
    values = {name: _values(name, given) for name, given in axes.items()}
    ranged = any(isinstance(value, Range) for listed in values.values() for value in listed)
    size = math.inf if ranged else math.prod(map(len, values.values()))
    if trials is not None or ranged:
        trials = whole_number("trials", DEFAULT_TRIALS if trials is None else trials)
    if (wanted := min(size, trials or size)) > LARGEST_GRID:
        raise InputError(f"The grid has {wanted:,} configurations; the limit is {LARGEST_GRID:,}.")
    if trials and trials < size:
        return _sample(values, trials, seed)
    combinations = itertools.product(*values.values())
    return [Config(**dict(zip(values, chosen, strict=True))) for chosen in combinations]


def read_axes(path: Path) -> dict[str, Any]:
    """The axes in a TOML file, whose keys are Config's fields."""
    try:
        if path.stat().st_size > LARGEST_GRID_FILE:
            raise InputError(f"The grid {path} is over the limit of {LARGEST_GRID_FILE:,} bytes.")
        axes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the grid {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"The grid {path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise InputError(f"The grid {path} is nested too deeply: two levels are enough.") from None
    if not axes:
        raise InputError(f"The grid {path} is empty.")
    axes = {key.replace("-", "_"): value for key, value in axes.items()}
    if strangers := [key for key in axes if key not in AXES]:
        raise unknown("grid key", strangers[0], AXES)
    return axes


@dataclass(frozen=True)
class Range:
    """The two ends of a number, or of each layer's width."""

    ends: tuple[tuple[float, float], ...]

    @classmethod
    def parse(cls, name: str, text: str) -> "Range":
        ends = []
        for part in text.lower().split("x") if name == "hidden" else [text]:
            pair = [AXES[name].parse(name, end) for end in (part.split("..") * 2)[:2]]
            low, high = (end[0] if isinstance(end, tuple) and end else end for end in pair)
            numeric = all(type(end) in (int, float) for end in (low, high))
            if not numeric or part.count("..") > 1 or low > high:
                raise InputError(f"A range of {name} must be two numbers, low..high, not {text!r}.")
            ends.append((low, high))
        return cls(tuple(ends))

    def draw(self, rng: random.Random) -> tuple[float, ...]:
        """Uniform in the logarithm, or from 0 simply uniform; to three digits."""
        numbers = []
        for low, high in self.ends:
            share = rng.random()
            number = low * (high / low) ** share if low else high * share
            rounded = round(number) if isinstance(low, int) else float(f"{number:.3g}")
            numbers.append(min(max(rounded, low), high))
        return tuple(numbers)


def _sample(values: dict[str, list[Any]], trials: int, seed: int) -> list[Config]:
    def draw(name: str, attempt: int) -> Any:
        rng = random.Random(f"{seed}/{name}/{attempt}")  # an added axis leaves the others' draws
        value = rng.choice(values[name])
        if not isinstance(value, Range):
            return value
        return value.draw(rng) if name == "hidden" else value.draw(rng)[0]

    distinct: dict[Config, None] = {}
    for attempt in range(20 * trials):  # a narrow range may hold fewer values than trials
        distinct[Config(**{name: draw(name, attempt) for name in values})] = None
        if len(distinct) == trials:
            break
    return list(distinct)


def _values(name: str, given: Any) -> list[Any]:
    if name not in AXES:
        raise unknown("grid key", name, AXES)
    parsed = (
        Range.parse(name, value)
        if isinstance(value, str) and ".." in value
        else AXES[name].parse(name, value)
        for value in _listed(name, given)
    )
    if not (values := list(dict.fromkeys(parsed))):
        raise InputError(f"{name} needs at least one value.")
    return _named_apart(values)


def _listed(name: str, given: Any) -> Iterable[Any]:
    if isinstance(given, str):
        return given.split(",")
    if isinstance(given, Mapping) and name in ("network", "optimizer"):
        return [Custom(str(label), code) for label, code in given.items()]
    given = given.tolist() if hasattr(given, "tolist") else given  # a 0-d array does not iterate
    one_value = isinstance(given, tuple) and (
        hasattr(given, "update")  # an Optax optimiser is a tuple too
        or (name == "hidden" and all(isinstance(width, Real) for width in given))
    )
    return given if isinstance(given, Iterable) and not one_value else [given]


def _named_apart(values: list[Any]) -> list[Any]:
    """Users' own objects of one name are numbered, as results know them by name alone."""
    names = [value.name if isinstance(value, Custom) else None for value in values]
    return [
        replace(value, name=f"{name} {names[: place + 1].count(name)}")
        if name and names.count(name) > 1
        else value
        for place, (name, value) in enumerate(zip(names, values, strict=True))
    ]
