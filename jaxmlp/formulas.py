"""Keeping text from being computed by a spreadsheet that opens a CSV file."""

import re

# Spreadsheets may skip leading blanks, and some take the full-width signs too.
FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
NUMBER_OR_SIGN = re.compile(r" *[+-]((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)? *", re.ASCII)


def protect(text: str) -> str:
    """`text`, behind an apostrophe if it starts like a formula."""
    return f"'{text}" if _needs_apostrophe(text) else text


def unprotect(text: str) -> str:
    """The inverse of `protect`. Only text that starts with an apostrophe can change."""
    return text.removeprefix("'") if _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    # Looking past apostrophes gives '=1 a second one, which tells it from a protected =1.
    bare = text.lstrip("'")
    return bool(FORMULA_START.match(bare)) and not NUMBER_OR_SIGN.fullmatch(bare)
