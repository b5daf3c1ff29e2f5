"""What a column's name suggests about its values."""

import re
from functools import lru_cache


def _set(words: str) -> set[str]:
    return set(words.split())


_ID = _set("id uuid guid identifier")
_ENDS_LIKE_ID = re.compile(
    r".*([ao]|ac|flu|qu|sol|val|lip|rap|gr|br|hum|cov|viv|rig|morb|turb|pyram|orch)id"
    r"|(b|k|l|m|ar|madr)id"
)
_SERIAL = _set("no nr nbr num number")
_TAG = _ID | _SERIAL | _set("name key code")
_SUBJECT = _set(
    "patient subject subj participant person individual respondent user customer client student "
    "speaker household donor animal account employee member email"
)
_THING = _set(
    "store shop branch outlet site station dept department region district county school clinic "
    "hospital product item vendor supplier device machine"
)
_POSTCODE = _set("zip zipcode postcode postal plz cep pincode fips")
_COUNTER = _SERIAL | _set(
    "n i sn sno sr sl idx index row rownames line obs observation record case sample serial seq "
    "instant level entry rowid rownum unnamed counter column"
)
_QUANTITY = _set(
    "age dose dosage temp temperature size length height weight mass distance speed pressure "
    "price cost income salary amount value population total mean median of"
)
_PERIOD = _set("year yr quarter month week day period time t")
_CLASS = _set("class classes label labels category species digit type cluster")
_TARGET = _set("target y outcome response class label labels")


@lru_cache(maxsize=16)
def _words(name: str) -> tuple[str, ...]:
    """patientID2 and Patient_id both have the words patient and id."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def _names_one_of(name: str, nouns: set[str]) -> bool:
    """As `user`, `userid` and `User No` name users, and `user_age` and `num_user` do not."""
    words = [word for word in _words(name) if word not in _TAG]
    alone = len(words) == 1 and not is_count(name)
    return alone and bool({words[0], words[0].removesuffix("id")} & nouns)


def is_subject(name: str) -> bool:
    return _names_one_of(name, _SUBJECT)


def is_id(name: str) -> bool:
    words = _words(name)
    glued = bool(words) and words[-1].endswith("id") and not _ENDS_LIKE_ID.fullmatch(words[-1])
    return bool(_ID & {*words[:1], *words[-1:]}) or glued or is_subject(name)


def is_counter(name: str) -> bool:
    """Whether it is an ID's name, no name at all, or one such as `row` or `Sample No`."""
    words = _words(name)
    return is_id(name) or set(words) <= _COUNTER or (words[-1] in _SERIAL and not is_period(name))


def is_code(name: str) -> bool:
    coded = bool({"code", "sku"} & set(_words(name)[-1:])) and not is_quantity(name)
    return coded or is_postcode(name) or is_id(name) or _names_one_of(name, _THING)


def is_postcode(name: str) -> bool:
    return bool(_POSTCODE & set(_words(name))) and not is_quantity(name)


def is_quantity(name: str) -> bool:
    return bool(_QUANTITY & set(_words(name))) or is_count(name)


def is_count(name: str) -> bool:
    words = _words(name)
    leads = len(words) > 1 and words[0] in {"n", *_SERIAL}
    return leads or bool(_set("count counts cnt quantity qty") & set(words))


def is_date(name: str) -> bool:
    return bool({"date", "datetime", "timestamp"} & set(_words(name)))


def is_instant(name: str) -> bool:
    return bool(_set("time t ts epoch unix unixtime at") & set(_words(name)))


def is_period(name: str) -> bool:
    return set(_words(name)) - _TAG <= _PERIOD and bool(_PERIOD & set(_words(name)))


def is_class(name: str) -> bool:
    return is_code(name) or (bool(_CLASS & set(_words(name))) and not is_quantity(name))


def is_target(name: str) -> bool:
    return name.lower() in _TARGET
