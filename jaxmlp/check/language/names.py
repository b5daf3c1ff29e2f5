"""Reading a symbol such as `a^{(1)}_{kn}`, `W_2` or `h_k^2`, given the names that exist."""

import copy
import difflib
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from jaxmlp.check.language.expressions import Apply, Expression, Index, Ref, Shift
from jaxmlp.check.language.notation import GREEK
from jaxmlp.check.limits import Fault
from jaxmlp.errors import unknown

LOSS = "E"
LOSS_NAMES = ("loss", "E", "L", "J", "C", "Loss", "cost", "Cost", "error", "Error", "l")
RATE_NAMES = ("alpha", "eta", "lr", "learning_rate")
FUNCTION_NAMES = (
    "sigmoid",
    "tanh",
    "relu",
    "leaky_relu",
    "softplus",
    "softmax",
    "exp",
    "log",
    "sqrt",
    "outer",
    "diag",
)
TARGET_NAMES = ("y", "t", "l", "target")
OUTPUT_NAMES = ("yhat", "y_hat", "y_pred")
PLAIN_DEFINITION = re.compile(r"(?m)^ *(\w+)(?:\[.{0,20}\])? *=")
LONGEST = 60  # characters in a symbol
# Where one name may end and the next begin: after a Greek letter, a capital, a digit or a script.
SEAMS = re.compile(r"(?:[α-ωA-Z0-9}]|(?<=_)\w)(?=[^\W\d_])")


@dataclass(frozen=True)
class Symbol:
    """A symbol's parts: in `W^{(2)}_{ij}` the base is W, the layer 2, and the subscript ij."""

    text: str
    base: str
    layer: str
    subscripts: tuple[str, ...]
    power: str  # a raised digit, which is a power or a layer

    @classmethod
    def of(cls, text: str) -> "Symbol":
        if len(text) > LONGEST:
            raise Fault(f"a name with its scripts may have at most {LONGEST} characters.")
        base = re.match(r"_*[^_^]*", text)[0]  # type: ignore[index]
        layer, power, subscripts = "", "", []
        for mark, braced, bare in re.findall(r"([_^])(?:\{(.*?)\}|([^_^]+))", text[len(base) :]):
            if mark == "_":
                subscripts += [piece.replace(" ", "") for piece in (braced or bare).split(",")]
            elif re.fullmatch(r"\d", braced) or re.fullmatch(r"\d|\(\d\)", bare):
                layer += "^" * bool(power)  # no name has two, so this is several run together
                power = braced or bare
            else:
                label = (braced or bare).strip("()[]")
                layer += {"t+1": "new", "+": "new", "t": "", "old": ""}.get(label, label)
        return cls(text, base, layer, tuple(s for s in subscripts if s != "old"), power)

    def name(self, subscripts: int, raised: bool = False) -> str:
        """The name that takes in so many of the subscripts, and perhaps the raised digit."""
        layer = self.layer + self.power.strip("()") * raised
        pieces = (s if s.isdigit() else f"_{s}" for s in self.subscripts[:subscripts])
        return _spelled(self.base + "".join(pieces) + layer)

    def indices(self, subscripts: int) -> tuple[Index, ...] | None:
        """The indices in the other subscripts, if they can be indices."""
        found = [subscript_indices(piece) for piece in self.subscripts[subscripts:]]
        run_together = len(found) > 1 and any(len(indices or ()) > 1 for indices in found)  # h_kx_i
        return None if None in found or run_together else sum(filter(None, found), ())


def subscript_indices(piece: str) -> tuple[Index, ...] | None:
    """`kn` as two indices, and `k+1` as one. A longer word is part of a name."""

    def one(character: str) -> Index:
        return int(character) if character in "0123456789" else character

    if re.fullmatch(r"\w[-+]\w", piece):
        return (Shift(one(piece[0]), piece[1], one(piece[2])),)
    return tuple(map(one, piece)) if re.fullmatch(r"\w[^\WA-Z]?", piece) else None


class Names:
    """The names of a network and of a file's own lines."""

    def __init__(self, given: Iterable[str] = (), aliases: dict[str, str] | None = None) -> None:
        self.given = set(given)
        self.aliases = aliases or {}  # other names for the rate and the target
        self.aliased: dict[str, str] = {}  # those of them that the file uses
        self.lines: dict[str, int] = {}  # where it first does so
        self.read: set[str] = set()  # the names that it uses as they are
        self.known: list[str] = []
        self.verbatim: Collection[str] = ()  # the file's own, though they look like other names
        self._by_key: dict[str, str] = {}
        self._lettered: set[str] = set()  # textbooks write δ_k for one layer and δ_j for another
        self._subscripted: dict[str, Symbol] = {}
        for name in given:
            self.add(name)

    def add(self, name: str) -> None:
        if name not in self.known:
            self.known.append(name)
            self._by_key.setdefault(_key(name), name)

    def define(self, symbol: Symbol, letters: Collection[str]) -> None:
        """Take note of a line's left side. `letters` are the indices on its right."""
        ref = self.new(symbol, letters)
        if ref.indices and ref.name not in self.given:
            first = self._subscripted.setdefault(ref.name, symbol)
            if all(isinstance(i, str) for i in ref.indices) and first.text != symbol.text:
                for twin in (first, symbol):
                    self._lettered.add(_key(twin.name(len(twin.subscripts), raised=True)))
        self.add(ref.name)

    def new(self, symbol: Symbol, letters: Collection[str]) -> Ref:
        """The reading of a symbol that need not exist yet."""
        count = len(symbol.subscripts)
        if symbol.text in self.verbatim:
            return Ref(symbol.text)
        if lettered := self._letter_named(symbol):
            return lettered
        if self._find(symbol.name(count, raised=True)) is None:
            for taken in range(count):
                name, indices = symbol.name(taken, raised=True), symbol.indices(taken)
                used = [i for i in indices or () if isinstance(i, str)]
                layered = symbol.subscripts[taken].isdigit() and self._find(name) not in self.given
                if indices and not layered and all(letter in letters for letter in used):
                    return Ref(self._find(name) or name, indices)
        plain = _spelled(symbol.text)
        if plain.isidentifier() and "old" not in plain and self._find(plain) not in self.given:
            return Ref(plain if plain in self.known else self._find(plain, own=False) or plain)
        name = symbol.name(count, raised=True)
        return Ref(self._find(name) or name)

    def resolve(self, symbol: Symbol) -> Expression:
        """The one meaning of a symbol on the right side."""
        if symbol.text in self.verbatim:
            return Ref(symbol.text)
        if lettered := self._letter_named(symbol):
            return lettered
        if (plain := _spelled(symbol.text)) in self.known:
            self.read.add(plain)
            return Ref(plain)
        for aliases in ({}, self.aliases):
            readings = self._readings(symbol, aliases)
            if len(readings) > 1:
                raise Fault(
                    f"{symbol.text} could mean {' or '.join(readings)}. Write one of those."
                )
            if readings:
                return readings.popitem()[1]
        if symbol.base == "δ" and len(pair := symbol.indices(0) or ()) == 2:
            return Ref("delta", pair)
        name = symbol.name(len(symbol.subscripts) * (symbol.indices(0) is None))
        choices = [known[:20] for known in self.known]
        choices += difflib.get_close_matches(name, FUNCTION_NAMES, n=1, cutoff=0.7)
        raise Fault(str(unknown("name", name[:40], choices)))

    def separated(self, text: str) -> str | None:
        """`text` with spaces put in, if it is known names run together: αδ, Wx, h_kx_i."""
        if len(text) > LONGEST or self._resolves(text):
            return text
        for seam in list(SEAMS.finditer(text))[::-1]:
            if self._resolves(first := text[: seam.end()]):
                others = self.separated(text[seam.end() :])
                return others and f"{first} {others}"
        return None

    def _resolves(self, text: str) -> bool:
        trial = copy.copy(self)  # which leaves no record of the names that it met
        trial.aliased, trial.read = {}, set()
        try:
            trial.resolve(Symbol.of(text))
        except Fault:
            return False
        return True

    @contextmanager
    def including(self, name: str | None) -> Iterator[None]:
        """Know a function's parameter for the length of its line."""
        before = self.known, self._by_key
        self.known, self._by_key = list(self.known), dict(self._by_key)
        if name:
            self.add(name)
        yield
        self.known, self._by_key = before

    def exists(self, symbol: Symbol) -> bool:
        return self._find(symbol.name(len(symbol.subscripts), raised=True)) is not None

    def _readings(self, symbol: Symbol, aliases: dict[str, str]) -> dict[str, Expression]:
        readings: dict[str, Expression] = {}
        for raised in (False, True) if symbol.power else (False,):
            if readings and symbol.power.isdigit():  # h^2 is a power wherever h exists
                break
            for taken in range(len(symbol.subscripts) + 1):
                written, indices = symbol.name(taken, raised), symbol.indices(taken)
                if indices is None or not (name := self._find(written) or aliases.get(written)):
                    continue
                if written in aliases:
                    self.aliased[written] = name
                else:
                    self.read.add(name)
                ref = Ref(name, indices)
                if symbol.power and not raised:
                    power = Fraction(symbol.power.strip("()"))
                    readings[f"{ref}**{power}"] = Apply("**", (ref, power))
                else:
                    readings[str(ref)] = ref
        return readings

    def _letter_named(self, symbol: Symbol) -> Ref | None:
        name = symbol.name(len(symbol.subscripts), raised=True)
        if symbol.subscripts and _key(name) in self._lettered:
            return Ref(name, symbol.indices(len(symbol.subscripts) - 1) or ())
        return None

    def _find(self, name: str, own: bool = True) -> str | None:
        if name in self.known:
            return name
        found = self._by_key.get(_key(name))
        return found if own or found in self.given else None


def lookalikes(text: str, given: Collection[str]) -> set[str]:
    """Names that `text` defines and that also spell another name, such as O_2 beside O2."""
    defined = PLAIN_DEFINITION.findall(text)
    first: dict[str, str] = {}
    for name in [*given, *sorted(defined, key=lambda name: name != _spelled(name))]:
        first.setdefault(_key(_spelled(name)), name)
    return set(defined) - set(first.values())


def _spelled(text: str) -> str:
    return "".join(GREEK.get(character, character) for character in text)


def _key(name: str) -> str:
    return name.replace("_", "")
