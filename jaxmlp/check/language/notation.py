"""One spelling for each symbol, whether it came in LaTeX, in Unicode or from NumPy."""

import re
import unicodedata
from collections.abc import Callable, Collection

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
    (r"(?:\\q?quad|&)\s*\\text\{\s*\([A-Za-z ,]+\)\s*\}", " "),  # a reason in the margin
    (_SYMBOLS, lambda found: _SPELLED[found[0]]),
    *[(rf"\\(?:{_FONTS})(?:\s*{_BRACED}|\s+(\w))", r" \1\2")] * 2,  # fonts may nest
    (r"\\(?:wide)?hat\s*(?:\{\s*(\w+)\s*\}|(\w))", r" \1\2hat"),
    (r"\\(?:boxed|ensuremath)|\\ ", " "),
    (r"\\frac\s*([0-9])\s*([0-9])", r"\\frac{\1}{\2}"),
    (r"\\(?!frac)([A-Za-z]+)", r" \1"),
    (r"\\frac\{\s*∂\s*\}(\{∂(?:[^{}]|\{[^{}]*\})*\})\s*(\w+)", r"\\frac{∂\2}\1"),
    # What follows a name or an equation: "for all k", "(new)".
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
    (r"\.astype\(\w+\)|\.copy\(\)|(?<=axis=0), *keepdims=True", ""),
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


def respelled(text: str) -> str:
    text = _plain_letters(text)
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def with_operators(
    text: str, values: Collection[str], defined: Collection[str], functions: Collection[str]
) -> str:
    """`text` with its own functions marked, and `dE/dW` and `sum_n` as operators if not names."""

    def derivative(found: re.Match[str]) -> str:
        known = found[2] in values or found[2].partition("_")[0] in values
        return f"∂{found[1]}{found[3]}∂" if known and f"d{found[2]}" not in defined else found[0]

    for name in defined:
        if "Σ" in name:  # it is the file's own name, and no sum
            text = re.sub(rf"\b{name}\b", name.replace("Σ", GREEK["Σ"]), text)
    text = re.sub(r"\bd ?((\w+)(?:\[[^\]]*\])?)(\s*(?:/|\}\s*\{)\s*)d ?(?=\w)", derivative, text)
    for name in functions:
        text = re.sub(rf"\b{name}(?='?\()", OWN_FUNCTION + name, text)
    return re.sub(
        r"\bsum(_[a-z]\b|_\{)", lambda sum_: sum_[0] if sum_[0] in defined else f"Σ{sum_[1]}", text
    )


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
