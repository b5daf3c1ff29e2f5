"""A font for each character: Matplotlib's own where it can, and otherwise one of the system's."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

OWN_FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
LATIN_ENDS = "\u0250"  # the PDF's own font draws all before it


@cache
def font_with(char: str) -> str | None:
    """The file of a font that can draw `char`. The system is searched only when it is needed."""
    if _open(OWN_FONT).get_char_index(ord(char)):
        return OWN_FONT
    return next((file for file in _system_fonts() if _open(file).get_char_index(ord(char))), None)


def families(texts: Iterable[str]) -> list[str]:
    """Matplotlib's font families for these texts, in the order to try them."""
    return [_family(file) for file in dict.fromkeys([OWN_FONT, *_files("".join(texts))])]


def folders(text: str) -> list[str]:
    """Where Typst finds the fonts for `text`."""
    return sorted({str(Path(file).parent) for file in _files(text)})


def _files(text: str) -> list[str]:
    return sorted(filter(None, {font_with(char) for char in set(text) if char >= LATIN_ENDS}))


@cache
def _family(file: str) -> str:
    if file != OWN_FONT:  # Matplotlib's list of fonts may be older than the file
        font_manager.fontManager.addfont(file)
    return _open(file).family_name


@cache
def _system_fonts() -> list[str]:
    """Fonts with outlines, the upright ones of ordinary weight first."""
    ranks = {}
    for file in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError):  # unreadable, or bitmaps as for emoji
            entry = font_manager.ttfFontProperty(FT2Font(file))
            if "lastresort" not in entry.name.lower().replace(" ", ""):  # it draws only boxes
                ranks[file] = entry.style != "normal", entry.weight != 400, file
    return sorted(ranks, key=ranks.__getitem__)


def _open(file: str) -> FT2Font:
    return font_manager.get_font(file)
