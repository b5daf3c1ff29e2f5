"""Checked reading of a saved encoding. Each function raises ValueError on the wrong thing."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def typed(value: Any, *types: type) -> Any:
    require(type(value) in types, f"{value!r:.40} is not a {types[0].__name__}")
    require(type(value) is not float or math.isfinite(value), f"{value} is not finite")
    return value


def text(value: Any) -> str:
    return typed(value, str)


def number(value: Any) -> float:
    return float(typed(value, float, int))


def positive(value: Any) -> float:
    require(number(value) > 0, f"{value} is not positive")
    return float(value)


def choice(value: Any, *choices: Any) -> Any:
    require(value in choices, f"{value!r:.40} is not one of {choices}")
    return value


def mapping(value: Any) -> dict[str, str]:
    return {key: text(item) for key, item in typed(value, dict).items()}


def each(values: Any, check: Callable[[Any], T]) -> tuple[T, ...]:
    return tuple(check(value) for value in typed(values, list))
