"""Deciding by exact algebra whether two nodes are equal.

Every node becomes a single term. A sum gets a new variable, which stands for its polynomial, so
nothing is multiplied out until it must be; so does each exponential, logarithm, root and step.
To show that a difference is zero, the deepest sums are written out one by one. Between layers the
problem falls apart, as the coefficient of each weight must vanish by itself, and each part is
solved once. The work then grows with the weights, and not with the paths through them.
"""

import copy
import functools
import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction

from jaxmlp.check import limits
from jaxmlp.check import polynomials as poly
from jaxmlp.check.circuit import Node, ordered
from jaxmlp.check.limits import Budget, Exhausted
from jaxmlp.check.network import Network
from jaxmlp.check.polynomials import Polynomial, Term

Labels = tuple[int, ...] | bool  # the hot label of each row; or whether labels sum to 1
ONE = Term(Fraction(1))
UNDECIDED = (Exhausted, ZeroDivisionError, RecursionError)


@dataclass(frozen=True)
class Variable:
    support: int  # a bit mask of itself and of every variable in its definition, at any depth
    definition: Polynomial | None = None  # of its `degree`-th power; a free variable has none
    degree: int = 1
    depth: int = 0


class Proof:
    """Exact algebra on the nodes of one network, and of one file's rules."""

    def __init__(self, network: Network, labels: Labels) -> None:
        self.budget = Budget(limits.PROOF_WORK)
        self._variables: list[Variable] = []
        self._numbers: dict[Hashable, int] = {}
        self._terms: dict[Node, Term] = {}
        self._vanishing: dict[frozenset, bool] = {}
        self._data = self._exponentials = self._steps = self._opaque = 0  # bit masks
        for row, (*others, last) in enumerate(network.labels if labels else []):
            if isinstance(labels, tuple):
                for place, label in enumerate([*others, last]):
                    self._terms[label] = Term(Fraction(place == labels[row]))
            else:
                parts = [self.term(label).times(Term(Fraction(-1))) for label in others]
                self._terms[last] = self._sum([ONE, *parts])
        for node in network.variables("input", "weight").values():
            self._data |= self._support(self.term(node).monomial)
        try:
            for node in [network.loss, *network.updated.values()]:
                self.term(node)
        except UNDECIDED:
            pass
        self._own = (1 << len(self._variables)) - 1  # the variables of the network itself

    @classmethod
    def start(cls, network: Network, labels: Labels) -> "Proof":
        """A proof with a whole budget, which no other file's work can affect."""
        proof = copy.copy(_prepared(network, labels))
        for name in ("_variables", "_numbers", "_terms", "_vanishing"):
            setattr(proof, name, copy.copy(getattr(proof, name)))
        proof.budget = Budget(limits.PROOF_WORK)
        return proof

    def equal(self, first: Node, second: Node) -> bool | None:
        """Whether two nodes are equal, or None if algebra cannot say."""
        try:
            difference = poly.collect([self.term(first), self.term(-second)])
            if self._vanishes(difference):
                return True
        except UNDECIDED:
            return None
        # Logarithms, roots and steps obey laws that the algebra does not know.
        doubtful = self._opaque | self._steps | (self._exponentials & ~self._own)
        return None if any(self._support(monomial) & doubtful for monomial in difference) else False

    def is_the_networks(self, node: Node) -> bool:
        """Whether each comparison, logarithm and root in `node` is one that the network has."""
        try:
            support = self._support(self.term(node).monomial)
        except UNDECIDED:
            return False
        return not support & (self._steps | self._opaque) & ~self._own

    def term(self, root: Node) -> Term:
        for node in ordered([root], self._terms):
            self._terms[node] = self._convert(node, *(self._terms[x] for x in node.operands))
        return self._terms[root]

    def _convert(self, node: Node, *operands: Term) -> Term:
        match node.operation:
            case "number":
                return Term(node.label)
            case "variable":
                return self._free(node.label)
            case "mark":
                return operands[0]
            case "add":
                return self._sum(operands)
            case "mul":
                return operands[0].times(operands[1])
            case "pow" if not operands[1].monomial:
                power, degree = operands[1].coefficient.as_integer_ratio()
                base = operands[0] if degree == 1 else self._root(operands[0], degree)
                return base.raised(power)
            case "exp":
                return self._exp(operands[0])
            case "step":
                return self._step(operands[0])
        unknown = self._free((node.operation, *operands))
        self._opaque |= self._support(unknown.monomial)
        return unknown

    def _sum(self, parts: Iterable[Term]) -> Term:
        if len(polynomial := poly.collect(parts)) < 2:
            return next(iter(poly.terms(polynomial)), Term(Fraction(0)))
        shared, rest = poly.factor(polynomial, self._exponentials)
        key = frozenset(rest.items())
        if key not in self._numbers and (short := self._as_one_term(rest)):
            return shared.times(short)
        return shared.times(self._define(key, rest))

    def _as_one_term(self, polynomial: Polynomial) -> Term | None:
        """1 − σ and 1 − tanh² are single terms once written out, and so match in any form."""
        if any(self._support(monomial) & self._data for monomial in polynomial):
            return None
        outside, budget = ONE, Budget(60)
        try:
            while len(polynomial) > 1:
                number = self._deepest(polynomial)
                if number is None or (found := self._variables[number]).degree > 1:
                    return None
                powers = poly.by_power(polynomial, number)
                outside = outside.times(poly.variable(number, min(powers)))
                polynomial = poly.horner(powers, found.definition or {}, budget)
        except Exhausted:
            return None
        return outside.times(self._sum(poly.terms(polynomial)))

    def _exp(self, x: Term) -> Term:
        """exp(2a − b) is A² / B, with one variable for the exponential of each monomial."""
        result = ONE
        for monomial, power in self._flat(x).items():
            number = self._number(("exp", monomial))
            self._exponentials |= 1 << number
            result = result.times(
                poly.variable(number, int(power) if power.denominator == 1 else power)
            )
        return result

    def _step(self, x: Term) -> Term:
        """The step of −u is 1 less that of u, except at the kink, where either value is right."""
        if not x.monomial:
            return Term(Fraction(x.coefficient > 0))
        shared, rest = poly.factor(self._flat(x) or {x.monomial: x.coefficient})
        step = self._free(("step", shared.monomial, frozenset(rest.items())))
        self._steps |= self._support(step.monomial)
        return step if shared.coefficient > 0 else self._sum([ONE, step.times(Term(Fraction(-1)))])

    def _root(self, x: Term, degree: int) -> Term:
        root = self._define((x, degree), poly.collect([x]), degree)
        self._opaque |= 1 << self._numbers[x, degree]
        return root

    def _flat(self, x: Term) -> Polynomial:
        """`x` with sums of sums written out, so that their grouping does not matter."""
        self.budget.spend()
        if len(x.monomial) == 1:
            ((number, power),) = x.monomial
            found = self._variables[number]
            if power == found.degree == 1 and found.definition:
                scaled = (part.times(Term(x.coefficient)) for part in poly.terms(found.definition))
                return poly.collect(t for part in scaled for t in poly.terms(self._flat(part)))
        return poly.collect([x])

    def _vanishes(self, polynomial: Polynomial) -> bool:
        if not polynomial:
            return True
        self.budget.spend(len(polynomial))
        shared, rest = poly.factor(polynomial)
        key = frozenset(rest.items())
        if key not in self._vanishing:
            self._vanishing[key] = len(rest) > 1 and self._cancels(rest)
        factors = (self._variables[number] for number, power in shared.monomial if power > 0)
        return self._vanishing[key] or any(
            self._vanishes(found.definition) for found in factors if found.definition
        )

    def _cancels(self, polynomial: Polynomial) -> bool:
        if (deepest := self._deepest(polynomial)) is None:
            return False
        if len(parts := self._independent_parts(polynomial)) > 1:
            return all(map(self._vanishes, parts))
        found = self._variables[deepest]
        remainders: dict[int, dict[int, Polynomial]] = {}
        for power, coefficient in poly.by_power(polynomial, deepest).items():
            remainders.setdefault(power % found.degree, {})[power // found.degree] = coefficient
        value = found.definition or {}
        return all(self._vanishes(poly.horner(p, value, self.budget)) for p in remainders.values())

    def _independent_parts(self, polynomial: Polynomial) -> list[Polynomial]:
        """The coefficients of the free variables that no sum in `polynomial` holds."""
        held = 0
        for number in _numbers_in(polynomial):
            held |= self._variables[number].support * bool(self._variables[number].depth)
        parts: dict[poly.Monomial, Polynomial] = {}
        for monomial, coefficient in polynomial.items():
            free = frozenset(entry for entry in monomial if not held >> entry[0] & 1)
            parts.setdefault(free, {})[monomial - free] = coefficient
        return list(parts.values())

    def _deepest(self, polynomial: Polynomial) -> int | None:
        depths = [(self._variables[number].depth, number) for number in _numbers_in(polynomial)]
        depth, number = max(depths, default=(0, 0))
        return number if depth else None

    def _support(self, monomial: poly.Monomial) -> int:
        support = 0
        for number, _ in monomial:
            support |= self._variables[number].support
        return support

    def _number(self, key: Hashable) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._variables)
            self._variables.append(Variable(1 << len(self._variables)))
        return self._numbers[key]

    def _free(self, key: Hashable) -> Term:
        return poly.variable(self._number(key))

    def _define(self, key: Hashable, definition: Polynomial, degree: int = 1) -> Term:
        if key not in self._numbers:
            number, support = self._number(key), 0
            for monomial in definition:
                support |= self._support(monomial)
            depth = max((self._variables[n].depth for n in _numbers_in(definition)), default=0)
            self._variables[number] = Variable(support | 1 << number, definition, degree, depth + 1)
        return self._free(key)


def one_hot_labels(network: Network) -> Iterable[tuple[int, ...]]:
    return itertools.product(*(range(len(row)) for row in network.labels))


def _numbers_in(polynomial: Polynomial) -> set[int]:
    return {number for monomial in polynomial for number, _ in monomial}


_prepared = functools.lru_cache(maxsize=64)(Proof)
