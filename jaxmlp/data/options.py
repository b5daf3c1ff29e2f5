"""What the user said about their data."""

from dataclasses import dataclass
from typing import Literal, get_args

from jaxmlp.errors import unknown

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Options:
    """See `read`."""

    target: str | int | None = None
    task: str | None = None
    group: str | None = None
    time: str | None = None
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    encoding: str = "utf-8"
    decimal: str | None = None
    dates: str | None = None
    header: bool | None = None
    separator: str | None = None
    sheet: str | int | None = None
    # For rows like those of training:
    familiar: tuple[str, ...] = ()  # the columns that training had
    usual_decimal: str | None = None
    keep_blanks: bool = False  # whether a row of empty cells within the table is a row

    def __post_init__(self) -> None:
        for what, value, choices in (
            ("task", self.task, get_args(Task)),
            ("decimal mark", self.decimal, (".", ",")),
            ("date order", self.dates, ("dmy", "mdy")),
        ):
            if value is not None and value not in choices:
                raise unknown(what, value, choices)

    @property
    def names(self) -> tuple[str, ...]:
        """Names that the table is expected to have."""
        given = (self.target, self.group, self.time, *self.keep, *self.drop)
        named = (n for n in given if isinstance(n, str) and n != "none" and not n.isdecimal())
        return self.familiar or tuple(named)
