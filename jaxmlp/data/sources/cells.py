"""How tables spell names, values and the lack of one."""

import datetime
import re
import unicodedata
from typing import Any


def _cases(words: str) -> tuple[str, ...]:
    return tuple(
        {case(w) for w in words.split() for case in (str, str.lower, str.upper, str.title)}
    )


MISSING = ("", *_cases("NA N/A NaN NaT null ? #N/A <NA> \\N"))
# Where numbers or dates are expected, these can mean nothing else either.
NOT_A_NUMBER = MISSING + _cases("None n.a. - -- – — . #DIV/0! #VALUE! #REF! #NUM! #NAME? #NULL!")

_VALUE = re.compile(
    r"[-+−(]?([A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF)? ?"
    r"[-+]?[.,]?\d[-+\d.,:/'’\sTZeE]*([%$€£¥)]|[AaPp][Mm]|UTC)?"
    r"|[-+]?\d[\d.,]* [^\W\d]{1,3}"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ,]+\d{2,4}.*|[A-Za-z]{3,9}\.? \d{1,2}, \d{4}.*"
)


def column_name(index: int) -> str:
    """The name of a column that has none."""
    return f"column{index + 1}"


def fold(name: str) -> str:
    """A name without the differences that people overlook: case, spacing, Unicode form."""
    return re.sub(r"^#(?=.)|[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time, rather than a name."""
    return bool(_VALUE.fullmatch(cell))


def as_text(value: Any) -> str:
    """A value as a text file would hold it."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds(), 3), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(value).strip()
