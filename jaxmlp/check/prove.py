"""Deciding by exact algebra whether a formula equals a derivative.

SymPy differentiates the network's equations. The exponential of each pre-activation is then
replaced by a new variable, which makes the derivatives, and almost any rule, rational functions.
Two of those are equal only if their difference expands to zero, so this proves and refutes.
"""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from sympy.polys.rings import PolyElement, PolyRing

from jaxmlp.check import limits
from jaxmlp.check.algebra import MINUS_ONE, ONE, ZERO, Algebra, Ratio, Undecided
from jaxmlp.check.expressions import Partial, Ref
from jaxmlp.check.limits import Budget, Exhausted
from jaxmlp.check.network import BIAS_UNITS, Network
from jaxmlp.check.parse import parse_network
from jaxmlp.check.unroll import Circuit, Leaf

LOSS = Ref("E")
NORMALISER = Ref("Z")  # the softmax's denominator


class Calculus:
    """The network's values and their derivatives, as exact rational functions."""

    def __init__(self, network: Network, labels_sum_to_one: bool) -> None:
        self.network = network
        self.definitions = _definitions(network)
        self.variables = [*network.entries("alpha", "O0", "a0", "a1", "O1", "O2", network.target)]
        self.variables.append(NORMALISER)
        ring = PolyRing([str(variable) for variable in self.variables], sympy.ZZ)
        self.algebra = Algebra(ring, Budget(10**12))
        self._named = {str(ref): ref for ref in [*self.variables, *self.definitions]}
        self._free = {
            ref: Ratio(Fraction(1), {x: 1})
            for ref, x in zip(self.variables, ring.gens, strict=True)
        }
        self._values: dict[Leaf, Ratio] = {}
        self._convert = functools.cache(self._from_sympy)  # the softmax repeats its denominator
        if labels_sum_to_one:
            *others, last = network.entries("l")
            self._values[last] = self._rest_of_one(others)
        self.exponentials = self._name_exponentials()

    def value(self, leaf: Leaf) -> Ratio:
        if isinstance(leaf, Fraction):
            return Ratio(leaf)
        if leaf not in self._values:
            if isinstance(leaf, Partial):
                self._values[leaf] = self._derivative(leaf.of, leaf.by)
            elif leaf in self.definitions:
                self._values[leaf] = self._convert(self.definitions[leaf])
            else:
                self._values[leaf] = self._free[leaf]
        return self._values[leaf]

    def updated(self, weight: Ref) -> Ratio:
        """The weight after one step of gradient descent."""
        step = self.algebra.mul(self.value(Ref("alpha")), self.value(Partial(LOSS, weight)))
        return self.algebra.subtract(self.value(weight), step)

    def exp(self, x: Ratio, algebra: Algebra) -> Ratio:
        """The exponential of `x`, which must be a whole-number combination of pre-activations."""
        rest, result = algebra.expand(x), ONE
        for entry, exponential in self.exponentials.items():
            # A bias occurs alone in its own unit's pre-activation, and so tells the multiple.
            (bias,) = self._free[
                Ref({"X1": "a0", "X2": "a1"}[entry.name], (0, *entry.indices))
            ].powers
            if multiple := int(rest.get(bias.LM, 0)):
                rest = rest - algebra.expand(self.value(entry)) * multiple
                result = algebra.mul(result, algebra.pow(exponential, Ratio(Fraction(multiple))))
            if not rest:
                return result
        raise Undecided

    def _name_exponentials(self) -> dict[Ref, Ratio]:
        """Write each exponential in variables that turn out to be the layers' outputs.

        That assumes nothing, as it only renames; it keeps the usual rules short polynomials.
        """
        algebra, exponentials = self.algebra, {}
        sigmoids = ("X1", "X2") if self.network.kind == "sigmoid-squared" else ("X1",)
        for entry in self.network.entries(*sigmoids):
            output = Ref(entry.name.replace("X", "O"), entry.indices)
            complement = algebra.pow(self._rest_of_one([output]), MINUS_ONE)
            exponentials[entry] = algebra.mul(self._free[output], complement)
        if self.network.softmax:
            others = self.network.entries("O2")[:-1]
            shares = [*(self._free[output] for output in others), self._rest_of_one(others)]
            for entry, share in zip(self.network.entries("X2"), shares, strict=True):
                exponentials[entry] = algebra.mul(share, self._free[NORMALISER])
        return exponentials

    def _rest_of_one(self, parts: list[Ref]) -> Ratio:
        return functools.reduce(self.algebra.subtract, (self._free[part] for part in parts), ONE)

    def _derivative(self, of: Ref, by: Ref) -> Ratio:
        """Add up the paths from `by` to `of`; SymPy differentiates each equation on the way."""
        if of == by:
            return ONE
        total, symbol = ZERO, sympy.Symbol(str(by))
        for entry in _readers(self.network).get(symbol, []):
            if (onward := self.value(Partial(of, entry))).scale:
                local = self._convert(_differentiate(self.definitions[entry], symbol))
                total = self.algebra.add(total, self.algebra.mul(onward, local))
        return total

    def _from_sympy(self, expression: sympy.Expr) -> Ratio:
        if expression.is_Rational:
            return Ratio(Fraction(expression.p, expression.q))
        if expression.is_Symbol:
            return self.value(self._named[expression.name])
        parts = [self._convert(part) for part in expression.args]
        if isinstance(expression, sympy.exp):
            return self.exp(parts[0], self.algebra)
        algebra = self.algebra
        combine = {sympy.Add: algebra.add, sympy.Mul: algebra.mul, sympy.Pow: algebra.pow}
        return functools.reduce(combine[expression.func], parts)


class Proof:
    """The exact value of each node of a circuit, or None where algebra cannot give one."""

    def __init__(self, circuit: Circuit, labels_sum_to_one: bool) -> None:
        self.calculus = calculus = _calculus(circuit.network, labels_sum_to_one)
        ring = calculus.algebra.ring  # a term costs more the more variables it could hold
        work = limits.PROOF_WORK // (60 + ring.ngens)
        algebra = Algebra(ring, Budget(work))
        # A budget of their own keeps the lines before a huge one provable.
        self._subtract = _or_none(Algebra(ring, Budget(work)).subtract)
        operations = {
            "add": _or_none(algebra.add),
            "mul": _or_none(algebra.mul),
            "pow": _or_none(algebra.pow),
            "exp": _or_none(lambda x: calculus.exp(x, algebra)),
            "log": lambda x: None,
        }
        self.values: list[Ratio | None] = circuit.run(calculus.value, operations)

    def equal(self, first: int, second: int) -> bool:
        """Whether two nodes are proved equal."""
        return self.vanishes(self._subtract(self.values[first], self.values[second]))

    def excess(self, node: int, weight: Ref) -> Ratio | None:
        """How far the node's value is above the weight's true new value."""
        return self._subtract(self.values[node], self.calculus.updated(weight))

    def vanishes(self, x: Ratio | None, one_hot: bool = False) -> bool:
        """Whether `x` is proved zero everywhere, or for every one-hot label."""
        if x is None:
            return False
        if not one_hot or not x.scale:
            return not x.scale
        labels = [self.calculus.variables.index(ref) for ref in self.calculus.network.entries("l")]
        for hot in labels:
            powers = [p for f, p in x.powers.items() if _zero_at_label(f, labels, hot)]
            if not powers or min(powers) < 0:
                return False
        return True

    def evaluate(self, x: Ratio, value_of: Callable[[Ref], np.ndarray]) -> np.ndarray:
        return x.at(lambda position: value_of(self.calculus.variables[position]))


def _zero_at_label(polynomial: PolyElement, labels: list[int], hot: int) -> bool:
    terms: dict[tuple[int, ...], int] = {}
    for monomial, coefficient in polynomial.items():
        if not any(monomial[label] for label in labels if label != hot):
            rest = (*monomial[:hot], *monomial[hot + 1 :])
            terms[rest] = terms.get(rest, 0) + coefficient
    return not any(terms.values())


def _or_none(operation: Callable[..., Ratio]) -> Callable[..., Ratio | None]:
    def attempt(*operands: Ratio | None) -> Ratio | None:
        try:
            return None if any(x is None for x in operands) else operation(*operands)
        except (Undecided, Exhausted):
            return None

    return attempt


@functools.lru_cache(maxsize=32)
def _definitions(network: Network) -> dict[Ref, sympy.Expr]:
    """Each computed value of the network in SymPy, in terms of the values just before it."""
    circuit, nodes = Circuit(network), {}
    for equation in parse_network(network):
        for entry in network.entries(equation.target.name) if equation.target.indices else [LOSS]:
            if entry not in BIAS_UNITS:
                nodes[entry] = circuit.add_equation(equation, entry)

    def leaf(x: Any) -> sympy.Expr:
        return sympy.Rational(x) if isinstance(x, Fraction) else sympy.Symbol(str(x))

    operations = {"add": sympy.Add, "mul": sympy.Mul, "pow": sympy.Pow}
    values = circuit.run(leaf, operations | {"exp": sympy.exp, "log": sympy.log})
    return {entry: values[node] for entry, node in nodes.items()}


@functools.lru_cache(maxsize=32)
def _readers(network: Network) -> dict[sympy.Symbol, list[Ref]]:
    readers: dict[sympy.Symbol, list[Ref]] = {}
    for entry, definition in _definitions(network).items():
        for symbol in definition.free_symbols:
            readers.setdefault(symbol, []).append(entry)
    return readers


_calculus = functools.lru_cache(maxsize=32)(Calculus)
_differentiate = functools.lru_cache(maxsize=4096)(sympy.diff)
