"""Wording for the lines that tell a user what became of their data."""

from collections.abc import Iterable

_LISTED = 6


def listing(items: Iterable[str], most: int = _LISTED) -> str:
    """The first few items, and how many more there are."""
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
