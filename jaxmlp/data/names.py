"""What a column's name suggests about its values."""

import re
from functools import lru_cache

_ID = {"id", "uuid", "guid", "identifier"}
_ENDS_LIKE_ID = re.compile(
    r".*([ao]|ac|flu|liqu|sol|val|lip|rap|gr|br|hum|cov|viv|rig|morb|turb|pyram)id|(b|k|l|m|ar|madr)id"
)
_SERIAL = {"no", "nr", "num", "number", "name", "key", "code"}
_SUBJECT = {"patient", "subject", "subj", "participant", "person", "individual", "respondent"}
_SUBJECT |= {"user", "customer", "client", "student", "speaker", "household", "donor", "animal"}
_COUNTER = {
    "n",
    "i",
    "no",
    "nr",
    "sn",
    "sno",
    "sr",
    "sl",
    "idx",
    "index",
    "row",
    "rownames",
    "line",
}
_COUNTER |= {"obs", "observation", "record", "case", "sample", "serial", "seq", "instant", "entry"}
_COUNTER |= {"rowid", "rownum", "unnamed", "number", "num", "counter", "column"}
_CODE = {"zip", "zipcode", "postcode", "postal", "plz", "pincode", "fips", "code", "sku"}
_PERIOD = {"year", "yr", "quarter", "month", "week", "day", "period", "time", "t"}
_CLASS = {"class", "classes", "label", "labels", "category", "species", "digit", "type", "cluster"}
_COUNT = {"count", "counts", "cnt", "quantity", "qty"}
_TARGET = {"target", "y", "outcome", "response", "class", "label", "labels"}


@lru_cache(maxsize=16)
def _words(name: str) -> tuple[str, ...]:
    """patientID2 and Patient_id both have the words patient and id."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def is_subject(name: str) -> bool:
    """Whether it names people or the like, as `patient` and `user_id` do, and `user_age` not."""
    words = [word for word in _words(name) if word not in _ID | _SERIAL]
    return len(words) == 1 and bool({words[0], words[0].removesuffix("id")} & _SUBJECT)


def is_id(name: str) -> bool:
    words = _words(name)
    glued = bool(words) and words[-1].endswith("id") and not _ENDS_LIKE_ID.fullmatch(words[-1])
    return bool(_ID & {*words[:1], *words[-1:]}) or glued or is_subject(name)


def is_counter(name: str) -> bool:
    """Whether it is an ID's name, no name at all, or one such as `row` or `Sample No`."""
    words = _words(name)
    serial = bool({"no", "nr", "number", "index"} & set(words))
    return is_id(name) or set(words) <= _COUNTER or (serial and not is_count(name))


def is_code(name: str) -> bool:
    return is_id(name) or bool(_CODE & set(_words(name)[-1:]))


def is_date(name: str) -> bool:
    return bool({"date", "datetime", "timestamp"} & set(_words(name)))


def is_period(name: str) -> bool:
    return set(_words(name)) - _SERIAL - _ID <= _PERIOD and bool(_PERIOD & set(_words(name)))


def is_class(name: str) -> bool:
    return bool(_CLASS & set(_words(name))) and not is_count(name)


def is_count(name: str) -> bool:
    words = _words(name)
    return bool(_COUNT & set(words)) or (len(words) > 1 and words[0] in ("n", "num", "number"))


def is_target(name: str) -> bool:
    return name.lower() in _TARGET


def is_year(name: str) -> bool:
    return "year" in name.lower()
