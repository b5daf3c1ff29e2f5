"""A user's value, or its text, becomes a checked value. Each parser takes (name, value)."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any

from jaxmlp.errors import InputError, unknown

Parser = Callable[[str, Any], Any]
LARGEST_COUNT = 1_000_000  # of epochs, or of a layer's units


@dataclasses.dataclass(frozen=True, repr=False)
class Custom:
    """A user's own network or optimiser. Files keep no code, so from there `code` is None."""

    name: str
    code: Any = None
    # A Flax module or a finished Optax optimiser has its settings inside, out of the axes' reach.
    is_complete: bool = False

    def __post_init__(self) -> None:
        if self.code is not None:
            object.__setattr__(self, "is_complete", hasattr(self.code, "init"))

    def __repr__(self) -> str:
        return self.name

    def __hash__(self) -> int:
        return hash(self.name)  # a module may hold lists, as Sequential does

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, Custom) and (self.name, self.code) == (other.name, other.code)
        except ValueError:  # two modules that hold arrays
            return False


def spell(value: Any) -> str:
    """An axis value as the command line writes it."""
    if isinstance(value, Custom):
        return value.name
    if isinstance(value, tuple | list):
        return "x".join(map(str, value)) or "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value).lower()


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """`value` as an int of at least `least`."""
    wanted = f"a whole number of at least {least}"
    return int(_number(name, value, wanted, lambda number: number >= least and number % 1 == 0))


def count(name: str, value: Any) -> int:
    if (number := whole_number(name, value)) > LARGEST_COUNT:
        raise InputError(f"{name} must be at most {LARGEST_COUNT:,}, not {value!r}.")
    return number


def positive(name: str, value: Any) -> float:
    return _number(name, value, "a number above 0", lambda number: number > 0)


def non_negative(name: str, value: Any) -> float:
    return _number(name, value, "a number of at least 0", lambda number: number >= 0)


def fraction(name: str, value: Any) -> float:
    return _number(name, value, "at least 0 and below 1", lambda number: 0 <= number < 1)


def widths(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, str):
        value = [] if value.strip().lower() == "none" else value.lower().split("x")
    listed = value if isinstance(value, Iterable) else [value]
    return tuple(count(f"Each width in {name}", width) for width in listed)


def among(*choices: str) -> Parser:
    def parse(name: str, value: Any) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise unknown(name, str(value)[:60], choices)
        return word

    return parse


def boolean(name: str, value: Any) -> bool:
    return among("false", "true")(name, value) == "true"


def or_words(parser: Parser, **words: str | None) -> Parser:
    """`parser`, but None and these words stand for themselves."""

    def parse(name: str, value: Any) -> Any:
        word = str(value).strip().lower()
        return None if value is None else words[word] if word in words else parser(name, value)

    return parse


def or_code(parser: Parser, kind: str, is_code: Callable[[Any], bool]) -> Parser:
    """`parser` for text, and a `Custom` for a user's own object."""

    def parse(name: str, value: Any) -> Any:
        if value is None or isinstance(value, str):
            return parser(name, value)
        if isinstance(value, dict) and "custom" in value:  # as files hold it
            return Custom(str(value["custom"]), is_complete=bool(value.get("complete")))
        custom = value if isinstance(value, Custom) else Custom(_name_of(value), value)
        if custom.code is not None and not is_code(custom.code):
            raise InputError(f"{name} must be {kind}, not {_briefly(custom.code)}.")
        return custom

    return parse


def _briefly(code: Any) -> str:
    if isinstance(code, type):
        return f"the class {code.__name__}"
    return f"a {type(code).__module__}.{type(code).__name__}"


def _name_of(code: Any) -> str:
    """A function's name, or an object's class with its plain settings."""
    if not dataclasses.is_dataclass(code):
        name = getattr(getattr(code, "func", code), "__name__", "")  # it may be a partial
        return name if name.isidentifier() else "custom"
    settings = [
        f"{field.name}={value!r}"
        for field in dataclasses.fields(code)
        if isinstance(value := getattr(code, field.name), int | float | str | tuple | list)
        and value != field.default
        and repr(value).isprintable()  # not modules, which take several lines
        and " at 0x" not in repr(value)
    ]
    return type(code).__name__ + (f"({', '.join(settings)})" if settings else "")


def _number(name: str, value: Any, wanted: str, allowed: Callable[[float], bool]) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (math.isfinite(number) and allowed(number)):
        raise InputError(f"{name} must be {wanted}, not {value!r:.60}.")
    return number
