"""Which character separates a text file's cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from jaxmlp.errors import InputError

# In order of preference: a comma may be a decimal mark, and a space part of a value.
NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_DECIMAL = re.compile(r"\s*[-+]?\d([\d.]| \d{3})*,\d+[^,;|\t]*$")
_COMMA_NUMBER = re.compile(r"[-+]?\d[\d.]*,\d+([eE][-+]?\d+)?%?")
_SPACED_THOUSANDS = re.compile(r"\s*[-+]?\d{1,3}( \d{3})+([.,]\d+)?\s*")
_QUOTED_CELL = re.compile(r'(?<!\S)"[^"]*"(?!\S)')
_SEVERAL_NUMBERS = re.compile(r"\s*[-+]?\d[\d.,]*( +[-+]?\d[\d.,]*)+\s*")


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """A csv reader. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def stated_separator(text: str) -> str:
    """The character that the user means by `;`, `tab` or `\\t`."""
    by_name = {name.removesuffix("s"): mark for mark, name in NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(text.lower().removesuffix("s"), text)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"The separator must be one character, 'tab' or 'space'; got {text!r}.")
    return separator


def find_separator(lines: list[str], decimal: str | None, origin: str) -> str:
    """The one that splits most lines into the same number of cells."""
    scores = {separator: _agreement(lines, separator) for separator in NAMES}
    spaced = scores.pop(" ") > 0.95
    alone = (_DECIMAL.match(line) or not set(line) & set(",;|\t") for line in lines)
    if decimal == "," and not spaced and all(alone):
        return ";"  # a single column of numbers
    best = max(scores.values())
    rivals = [separator for separator, score in scores.items() if score >= max(0.5, 0.9 * best)]
    if spaced and all(_yields_to_spaces(lines, rival, origin) for rival in rivals):
        return " "
    if not best:
        return ","
    rivals = [separator for separator, score in scores.items() if score >= 0.9 * best]
    if len(rivals) == 1:
        return rivals[0]
    faults = {rival: (_leftovers(lines, rival), scores[rival] < 1) for rival in rivals}
    first, second, *_ = sorted(rivals, key=faults.__getitem__)
    tied = (_leftovers(some, first) == _leftovers(some, second) > 0 for some in (lines, lines[:1]))
    if scores[first] == scores[second] and any(tied):
        raise _ambiguous(first, second, origin)
    return first


def _agreement(lines: list[str], separator: str) -> float:
    try:
        lengths = [len(row) for row in records(lines, separator) if any(row)]
    except csv.Error:
        return 0
    counts = Counter(length for length in lengths if length > 1)
    if not counts:
        return 0
    # Splitting every line counts for most, so that ragged rows do not hide a separator.
    return (2 * counts.total() + max(counts.values())) / (3 * len(lengths))


def _leftovers(lines: list[str], separator: str) -> int:
    """Separators left inside cells, per line, other than the commas of numbers and prose."""
    cells = (cell for row in records(lines, separator) for cell in row)
    found = sum(len(re.findall(r"[\t;|]|,(?! )", c)) for c in cells if not _DECIMAL.match(c))
    return round(found / len(lines))


def _yields_to_spaces(lines: list[str], rival: str, origin: str) -> bool:
    """Whether a rival is only quoted text, a tab among spaces, or the mark of spaced decimals."""
    lines = [_QUOTED_CELL.sub("text", line) for line in lines]
    if not any(rival in line for line in lines):
        return True
    rows = [row for row in records(lines, rival) if any(row)]
    crowded = [[cell for cell in row if _SEVERAL_NUMBERS.fullmatch(cell)] for row in rows]
    thousands = any(crowded) and all(_SPACED_THOUSANDS.fullmatch(c) for r in crowded for c in r)
    if rival == "\t":
        return sum(map(bool, crowded)) > len(rows) / 2 and not thousands
    if rival != "," or not _are_decimal_commas(lines):
        return False
    if thousands and len({len(row) for row in rows}) == 1:
        raise _ambiguous(",", " ", origin)
    return True


def _are_decimal_commas(lines: list[str]) -> bool:
    """Whether, split at spaces, the table's lines have commas only inside numbers."""
    rows = [row for row in records(lines, " ") if any(row)]
    table = (row for row in rows if len(row) <= len(rows[-1]))
    return all(_COMMA_NUMBER.fullmatch(cell) for row in table for cell in row if "," in cell)


def _ambiguous(first: str, second: str, origin: str) -> InputError:
    return InputError(
        f"{origin} reads equally well as separated by {NAMES[first]} and by {NAMES[second]}. "
        f"Say which with --separator {first!r} or --separator {second!r}."
    )
