"""Telling a homework's sentences from its equations."""

import re
from collections.abc import Collection

from jaxmlp.check.language.lines import without_comments
from jaxmlp.check.language.names import FUNCTION_NAMES, PLAIN_DEFINITION
from jaxmlp.check.language.notation import GREEK

INLINE = re.compile(r"(?<!\$)\$([^$]+)\$|\\\((.{1,500}?)\\\)")
TEXT_COMMAND = re.compile(
    r"\\(?:(?:sub)*section\*?|paragraph|title|author|date|item|noindent|emph|(?:inter)?text\w*)"
    r"|\\(?:eq)?ref\{[^{}]*\}|\\\\|^\s*\*\*|(?<=[.:])\*\*|\*\*\s*$"
)
# It starts with a word, perhaps after a list's mark. Its only slash is as in "and/or".
SENTENCE = re.compile(
    r"[\s{,.]*(?:[0-9]+[.)] |\(\w\) |\((?=[A-Z]))?[^\W\d_]"
    r"(?:[^\W_]|[-\s.,:;!?(){}'\"’“”–—~]|(?<=[a-z]{2})/(?=[a-z]{2}))*"
)
CODE = re.compile(r"\s*(?:for \w+ in|while|if|elif|else)\b.*:\s*$")  # it governs the lines below
ASSIGNMENT = re.compile(r"(?<![<>!])=|←|\\leftarrow|\\gets")
# Inline facts that define nothing: k = 1, ..., 4 and Σ t = 1 and tanh′ = 1 − tanh².
ASIDE = re.compile(r"\s*(?:\w\s*=\s*\d\s*(?:,|\.\.)|\\sum|\\\w+'\s*=)")


def without_prose(text: str, names: Collection[str]) -> tuple[str, list[int]]:
    """`text` with each sentence cut down to its inline equations, and the lines of those."""
    lines, found = without_comments(text).split("\n"), []
    symbols = {*names, *PLAIN_DEFINITION.findall(text), *FUNCTION_NAMES, *GREEK.values()}
    brackets, unfinished = 0, False
    for number, line in enumerate(lines, start=1):
        if brackets <= 0 and not unfinished and _is_prose(line, symbols):
            inline = ("".join(groups) for groups in INLINE.findall(line))
            equations = [x for x in inline if ASSIGNMENT.search(x) and not ASIDE.match(x)]
            lines[number - 1] = "; ".join(equations)
            found.append(number)
        elif line.strip():
            brackets += sum(map(line.count, "([")) - sum(map(line.count, ")]"))
            brackets += line.count("\\]") - line.count("\\[")  # these only open a display
            unfinished = bool(re.search(r"(?:[-+*/@=]|(?<!\\)\\)$", line.rstrip()))
    return "\n".join(lines), found


def _is_prose(line: str, symbols: Collection[str]) -> bool:
    """Whether, its inline maths apart, the line has no operator, and has a word that is no name."""
    if line.strip() in (r"\maketitle", r"\newpage"):
        return True
    outside = TEXT_COMMAND.sub(" ", INLINE.sub(" ", line))
    words = re.findall(r"\b[A-Za-z]{2,}\b(?!\()", outside)
    plain = SENTENCE.fullmatch(outside) and not CODE.match(outside)
    return bool(plain) and any(word not in symbols for word in words)
