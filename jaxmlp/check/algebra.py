"""Exact rational functions on SymPy's sparse polynomials, with a bound on the work.

A value is kept as a product of powers of polynomials. Products then cost nothing and cancel
without a greatest common divisor, whose running time could not be bounded. Only sums expand.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from sympy.polys.rings import PolyElement, PolyRing

from jaxmlp.check.limits import Budget

MAX_BITS = 1_000  # of a coefficient, which keeps it within a float's range
MAX_POWER = 1_000
MAX_PRODUCT = 20_000  # pairs of terms, so that one huge line cannot spend the whole budget


class Undecided(Exception):
    """The value is not a rational function, or is too large a one."""


def _require_small(numbers: Iterable[int]) -> None:
    if max(map(abs, numbers), default=0).bit_length() > MAX_BITS:
        raise Undecided


@dataclass(frozen=True)
class Ratio:
    """`scale` times each polynomial in `powers` to its power, which may be negative."""

    scale: Fraction
    powers: dict[PolyElement, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_small([self.scale.numerator, self.scale.denominator])
        if any(abs(power) > MAX_POWER for power in self.powers.values()):
            raise Undecided

    def at(self, variable: Callable[[int], np.ndarray]) -> np.ndarray:
        """The value in floating point, given each variable's values by its place in the ring."""
        value = np.full_like(variable(0), float(self.scale))
        for polynomial, power in self.powers.items():
            total: Any = 0
            for monomial, coefficient in polynomial.items():
                used = itertools.compress(itertools.count(), monomial)
                total += float(coefficient) * math.prod(variable(i) ** monomial[i] for i in used)
            value = value * total**power
        return value


ZERO, ONE, MINUS_ONE = (Ratio(Fraction(number)) for number in (0, 1, -1))


@dataclass
class Algebra:
    ring: PolyRing
    budget: Budget

    def mul(self, x: Ratio, y: Ratio) -> Ratio:
        self.budget.spend(1 + len(x.powers) + len(y.powers))
        if not (x.scale and y.scale):
            return ZERO
        powers = dict(x.powers)
        for factor, power in y.powers.items():
            powers[factor] = powers.get(factor, 0) + power
        return Ratio(x.scale * y.scale, {f: power for f, power in powers.items() if power})

    def pow(self, x: Ratio, y: Ratio) -> Ratio:
        self.budget.spend(1 + len(x.powers))
        power = y.scale.numerator
        bits = max(x.scale.numerator.bit_length(), x.scale.denominator.bit_length()) - 1
        if y.powers or y.scale != power or abs(power) * max(bits, 1) > MAX_BITS:
            raise Undecided
        if power < 0 and not x.scale:
            raise Undecided
        return Ratio(x.scale**power, {f: p * power for f, p in x.powers.items() if power})

    def add(self, x: Ratio, y: Ratio) -> Ratio:
        if not (x.scale and y.scale):
            return x if x.scale else y
        shared = {f: min(x.powers.get(f, 0), y.powers.get(f, 0)) for f in x.powers | y.powers}
        denominator = math.lcm(x.scale.denominator, y.scale.denominator)
        common = Ratio(Fraction(1, denominator), {f: p for f, p in shared.items() if p})
        inverse = self.pow(common, MINUS_ONE)
        total = self.expand(self.mul(x, inverse)) + self.expand(self.mul(y, inverse))
        return self.mul(common, self.factor(total))

    def subtract(self, x: Ratio, y: Ratio) -> Ratio:
        return self.add(x, self.mul(MINUS_ONE, y))

    def expand(self, x: Ratio) -> PolyElement:
        """`x` as one polynomial with whole coefficients."""
        if x.scale.denominator != 1 or any(power < 0 for power in x.powers.values()):
            raise Undecided
        product = self.ring(x.scale.numerator)
        for factor, power in sorted(x.powers.items(), key=lambda item: len(item[0])):
            for _ in range(power):
                if (pairs := len(product) * len(factor)) > MAX_PRODUCT:
                    raise Undecided
                self.budget.spend(2 + pairs)
                product = product * factor
                _require_small(product.values())
        return product

    def factor(self, polynomial: PolyElement) -> Ratio:
        """Take out the content, the sign and the common monomial, so that equal factors match."""
        if not polynomial:
            return ZERO
        self.budget.spend(5 + 2 * len(polynomial))
        content = math.gcd(*polynomial.values()) * (1 if polynomial[max(polynomial)] > 0 else -1)
        common = tuple(map(min, zip(*polynomial, strict=True)))
        powers = {x: power for x, power in zip(self.ring.gens, common, strict=True) if power}
        if len(polynomial) > 1:
            divide = self.ring.monomial_ldiv
            rest = {divide(monomial, common): c // content for monomial, c in polynomial.items()}
            _require_small(rest.values())
            powers[polynomial.new(rest)] = 1
        return Ratio(Fraction(int(content)), powers)
