"""From a file to its statements: comments go, and an equation's lines are joined."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxmlp.check import limits
from jaxmlp.check.language.notation import respelled
from jaxmlp.check.limits import RuleError
from jaxmlp.errors import InputError
from jaxmlp.files import user_path


@dataclass(frozen=True)
class Statement:
    line: int
    text: str


def read_text(path: Path) -> str:
    """The text of a file, or enough of it to show that it is too long."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(4 * limits.FILE_CHARACTERS + 8)
        marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        decoder = codecs.getincrementaldecoder("utf-16" if marked else "utf-8-sig")
        return decoder().decode(data, final=len(data) <= 4 * limits.FILE_CHARACTERS)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError("is not UTF-8 text. Save it as plain text in UTF-8.") from error


def statements(text: str) -> list[Statement]:
    """Each equation or declaration, with the line on which it starts."""
    if len(text) > limits.FILE_CHARACTERS:
        line = text.count("\n", 0, limits.FILE_CHARACTERS) + 1
        raise RuleError(
            line, f"the file passes its limit of {limits.FILE_CHARACTERS:,} characters."
        )
    found: list[Statement] = []
    for line, piece in _pieces(text):
        if found and _continues(found[-1].text, piece):
            start = found.pop()
            line, piece = start.line, f"{start.text} {piece}"
        _require_short(piece, line)
        if len(found) == limits.EQUATIONS:
            raise RuleError(line, f"a file may hold at most {limits.EQUATIONS} equations.")
        found.append(Statement(line, piece))
    return [Statement(s.line, re.sub(r"(?<!\.)\s*[.,]$", "", s.text)) for s in found]


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?m)(?:[#%]|//).*|^ *```.*", "", text)
    text = re.sub(r"(?s)\\begin\{cases\}(.{0,400}?)\\end\{cases\}", _cases, text)
    for line, source in enumerate(text.split("\n"), start=1):
        _require_short(source.strip(), line)
        pieces = re.split(r"\\\\(?:\[\w+\])?|(?<!\\);|,\s*\\q?quad|\\$", source)
        for piece in filter(str.strip, pieces):
            if piece := respelled(piece):
                yield line, piece


def _cases(found: re.Match[str]) -> str:
    """LaTeX's `a & if c \\\\ b & otherwise` as `a if c else b`, keeping the count of lines."""
    formula = ""
    for row in filter(str.strip, found[1].split("\\\\")):
        value, _, condition = " ".join(row.split()).partition("&")
        value = value.strip(" ,")
        if re.search("otherwise|else", condition):
            return f"({formula}{value})" + "\n" * found[0].count("\n")
        condition = re.sub(r"\\text\{\s*(if|for)\s*\}|\bif\b", "", condition).strip(" ,.")
        condition = re.sub("(?<![<>=!])=(?!=)", "==", condition)
        formula += f"{value} if {condition} else "
    return f"({formula}0)" + "\n" * found[0].count("\n")


def _continues(before: str, piece: str) -> bool:
    """Whether `piece` is the rest of an equation that began on an earlier line."""
    if piece[0] == "=" or before[-1] == "=":
        return True
    unclosed = sum(map(before.count, "([{")) > sum(map(before.count, ")]}"))
    states = re.search(r"(?<![<>=!])=(?!=)", re.sub(r"\{[^{}]*\}", "", piece))
    return not states and (unclosed or before[-1] in "+-*/@·" or piece[0] in "+-*/@·")


def _require_short(text: str, line: int) -> None:
    if len(text) > limits.LINE_CHARACTERS:
        raise RuleError(
            line, f"an equation may have at most {limits.LINE_CHARACTERS:,} characters."
        )
