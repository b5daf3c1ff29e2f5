"""Users' names and labels, made fit for a figure or a page."""

from collections.abc import Sequence

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from jaxmlp.report.fonts import families, font_with

LABEL_SIZE = 7  # points
JOINERS = "\u200c\u200d"  # invisible, but part of Persian and Indic spelling


def legible(value: object, longest: int = 10_000) -> str:
    """`value` with its middle cut out if it is long, and escapes for what no font can draw."""
    text = "".join(
        char if (char.isprintable() or char in JOINERS) and font_with(char) else ascii(char)[1:-1]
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
    font = FontProperties(family=families(labels), size=LABEL_SIZE)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(label, font, ismath=False)[0] for label in labels) / 72
