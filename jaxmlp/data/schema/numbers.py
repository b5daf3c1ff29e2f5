"""Numbers in their usual spellings."""

import re
from collections import Counter
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_EXPONENT = r"([eE][-+]?[0-9]+)?"
_PATTERNS = {
    mark: rf"^[-+]?((([0-9]+|[1-9][0-9]{{0,2}}(([{other}][0-9]{{2}})*|([{other}][0-9]{{3}})*)"
    rf"[{other}][0-9]{{3}})([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}|(?i:inf|infinity))$"
    for mark, other in (".,", ",.")
}
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|INR|BRL|MXN|SEK|NOK|DKK|PLN|kr|zł"
_PLAIN_FRACTION = re.compile(r"[-+]?(0?\.\d+|\d+\.(\d\d?|\d{4,}))([eE][-+]?\d+)?")


def without(cells: Any, markers: tuple[str, ...]) -> Any:
    """`cells` with null in place of each marker."""
    marked = pc.is_in(cells, _as_array(markers))
    return pc.if_else(marked, None, cells) if pc.any(marked).as_py() else cells


def sample(cells: Any, size: int = 1_000) -> Any:
    """At most `size` of the cells that are not null, from all over the column."""
    cells = cells.drop_null() if cells.null_count else cells
    if len(cells) <= size:
        return cells
    return cells.take(np.sort(np.random.default_rng(0).choice(len(cells), size, replace=False)))


def decimal_evidence(cells: Any) -> tuple[str | None, str | None]:
    """The decimal mark that these cells prove, if any, and a cell that depends on the mark."""
    if plain(cells) is not None:  # most columns show their mark at a glance
        if any(map(_PLAIN_FRACTION.fullmatch, cells[:30].to_pylist())):
            return ".", None
        if not pc.any(pc.match_substring(cells, ".")).as_py():
            return None, None
    marked = _bare(cells.filter(pc.match_substring_regex(cells, "[.,]")))
    point, comma = (_matches(marked, mark) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    either = marked.filter(pa.array(point & comma)).to_pylist()
    if points or commas:
        return "." if points >= commas else ",", next(iter(either), None)
    if not either:
        return None, None
    # 955 beside 1,360 shows that the mark separates thousands.
    mark, other = ",." if "," in either[0] else ".,"
    whole = parse_numbers(cells.filter(pc.match_substring_regex(cells, r"^[1-9]\d{0,2}$")), ".")
    size = np.median(np.abs(parse_numbers(pa.array(either), mark)))
    return other if len(whole) > 1 and np.median(whole) > 30 * size else None, either[0]


def common_unit(cells: Any) -> str | None:
    """The unit, such as " mm", if one follows nearly every number."""
    endings = pc.extract_regex(cells, r"^[-+]?[0-9][0-9.,]*(?P<unit> ?[\pL°][\pL°/²³]{0,11})$")
    counts = Counter(pc.struct_field(endings, "unit").drop_null().to_pylist())
    return next(iter(counts)) if len(counts) == 1 and counts.total() > 0.8 * len(cells) else None


def parse_numbers(cells: Any, decimal: str) -> np.ndarray:
    """Text as float64, NaN where it is null or no number. `decimal` settles 1,234 and 1.234."""
    if decimal == "." or not pc.any(pc.match_substring(cells, ".")).as_py():
        pointed = cells if decimal == "." else pc.replace_substring(cells, ",", ".")
        if (numbers := plain(pointed)) is not None:
            return numbers
    bare = _bare(cells)
    numbers = np.full(len(cells), np.nan)
    for mark, other in (".,", ",.") if decimal == "." else (",.", ".,"):
        fits = np.isnan(numbers)
        fits[fits] = _matches(bare.filter(pa.array(fits)), mark)
        digits = pc.replace_substring(bare.filter(pa.array(fits)), other, "")
        numbers[fits] = plain(pc.replace_substring(digits, ",", "."))
    percent = pc.ends_with(cells, "%").fill_null(False).to_numpy(zero_copy_only=False)
    return np.where(percent, numbers / 100, numbers)


def plain(cells: Any, dtype: str = "float64") -> np.ndarray | None:
    """The values, if every cell is null or spelt as a program would spell it."""
    try:
        if len(cells) > 1_000:
            cells[:100].cast(dtype)  # failing is slow, so fail early
        return cells.cast(dtype).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def currencies(cells: Any) -> dict[str, np.ndarray]:
    """Each currency symbol among the cells, and the indices of those that have it."""
    pattern = rf"^[-+−(]?(?P<before>{_CURRENCY})|[0-9] ?(?P<after>{_CURRENCY})\)?$"
    found = pc.extract_regex(cells, pattern)
    symbols = pc.binary_join_element_wise(*(pc.struct_field(found, i) for i in (0, 1)), "")
    symbols = pc.utf8_normalize(symbols, "NFKC")
    return {
        symbol: np.flatnonzero(pc.equal(symbols, symbol).fill_null(False))
        for symbol in pc.unique(symbols).drop_null().to_pylist()
    }


@cache
def _as_array(markers: tuple[str, ...]) -> pa.Array:
    return pa.array(markers, pa.string())


def _matches(cells: Any, mark: str) -> np.ndarray:
    matches = pc.match_substring_regex(cells, _PATTERNS[mark])
    return matches.fill_null(False).to_numpy(zero_copy_only=False)


def _bare(cells: Any) -> Any:
    """Numbers with a plain minus, and no currency, percent sign or space between thousands."""
    if not pc.any(pc.match_substring_regex(cells, rf"[^-0-9.,A-Za-z]|-$|{_CURRENCY}")).as_py():
        return cells
    cells = pc.utf8_normalize(cells, "NFKC")
    for pattern, replacement in (
        (rf" ?({_CURRENCY}) ?| ?%$", ""),
        (r"^[−–]", "-"),
        (r"^([0-9.,]+)-$", r"-\1"),
        (r"^\((.*)\)$", r"-\1"),
        (r"[ '’]([0-9]{3})", r"\1"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells
