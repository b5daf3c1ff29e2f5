"""Dates and times of day in their usual spellings, as seconds."""

import datetime
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxmlp.data.schema.numbers import plain
from jaxmlp.data.schema.record import DAY, as_numbers

_EPOCH = datetime.date(1970, 1, 1)
_EPOCH_SERIAL = 25_569
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, None)
} | {"q1": "1", "q2": "4", "q3": "7", "q4": "10"}
_YEAR, _DAY = r"(?P<y>\d{4}|\d\d)", r"(?P<d>\d\d?)(st|nd|rd|th)?"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PLAIN = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        r"(?P<y>(19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<y>(19|20)\d\d)[-/m](?P<m>\d\d)",
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<d>\d\d)\.(?P<m>\d\d)\.(?P<y>\d\d)",
        rf"{_WEEKDAY}{_DAY}\.?[- /]?(?P<m>[a-z]+)[.,]?[- /]?{_YEAR}",
        rf"{_WEEKDAY}(?P<m>[a-z]+)\.?[- ]{_DAY},?[- ]{_YEAR}",
        r"(?P<m>\d\d?)[-/](?P<y>(19|20)\d\d)",
        rf"(?P<m>[a-z]+|q\d)\.?[- /]?'?{_YEAR}",
        r"(?P<y>\d{4})[- ]?(?P<m>[a-z]+|q\d)",
    )
]
_EITHER_ORDER = re.compile(rf"(?P<a>\d\d?)[-/](?P<b>\d\d?)[-/]{_YEAR}")
_CLOCK = (
    r"-?(?:(?P<days>\d+) days?,? )?(?P<h>\d{1,6})(?::(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d(?:\.\d+)?))?"
    r"|\.(?P<dm>[0-5]\d)\.(?P<ds>[0-5]\d)) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<zh>[-+]\d\d):?(?P<zm>\d\d)?)?"
)


def parse_clock(cells: Any) -> np.ndarray:
    """A duration, or a time of day (in UTC if it has an offset), as seconds; otherwise NaN."""
    parts = pc.extract_regex(pc.utf8_lower(cells), f"^{_CLOCK}$")

    def part(name: str) -> np.ndarray:
        digits = pc.struct_field(parts, name)
        numbers = pc.if_else(pc.equal(digits, ""), "0", digits).cast(pa.float64())
        return numbers.to_numpy(zero_copy_only=False)

    half = pc.index_in(pc.struct_field(parts, "half"), pa.array(["am", "pm"]))
    afternoon = half.to_numpy(zero_copy_only=False).astype(float)
    hours = np.where(np.isnan(afternoon), part("h"), part("h") % 12 + 12 * afternoon)
    minutes = part("m") + part("dm") - np.copysign(part("zm"), part("zh"))
    seconds = 3600 * (hours - part("zh")) + 60 * minutes + part("s") + part("ds")
    negative = pc.starts_with(cells, "-").fill_null(False).to_numpy(zero_copy_only=False)
    return np.where(negative, -1, 1) * (DAY * part("days") + seconds)


def parse_dates(cells: Any) -> dict[str, np.ndarray]:
    """Seconds since 1970 when read as "dmy" and as "mdy"; NaN for what is no date."""
    if (instants := plain(cells, "timestamp[ms]")) is not None:
        return dict.fromkeys(("dmy", "mdy"), as_numbers(instants))
    pattern = r"^(?P<day>.{5,32}?)(?:(?:t|,? )(?P<clock>\d\d?[:.]\d\d(?:[:.].*|[^.]*)))?$"
    parts = pc.extract_regex(pc.utf8_lower(cells), pattern)
    clock = pc.struct_field(parts, "clock").fill_null("")
    seconds = np.zeros(len(cells))
    timed = pc.not_equal(clock, "")
    seconds[timed.to_numpy(zero_copy_only=False)] = parse_clock(clock.filter(timed))
    days = pc.struct_field(parts, "day").fill_null("")
    distinct = pc.unique(days)
    places = pc.index_in(days, distinct).to_numpy()
    both = np.array([_days(text) for text in distinct.to_pylist()]).reshape(-1, 2)
    return {order: both[places, i] * DAY + seconds for i, order in enumerate(("dmy", "mdy"))}


def parse_serials(cells: Any) -> np.ndarray:
    """Spreadsheets' day numbers from 1954 to 2063, as seconds since 1970; otherwise NaN."""
    serials = pc.if_else(pc.match_substring_regex(cells, r"^[2-5]\d{4}(\.\d+)?$"), cells, None)
    days = serials.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.round((days - _EPOCH_SERIAL) * DAY)


def _days(text: str) -> tuple[float, float]:
    if match := _EITHER_ORDER.fullmatch(text):
        return _day(match["y"], match["b"], match["a"]), _day(match["y"], match["a"], match["b"])
    for pattern in _PLAIN:
        if match := pattern.fullmatch(text):
            month = _MONTH_NUMBERS.get(match["m"], match["m"])
            day = _day(match["y"], month, match.groupdict().get("d", "1"))
            return day, day
    return np.nan, np.nan


def _day(year: str, month: str, day: str) -> float:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as in POSIX
    try:
        return (datetime.date(century + int(year), int(month), int(day)) - _EPOCH).days
    except ValueError:
        return np.nan
