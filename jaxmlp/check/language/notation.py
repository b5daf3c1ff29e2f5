"""From a file to its statements, with LaTeX, Unicode and NumPy's spellings made one."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from jaxmlp.check import limits
from jaxmlp.check.limits import RuleError
from jaxmlp.errors import InputError
from jaxmlp.files import user_path

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma "
    "sigma tau upsilon phi chi psi omega"
)
GREEK = dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK_NAMES.split(), strict=True))
GREEK |= {letter.upper(): name.title() for letter, name in GREEK.items()}

OWN_FUNCTION = "ƒ"

SPELLINGS = {
    "-": r"− – — ‐ ‑",
    "*": r"⊙ ∘ ○ ∗ \odot \circ \ast",
    "·": r"⋅ • ∙ × \cdot \times",
    "⊗": r"\otimes",
    "/": r"÷ ∕ ⁄ \div",
    "=": r"← ⟵ → ⇐ ≔ ≡ := \leftarrow \longleftarrow \Leftarrow \gets \to \coloneqq "
    r"\equiv \triangleq",
    "<=": r"≤ \le \leq",
    ">=": r"≥ \ge \geq",
    "!=": r"≠ \ne \neq",
    "<": r"\lt",
    ">": r"\gt",
    "'": r"′ ’ ʹ \prime",
    "T": r"⊤ \top \intercal",
    "Σ": r"∑ \sum \Sigma",
    "∂": r"\partial",
    "∇": r"\nabla",
    "Δ": "∆",
    "‖": r"\| || \lVert \rVert \Vert",
    " in ": r"∈ \in",
    " sqrt ": "√",
    "(": r"\left[ \left\{ \{",
    ")": r"\right] \right\} \}",
    r"\frac": r"\dfrac \tfrac",
    "_": r"\_",
    " l": r"\ell",
    " ": r"\, \; \: \! ~ \quad \qquad \( \) \[ \] $ & `",
    "": r"\left \right \big \Big \bigg \Bigg \bigl \bigr \Bigl \Bigr \biggl \biggr \limits "
    r"\nolimits \displaystyle \nonumber \notag \item",
}
_SPELLED = {old: new for new, olds in SPELLINGS.items() for old in olds.split()}
_SPELLED |= {f"\\{name}": f" {letter}" for letter, name in GREEK.items() if name != "Sigma"}
_SYMBOLS = "|".join(
    re.escape(old) + "(?![A-Za-z])" * (old[0] == "\\" and old[-1].isalpha())
    for old in sorted(_SPELLED, key=len, reverse=True)
)

_FONTS = r"math(?:bf|rm|it|sf|tt|cal|bb|ds|op|rel)|boldsymbol|bm|vec|text(?:bf|rm|it)?|operatorname"
_SLOPED = "sigmoid|tanh|relu|leaky_relu|softplus"
_SYNONYMS = {"sgn": "sign", "maximum": "max", "matmul": "dot", "identity": "eye"}
_CALLED = r"(?=\s*['(]|\^\{?2\}?\s*\()"
_BRACED = r"\{((?:[^{}]|\{[^{}]*\})*)\}"

Rewrite = tuple[str, str | Callable[[re.Match[str]], str]]
REWRITES: list[Rewrite] = [
    # LaTeX: its layout goes, and its commands become symbols or plain names.
    (r"\\(?:begin|end|label|tag|usepackage|documentclass)(?:\[[^\]]*\])?\{[^{}]*\}", " "),
    (_SYMBOLS, lambda found: _SPELLED[found[0]]),
    *[(rf"\\(?:{_FONTS})(?:\s*{_BRACED}|\s+(\w))", r" \1\2")] * 2,  # fonts may nest
    (r"\\(?:wide)?hat\s*(?:\{\s*(\w+)\s*\}|(\w))", r" \1\2hat"),
    (r"\\(?:boxed|ensuremath)|\\ ", " "),
    (r"\\frac\s*([0-9])\s*([0-9])", r"\\frac{\1}{\2}"),
    (r"\\(?!frac)([A-Za-z]+)", r" \1"),
    (r"\\frac\{\s*∂\s*\}(\{∂(?:[^{}]|\{[^{}]*\})*\})\s*(\w+)", r"\\frac{∂\2}\1"),
    # What stands around an equation: a list's number, a title, "for all k".
    (r"^\s*(?:[0-9]+[.)]|\(\w\)|[-*·]|[A-Za-z][A-Za-z0-9 ]*:)\s+(?=[^\s=].*=)", ""),
    (r"(?:∀|\bfor ?(?:all|each|every)\b)\s*\w(?:\s*,\s*\w)*[\s.,]*$", ""),
    (r"(?<=\w) ?\((new|old)\)", r"_\1"),
    (r"\^\{\s*\*\s*(?=[0-9])", "^{"),
    # Scripts and indices close up to their name.
    (r"(?<=[_^∇Δ])\s+|(?<=[^\s=])\s+(?=_\{|\^)", ""),
    (r"\^\{\s*(?:[(\[][^{}]*|new|old)\s*\}", lambda found: found[0].replace(" ", "")),
    (r"\^\{\s*'\s*\}|\^'", "'"),
    (r"\^\{([(\[]\w+[)\]]),?T\}", r"^{\1}^T"),
    (r"(?<=[\w)\]])\s+(?=\[\w(?:,\s*\w)*\])", ""),
    # Other names for functions, and MATLAB's .*
    (r"\b(?:np|numpy|jnp|torch|math)\.|(?<![0-9])\.(?=[*/^])", ""),
    (r"(?i)\bleaky[ _]?relu\b", "leaky_relu"),
    (rf"(?i)\b(?:{_SLOPED}|softmax){_CALLED}", lambda found: found[0].lower()),
    (rf"(?:σ|\bsigma|\blogistic|\bexpit){_CALLED}", " sigmoid"),
    (rf"\b(?:d_?({_SLOPED})|({_SLOPED})_?(?:prime|deriv|derivative|grad))(?=\s*\()", r"\1\2'"),
    (r"Σ(?=\s*\(.*\bfor\b)", " sum"),
    (r"\bln(?=\s*[({]|\s+[^\W\d])", "log"),
    (rf"\b(?:{'|'.join(_SYNONYMS)})(?=\s*\()", lambda found: _SYNONYMS[found[0]]),
    # Indicators, norms, gradients, and R's arrow.
    (r"\b[1I]\s*_?(?:\{([^{}]*[<>=][^{}]*)\}|\[((?:[^\[\]]|\[\w*\])*[<>=][^\[\]]*)\])", r"(\1\2)"),
    (r"‖([^‖]*)‖(?:_\{?[2F]\}?)?", r" norm(\1)"),
    (r"\|([^|]*)\|", r" abs(\1)"),
    (rf"∇_(?:{_BRACED}|(\w+))\s*(\w+)", r"∂\3/∂\1\2 "),
    ("∇", "∂E/∂"),
    (r"^([^=<]*)<-", r"\1="),
]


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


def with_operators(
    text: str, values: Collection[str], defined: Collection[str], functions: Collection[str]
) -> str:
    """`text` with its own functions marked, and `dE/dW` and `sum_n` as operators if not names."""

    def derivative(found: re.Match[str]) -> str:
        known = found[2] in values or found[2].partition("_")[0] in values
        return f"∂{found[1]}{found[3]}∂" if known and f"d{found[2]}" not in defined else found[0]

    text = re.sub(r"\bd ?((\w+)(?:\[[^\]]*\])?)(\s*(?:/|\}\s*\{)\s*)d ?(?=\w)", derivative, text)
    for name in functions:
        text = re.sub(rf"\b{name}(?='?\()", OWN_FUNCTION + name, text)
    return re.sub(
        r"\bsum(_[a-z]\b|_\{)", lambda sum_: sum_[0] if sum_[0] in defined else f"Σ{sum_[1]}", text
    )


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?m)(?:[#%]|//).*|^ *```.*", "", text)
    text = re.sub(r"(?s)\\begin\{cases\}(.{0,400}?)\\end\{cases\}", _cases, text)
    for line, source in enumerate(text.split("\n"), start=1):
        _require_short(source.strip(), line)
        pieces = re.split(r"\\\\(?:\[\w+\])?|(?<!\\);|,\s*\\q?quad|\\$", source)
        for piece in filter(str.strip, pieces):
            piece = _plain_letters(piece)
            for pattern, replacement in REWRITES:
                piece = re.sub(pattern, replacement, piece)
            if piece := piece.strip():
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


def _plain_letters(text: str) -> str:
    """Raised and lowered characters as `^{...}` and `_{...}`, and styled letters as plain ones."""
    scripts = {"<super>": "^{%s}", "<sub>": "_{%s}", "<fraction>": "(%s)"}
    text = "".join(
        scripts.get(unicodedata.decomposition(c).partition(" ")[0], "%s") % c
        for c in text
        if unicodedata.category(c) != "Cf"  # such as the space of no width
    )
    raised, lowered = r"\^\{[^\0-\x7fᵀ]\}", r"_\{[^\0-\x7f]\}"
    for run, mark in ((raised, "^"), (lowered, "_")):
        text = re.sub(f"(?:{run}){{2,}}", lambda c, m=mark: f"{m}{{{c[0][2::4]}}}", text)  # type: ignore[misc]
    text = unicodedata.normalize("NFKD", text).replace("\N{COMBINING CIRCUMFLEX ACCENT}", "hat")
    return unicodedata.normalize("NFC", text)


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
