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

# In `a // 2` and `a % m` an operator was meant, and to drop it could make a wrong rule right.
COMMENT = re.compile(
    r"(?m)#.*|^ *(?:```|%|//).*|(?:%|//)(?! *(?:[0-9.]+|[a-zA-Z]) *(?:[-+*/)]|$)).*"
)
# Between two equations on one line: \\, a semicolon, a wide space, an "and", or a new column.
BREAK = re.compile(
    r"\\\\(?:\[\w+\])?|\\$|(?<!\\);|,\s*\\q?quad|\\text\{\s*and\s*\}"
    r"|&(?=[^&=]+&\s*(?:=|\\leftarrow|\\gets))"
)
# Before an equation: a list's mark, a title, or a word that joins it to the last one.
LEAD = re.compile(
    r"(?:(?:[0-9]+[.)]|\(\w\)|[*·]|-(?!\s*(?:∂|\\frac|d\w+\s*/))"
    r"|(?!(?:if|elif|else|while)\b)[A-Za-z][A-Za-z0-9 ]*:"
    r"|(?i:so|then|thus|hence|therefore|where|let|and|finally|we (?:have|get)),?)\s+)+"
    r"(?=[^-+\s=\[])"
)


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


def without_comments(text: str) -> str:
    if len(text) > limits.FILE_CHARACTERS:
        line = text.count("\n", 0, limits.FILE_CHARACTERS) + 1
        raise RuleError(
            line, f"the file passes its limit of {limits.FILE_CHARACTERS:,} characters."
        )
    return COMMENT.sub("", re.sub(r"\r\n?", "\n", text))


def statements(text: str) -> list[Statement]:
    """Each equation or declaration, with the line on which it starts."""
    found: list[Statement] = []
    for line, piece in _pieces(without_comments(text)):
        if found and _continues(found[-1].text, piece):
            start = found.pop()
            line, piece = start.line, f"{start.text} {piece}"
        _require_short(piece, line)
        if len(found) == limits.EQUATIONS:
            raise RuleError(line, f"a file may hold at most {limits.EQUATIONS} equations.")
        found.append(Statement(line, piece))
    return [Statement(s.line, re.sub(r"(?<!\.)\s*[.,]$", "", s.text)) for s in found]


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    text = re.sub(r"(?s)\\begin\{cases\}(.{0,400}?)\\end\{cases\}", _cases, text)
    for line, source in enumerate(text.split("\n"), start=1):
        _require_short(source.strip(), line)
        for piece in filter(str.strip, BREAK.split(source)):
            piece = respelled(piece)
            if (lead := LEAD.match(piece)) and _assigns(piece[lead.end() :]):
                piece = piece[lead.end() :]
            if piece:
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
    return not _assigns(piece) and (unclosed or before[-1] in "+-*/@·" or piece[0] in "+-*/@·")


def _assigns(text: str) -> bool:
    return bool(re.search(r"(?<![<>=!])=(?!=)", re.sub(r"\{[^{}]*\}|axis ?=", "", text)))


def _require_short(text: str, line: int) -> None:
    if len(text) > limits.LINE_CHARACTERS:
        raise RuleError(
            line, f"an equation may have at most {limits.LINE_CHARACTERS:,} characters."
        )
