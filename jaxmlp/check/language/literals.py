"""The tokens that hold more than a name: numbers, intervals, and the limits of a Σ."""

import re
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import NamedTuple

from jaxmlp.check import limits
from jaxmlp.check.limits import Fault

LETTER = r"[^\W\d]"


class Summation(NamedTuple):
    letters: str
    over: str | range | None = None
    excluded: str | None = None  # the n of Σ_{m != n}


def number(digits: str) -> Fraction:
    """The number exactly as written: 0.1 is a tenth, not the float nearest to it."""
    try:
        value = Decimal(digits)
        if max(value.adjusted() + 1, -int(value.as_tuple().exponent)) <= limits.DIGITS:
            return Fraction(value)
    except (InvalidOperation, ValueError):
        pass
    raise Fault(f"a number passes the limit of {limits.DIGITS} digits on each side of the point.")


def whole_number(digits: str) -> int:
    if (value := number(digits)).denominator != 1:
        raise Fault(f"{digits} must be a whole number.")
    return int(value)


def interval(text: str) -> range:
    """`1..3` holds both its ends."""
    first, last = map(int, text.split(".."))
    return range(first, last + 1)


def summation(sign: str) -> Summation:
    """Σ with `_n`, `_{i,j}`, `_{n=0}^{2}`, `_{n in outputs}`, `_{m != n}` or nothing."""
    text = re.sub(r"[Σ_{}\s]", "", sign.replace(" in ", "∈"))
    if found := re.fullmatch(f"({LETTER})!=({LETTER})", text):
        return Summation(found[1], excluded=found[2])
    if found := re.fullmatch(rf"({LETTER})∈(\w+)", text):
        return Summation(found[1], found[2])
    if found := re.fullmatch(rf"({LETTER})=([0-9]{{1,9}})(?:\^|\.\.)([0-9]{{1,9}})", text):
        return Summation(found[1], interval(f"{found[2]}..{found[3]}"))
    # From 0 or 1 to a size that is only a letter is the whole range, however one counts.
    whole = rf"(?:=[01])?\^{LETTER}\w*|=0\^{LETTER}\w*-1"
    if found := re.fullmatch(rf"((?:{LETTER},?){{0,4}})(?:{whole})?", text):
        return Summation(found[1].replace(",", ""))
    raise Fault(f"`{sign[:40]}` is not a sum such as Σ_n, Σ_{{n=0}}^{{2}} or Σ_{{m != n}}.")
