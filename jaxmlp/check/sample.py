"""Random weights and inputs for a network, and the values that the circuit takes on them."""

import decimal
import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from jaxmlp.check.circuit import Node, Values
from jaxmlp.check.network import ALPHA, Network
from jaxmlp.errors import InputError

TOLERANCE = 1e-10  # in float64, relative to the largest entry of the gradient
# With this many digits, rounding hides no error that a file could state, and invents none.
PRECISE = decimal.Context(prec=130, Emin=-9_999, Emax=9_999, traps=[])
PRECISE_TOLERANCE = 1e-85
ROUND_NUMBERS = (-2, -1, -0.5, 0.5, 1, 2)
POINTS, POINTS_WITH_KINKS = 12, 32  # a ReLU's rule shows only where its unit is active
MANY_POINTS = 200


def operations(arrays: Any) -> dict[str, Callable]:
    """The circuit's operations in NumPy or in jax.numpy."""
    return {
        "number": lambda x: np.float64(x) if abs(x) < 10**300 else np.float64("inf"),
        "add": lambda *terms: functools.reduce(operator.add, terms),
        "mul": operator.mul,
        "pow": operator.pow,
        "exp": arrays.exp,
        "log": arrays.log,
        "step": lambda x: arrays.where(x > 0, 1.0, 0.0),
    }


def _decimal(x: Fraction) -> np.ndarray:
    return np.array([decimal.Decimal(x.numerator) / x.denominator])


_DECIMALS: dict[str, Any] = operations(np) | {
    "number": _decimal,
    "log": np.frompyfunc(decimal.Decimal.ln, 1, 1),
    "step": np.frompyfunc(lambda x: x * 0 + (x > 0), 1, 1),  # NaN stays NaN
}


class Sample:
    """Some points: each a value for every weight, input and target, and for alpha."""

    def __init__(self, network: Network, given: Mapping[Node, np.ndarray]) -> None:
        self.network, self.given, self.count = network, given, len(given[ALPHA])
        self.values = Values(operations(np), given)

    def floats(self, nodes: Sequence[Node]) -> np.ndarray:
        """Each node at each point in float64; NaN or infinite where it has no value."""
        found = np.empty((len(nodes), self.count))
        with np.errstate(all="ignore"):
            for row, node in zip(found, nodes, strict=True):
                row[:] = self.values[node]
        return found

    def difference(self, first: Node, second: Node) -> np.ndarray:
        """`first` less `second` at each point, free of rounding: exactly 0 where they are equal."""
        with decimal.localcontext(PRECISE), np.errstate(all="ignore"):
            found = (self.precise[first] - self.precise[second]).astype(float)
        return np.where(np.abs(found) < PRECISE_TOLERANCE, 0, found) + np.zeros(self.count)

    @functools.cached_property
    def precise(self) -> Values:
        exact = np.frompyfunc(decimal.Decimal, 1, 1)
        return Values(_DECIMALS, {x: exact(at) for x, at in self.given.items()})

    @functools.cached_property
    def step_size(self) -> np.ndarray:
        """Alpha times the largest entry of the gradient, at each point."""
        new, old = (list(nodes.values()) for nodes in (self.network.updated, self.network.weights))
        return np.abs(self.floats(new) - self.floats(old)).max(axis=0)

    def take(self, points: Any) -> "Sample":
        return Sample(self.network, {x: values[points] for x, values in self.given.items()})

    def fork(self) -> "Sample":
        """A sample for one file, which starts from the network's values and leaves none behind."""
        fork = Sample(self.network, self.given)
        fork.values, fork.precise = (values.copy() for values in self._of_the_network)
        return fork

    @functools.cached_property
    def _of_the_network(self) -> tuple[Values, Values]:
        updated = list(self.network.updated.values())
        self.floats(updated)
        for node in updated:
            self.difference(node, node)
        return self.values, self.precise


def draw(
    network: Network, count: int, one_hot: bool = False, round_numbers: bool = False
) -> Sample:
    random = np.random.default_rng(0)
    given = {}
    for ref, node in network.variables("input", "target", "weight").items():
        shape = network.values[ref.name].shape
        spread = min(1, 2 / max(shape) ** 0.5) if len(shape) > 1 else 1  # against saturation
        numbers = (
            random.choice(ROUND_NUMBERS, count)
            if round_numbers
            else random.normal(0, spread, count)
        )
        given[node] = numbers
    given[ALPHA] = np.full(count, 0.1) if round_numbers else random.uniform(0.1, 2, count)
    for row in network.labels:
        # Multiples of a power of two, so that they sum to exactly 1.
        shares = random.multinomial(2**30, random.dirichlet(np.ones(len(row)), count)) / 2**30
        if one_hot or round_numbers:
            shares = np.eye(len(row))[random.permutation(count) % len(row)]
        given |= dict(zip(row, shares.T, strict=True))
    return Sample(network, given)


@functools.lru_cache(maxsize=64)
def many_points(network: Network, one_hot: bool = False, round_numbers: bool = False) -> Sample:
    """Points at which the loss and its gradient are ordinary numbers, away from any kink."""
    sample = draw(network, 4 * MANY_POINTS, one_hot, round_numbers)
    kinks = [node.operands[0] for node in network.nodes if node.operation == "step"]
    # A step that is lost in the rounding of its weight would make a right rule look wrong.
    with np.errstate(all="ignore"):
        usable = (sample.step_size > 1e-4) & (sample.step_size < 1e8)
    usable &= np.isfinite(sample.floats([network.loss])[0])
    usable &= (np.abs(sample.floats(kinks)) > 1e-9).all(axis=0)
    if usable.sum() < POINTS and not round_numbers:
        raise InputError(
            "has no ordinary gradient at random weights and inputs: the loss is not finite "
            "there, or is all but flat. Is a logarithm or a root taken of a negative number?"
        )
    return sample.take(np.flatnonzero(usable)[:MANY_POINTS])


@functools.lru_cache(maxsize=64)
def few_points(network: Network, one_hot: bool = False, round_numbers: bool = False) -> Sample:
    """The points on which every rule is tried without rounding."""
    kinked = any(node.operation == "step" for node in network.nodes)
    points = many_points(network, one_hot, round_numbers)
    return points.take(slice(POINTS_WITH_KINKS if kinked else POINTS))


def worst_error(found: np.ndarray, expected: np.ndarray, size: np.ndarray) -> float:
    """The largest difference relative to `size`; infinite where `found` is not a number."""
    return float(relative_errors(found, expected, size).max())


def relative_errors(found: np.ndarray, expected: np.ndarray, size: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        errors = np.where(found == expected, 0, np.abs(found - expected) / size)
    return np.nan_to_num(errors, nan=np.inf, posinf=np.inf)
