"""Users' names and labels, made fit for a figure or a page."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import text_to_path

FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
LABEL_SIZE = 7  # points


def legible(value: object, longest: int = 10_000) -> str:
    """`value` with its middle cut out if it is long, and escapes for what the font cannot draw."""
    text = "".join(
        char if char.isprintable() and ord(char) in _glyphs() else ascii(char)[1:-1]
        for char in str(value)
    )
    tail = longest // 4
    return text if len(text) <= longest else f"{text[: longest - tail - 1]}…{text[-tail:]}"


def distinct(values: Sequence[object], longest: int) -> list[str]:
    """Legible labels, which are numbered if shortening made any two alike."""
    labels = [legible(value, longest) for value in values]
    if len(set(labels)) == len(labels):
        return labels
    return [f"{number}: {label}" for number, label in enumerate(labels, start=1)]


def listing(values: Sequence[object], most: int = 12) -> str:
    """The first few values, and how many more there are."""
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(legible(value, 50) for value in values[:most]) + rest


def widest(labels: Sequence[str]) -> float:
    """The inches that the widest label takes in a figure."""
    font = FontProperties(fname=FONT, size=LABEL_SIZE)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(label, font, ismath=False)[0] for label in labels) / 72


@cache
def _glyphs() -> set[int]:
    return set(FT2Font(str(FONT)).get_charmap())
