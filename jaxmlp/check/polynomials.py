"""Exact polynomials over a growing set of variables, whose powers may be negative."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from jaxmlp.check import limits
from jaxmlp.check.limits import Budget, Exhausted

Power = int | Fraction  # only an exponential has a power that is not whole
Monomial = frozenset[tuple[int, Power]]  # variables by number, each with its power
Polynomial = dict[Monomial, Fraction]
UNIT: Monomial = frozenset()


class Term(NamedTuple):
    coefficient: Fraction
    monomial: Monomial = UNIT

    def times(self, other: "Term") -> "Term":
        if not (coefficient := self.coefficient * other.coefficient):
            return Term(coefficient)
        if _bits(coefficient) > limits.BITS:
            raise Exhausted
        return Term(coefficient, product(self.monomial, other.monomial))

    def raised(self, power: int) -> "Term":
        if abs(power) * (_bits(self.coefficient) - 1) > limits.BITS:
            raise Exhausted
        return Term(self.coefficient**power, raised(self.monomial, power))


def variable(number: int, power: Power = 1) -> Term:
    return Term(Fraction(1), frozenset([(number, power)] if power else []))


def product(first: Monomial, second: Monomial) -> Monomial:
    if not (first and second):
        return first or second
    powers = dict(first)
    for number, power in second:
        if total := powers.pop(number, 0) + power:
            powers[number] = total
    return frozenset(powers.items())


def raised(monomial: Monomial, exponent: int) -> Monomial:
    return frozenset((number, power * exponent) for number, power in monomial if exponent)


def terms(polynomial: Polynomial) -> list[Term]:
    return [Term(coefficient, monomial) for monomial, coefficient in polynomial.items()]


def collect(parts: Iterable[Term]) -> Polynomial:
    sums: Polynomial = {}
    for coefficient, monomial in parts:
        sums[monomial] = sums[monomial] + coefficient if monomial in sums else coefficient
    return {monomial: coefficient for monomial, coefficient in sums.items() if coefficient}


def factor(polynomial: Polynomial, cleared: int = 0) -> tuple[Term, Polynomial]:
    """What all the terms share, and the rest, which is the same for any multiple of `polynomial`.

    The variables in the bit mask `cleared` are also taken out of denominators.
    """
    powers: dict[int, list[Power]] = {}
    for monomial in polynomial:
        for number, power in monomial:
            powers.setdefault(number, []).append(power)
    shared = frozenset(
        (number, min(found))
        for number, found in powers.items()
        if len(found) == len(polynomial) or (cleared >> number & 1 and min(found) < 0)
    )
    inverse = raised(shared, -1)
    rest = {product(monomial, inverse): c for monomial, c in polynomial.items()}
    lead = rest[min(rest, key=sorted)]
    return Term(lead, shared), rest if lead == 1 else {m: c / lead for m, c in rest.items()}


def by_power(polynomial: Polynomial, number: int) -> dict[int, Polynomial]:
    """The coefficient of each power of one variable."""
    groups: dict[int, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        power = int(dict(monomial).get(number, 0))
        groups.setdefault(power, {})[monomial - {(number, power)}] = coefficient
    return groups


def horner(coefficients: dict[int, Polynomial], value: Polynomial, budget: Budget) -> Polynomial:
    """The sum of each coefficient times its power of `value`, over the lowest such power."""
    result: Polynomial = {}
    for power in range(max(coefficients), min(coefficients) - 1, -1):
        budget.spend(1 + len(result) * len(value))
        products = [x.times(y) for x in terms(result) for y in terms(value)]
        result = collect(products + terms(coefficients.get(power, {})))
    return result


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())
