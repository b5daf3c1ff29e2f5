"""The tree that a line is parsed into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction


@dataclass(frozen=True)
class Span:
    """The indices `start:stop`."""

    start: int | None = None
    stop: int | None = None

    def __str__(self) -> str:
        return f"{self.start or ''}:{'' if self.stop is None else self.stop}"

    def within(self, axis: range) -> range:
        stop = axis.stop if self.stop is None else min(self.stop, axis.stop)
        return range(max(self.start or 0, axis.start), stop)


@dataclass(frozen=True)
class Shift:
    """An index such as `k - 1` or `i + j`."""

    left: "Index"
    sign: str
    right: "Index"

    def __str__(self) -> str:
        return f"{self.left}{self.sign}{self.right}"


Index = int | str | Span | Shift  # a text is a letter


@dataclass(frozen=True)
class Ref:
    """A named value, such as `alpha`, `W` or `a1[k,0]`."""

    name: str
    indices: tuple[Index, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}[{','.join(map(str, self.indices))}]" if self.indices else self.name


@dataclass(frozen=True)
class Partial:
    """The derivative of one value by another."""

    of: Ref
    by: Ref

    @property
    def ref(self) -> Ref:
        """As a name that a line can define."""
        return Ref(f"d{self.of.name}/d{self.by.name}", self.of.indices + self.by.indices)


@dataclass(frozen=True)
class Pick:
    """Entries of a formula, as in `(W.T @ d)[k]`."""

    value: "Expression"
    indices: tuple[Index, ...]


@dataclass(frozen=True)
class Apply:
    """An operator or a function, applied to its operands."""

    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Sum:
    letter: str
    over: str | range | None  # None: every value for which the term's indices are in range
    term: "Expression"


@dataclass(frozen=True)
class Choice:
    """`then` where the comparison of two indices holds, else `otherwise`."""

    left: Index
    comparison: str
    right: Index
    then: "Expression" = Fraction(1)
    otherwise: "Expression" = Fraction(0)


@dataclass(frozen=True)
class Blank:
    """The `...` of a template."""


Expression = Fraction | Ref | Partial | Pick | Apply | Sum | Choice | Blank


@dataclass(frozen=True, eq=False)
class Equation:
    line: int
    target: Ref
    value: Expression = field(repr=False)
    loose: tuple[str, ...] = ()  # letters that neither the target nor a sum binds
    steps: tuple[Expression, ...] = ()  # the middle sides of `a = b = c`
    parameter: str | None = None  # the u of `f(u) = ...`, whose target is named `f()`

    @property
    def is_identity(self) -> bool:
        """Whether the left side is a formula, as in σ′(z) = h (1 − h). That is then a step."""
        return self.target.name.endswith(")") and not self.target.name.endswith("()")

    def applied(self, side: Expression, argument: Expression) -> Expression:
        """One side of a function's equation, with `argument` for its parameter."""
        uses = (x for x in parts(side) if isinstance(x, Ref) and x.name == self.parameter)
        changes = {id(x): Pick(argument, x.indices) if x.indices else argument for x in uses}
        return substitute(side, changes)


@dataclass(frozen=True)
class Declaration:
    """One name on an `input`, `target`, `weights` or `range` line of a network file."""

    line: int
    role: str
    name: str
    axes: tuple[range | str, ...]  # a text names a range
    kind: str | None = None  # such as one-hot


def parts(expression: Expression) -> Iterator[Expression]:
    """`expression` and every formula within it, from left to right."""
    yield expression
    match expression:
        case Apply(_, operands):
            for operand in operands:
                yield from parts(operand)
        case Sum(term=inner) | Pick(value=inner):
            yield from parts(inner)
        case Choice(then=then, otherwise=otherwise):
            yield from parts(then)
            yield from parts(otherwise)


def substitute(expression: Expression, changes: Mapping[int, Expression]) -> Expression:
    """`expression` with some parts replaced. `changes` is keyed by their `id`."""
    if id(expression) in changes:
        return changes[id(expression)]
    match expression:
        case Apply(operator, operands):
            return Apply(operator, tuple(substitute(operand, changes) for operand in operands))
        case Sum(letter, over, term):
            return Sum(letter, over, substitute(term, changes))
        case Pick(value, indices):
            return Pick(substitute(value, changes), indices)
        case Choice(then=then, otherwise=otherwise):
            then, otherwise = substitute(then, changes), substitute(otherwise, changes)
            return replace(expression, then=then, otherwise=otherwise)
    return expression
