"""The tree that an equation is parsed into."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

Index = int | str  # a number or a letter


@dataclass(frozen=True)
class Ref:
    """A named value, such as `alpha` or `a1[k,0]`."""

    name: str
    indices: tuple[Index, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}[{','.join(map(str, self.indices))}]" if self.indices else self.name


@dataclass(frozen=True)
class Partial:
    """The derivative of one of the network's values by another. Only derivations may use it."""

    of: Ref
    by: Ref


@dataclass(frozen=True)
class Apply:
    """One of + - * / ** neg exp log sigmoid, applied to its operands."""

    operator: str
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Sum:
    letter: str
    over: str | range
    term: "Expression"


@dataclass(frozen=True)
class Choice:
    """`then` where the comparison of two indices holds, else `otherwise`."""

    left: Index
    comparison: str
    right: Index
    then: "Expression" = Fraction(1)
    otherwise: "Expression" = Fraction(0)


Expression = Fraction | Ref | Partial | Apply | Sum | Choice


@dataclass(frozen=True)
class Equation:
    line: int
    target: Ref
    value: Expression = field(repr=False)
    loose: str | None = None  # an output's letter that neither the target nor a sum binds


def references(expression: Expression) -> Iterator[Ref]:
    """Every named value in `expression`, from left to right."""
    match expression:
        case Ref():
            yield expression
        case Apply(_, operands):
            for operand in operands:
                yield from references(operand)
        case Sum(_, _, term):
            yield from references(term)
        case Choice(then=then, otherwise=otherwise):
            yield from references(then)
            yield from references(otherwise)


def substitute(expression: Expression, changes: Mapping[int, Ref]) -> Expression:
    """`expression` with some references replaced. `changes` is keyed by their `id`."""
    match expression:
        case Apply(operator, operands):
            return Apply(operator, tuple(substitute(operand, changes) for operand in operands))
        case Sum(letter, over, term):
            return Sum(letter, over, substitute(term, changes))
        case Choice(then=then, otherwise=otherwise):
            then, otherwise = substitute(then, changes), substitute(otherwise, changes)
            return replace(expression, then=then, otherwise=otherwise)
    return changes.get(id(expression), expression)
