"""What was learnt about a table by reading it, so that later files are read alike."""

from dataclasses import dataclass, field
from typing import Literal

from jaxmlp.errors import unknown

Kind = Literal["number", "boolean", "category", "date", "time"]


@dataclass(frozen=True)
class Conventions:
    """How a table spells its values. None stands for "not known"."""

    missing: tuple[str, ...] = ()  # besides the usual markers
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"
    units: dict[str, str] = field(default_factory=dict)  # column: what follows each number

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise unknown("decimal mark", self.decimal, [".", ","])
        if self.dates not in (None, "dmy", "mdy"):
            raise unknown("date order", self.dates, ["dmy", "mdy"])


@dataclass(frozen=True)
class Schema:
    """The columns of the table that rows came from."""

    names: tuple[str, ...]  # all of them in order, by which a file with no header is read
    kinds: dict[str, Kind]  # the features
    conventions: Conventions = field(default_factory=Conventions)
    target: str | None = None  # if it is among the names
    untidy: tuple[str, ...] = ()  # features in which stray words count as missing
    group: str | None = None
    time: tuple[str, ...] = ()  # a column, or a date and its time of day
    dropped: dict[str, str] = field(default_factory=dict)


def column_name(index: int) -> str:
    """The name of a column that has none."""
    return f"column{index + 1}"
