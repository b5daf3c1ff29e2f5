"""Random networks in float64, their gradients by jax.grad, and a circuit's values on them."""

import functools
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxmlp.check.expressions import Partial, Ref
from jaxmlp.check.network import WEIGHTS, Network
from jaxmlp.check.unroll import Circuit, Leaf

TOLERANCE = 1e-10  # relative to the largest entry of the gradient
ROUND_NUMBERS = (-2, -1, -0.5, 0.5, 1, 2)
OPERATIONS = {"add": np.add, "mul": np.multiply, "pow": np.power, "exp": np.exp, "log": np.log}
# These programs run once on a few small arrays, so compiling is nearly all of their cost.
QUICK_COMPILE = {"xla_backend_optimization_level": 0}

Arrays = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Sample:
    """Networks with an input and a target each. Arrays take a rule's indices, then the network's.

    Column 0 of a0 and entry 0 of X1 are padding that nothing reads.
    """

    network: Network
    values: Arrays
    derivatives: dict[str, Arrays]  # [of][by]

    def __getitem__(self, leaf: Leaf) -> np.ndarray:
        match leaf:
            case Fraction():
                return np.full_like(self.values["alpha"], float(leaf))
            case Partial(of, by):
                return self.derivatives[of.name][by.name][of.indices + by.indices]
        return self.values[leaf.name][leaf.indices]

    def run(self, circuit: Circuit) -> list[np.ndarray]:
        """The value of each node on each network; NaN or infinite where it has none."""
        with np.errstate(all="ignore"):
            return circuit.run(self.__getitem__, OPERATIONS)

    def updated(self, weight: Ref) -> np.ndarray:
        """The weight after one step of gradient descent."""
        return self[weight] - self.values["alpha"] * self[Partial(Ref("E"), weight)]

    @functools.cached_property
    def step_size(self) -> np.ndarray:
        """Alpha times the largest entry of each network's gradient."""
        largest = [np.abs(self.derivatives["E"][name]).max(axis=(0, 1)) for name in WEIGHTS]
        return self.values["alpha"] * np.maximum(*largest)

    def error(self, new: np.ndarray, weight: Ref) -> float:
        """The worst error of a weight's `new` values, relative to the gradient's size."""
        return worst_error(new, self.updated(weight), self.step_size)


def worst_error(found: np.ndarray, expected: np.ndarray, size: np.ndarray) -> float:
    """The largest difference relative to `size`; infinite where `found` is not a number."""
    with np.errstate(all="ignore"):
        errors = np.where(found == expected, 0, np.abs(found - expected) / size)
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max())


def draw(
    network: Network, count: int, one_hot: bool = False, round_numbers: bool = False, seed: int = 0
) -> Arrays:
    """Weights, inputs, targets and rates for `count` networks."""
    random = np.random.default_rng(seed)
    inputs, hidden, outputs = map(len, network.ranges.values())

    def numbers(*shape: int) -> np.ndarray:
        size = (*shape, count)
        return random.choice(ROUND_NUMBERS, size) if round_numbers else random.normal(size=size)

    given = {"a0": numbers(inputs, hidden), "a1": numbers(hidden, outputs), "O0": numbers(inputs)}
    given["O0"][0] = 1
    given["alpha"] = np.full(count, 0.1) if round_numbers else random.uniform(0.1, 2, count)
    if network.kind == "regression":
        return given | {"y": numbers(outputs)}
    if one_hot or round_numbers:
        return given | {"l": np.eye(outputs)[:, np.arange(count) % outputs]}
    if network.softmax:
        return given | {"l": random.dirichlet(np.ones(outputs), count).T}
    return given | {"l": random.uniform(size=(outputs, count))}


def forward(kind: str, given: Arrays) -> Arrays:
    """One network's values, written apart from the equations that the proof reads.

    An entry of `given` named after a computed value is added to it, to differentiate by it.
    """
    x1 = given["O0"] @ given["a0"] + given.get("X1", 0)
    o1 = jnp.concatenate([jnp.ones(1), jax.nn.sigmoid(x1[1:])]) + given.get("O1", 0)
    x2 = o1 @ given["a1"] + given.get("X2", 0)
    output = {"classification": jax.nn.softmax, "sigmoid-squared": jax.nn.sigmoid}
    o2 = (output[kind](x2) if kind in output else x2) + given.get("O2", 0)
    if kind == "regression":
        loss = jnp.sum((given["y"] - o2) ** 2)
    elif kind == "classification":
        loss = -jnp.sum(given["l"] * jnp.log(o2))
    else:
        loss = jnp.sum((given["l"] - o2) ** 2) / 2
    return {"X1": x1, "O1": o1, "X2": x2, "O2": o2, "E": loss, "Z": jnp.sum(jnp.exp(x2))}


def measure(network: Network, given: Arrays, every_derivative: bool = False) -> Sample:
    """Run the `given` networks, and differentiate the loss, or every value by every other."""
    with jax.enable_x64(True):
        values, derivatives = jax.device_get(_measure(network.kind, every_derivative)(given))
    return Sample(network, given | values, derivatives)


@functools.cache
def _measure(kind: str, every_derivative: bool) -> Any:
    def one(given: Arrays) -> tuple[Arrays, dict[str, Arrays]]:
        values = forward(kind, given)
        layers = ("X1", "O1", "X2", "O2") if every_derivative else ()
        at = {name: given[name] for name in WEIGHTS} | {
            x: jnp.zeros_like(values[x]) for x in layers
        }
        derivatives = jax.jacrev(lambda at: forward(kind, given | at))(at) if layers else {}
        return values, derivatives | {"E": jax.grad(lambda at: forward(kind, given | at)["E"])(at)}

    return jax.jit(jax.vmap(one, in_axes=-1, out_axes=-1), compiler_options=QUICK_COMPILE)


@functools.lru_cache(maxsize=16)
def random_sample(network: Network, one_hot: bool = False, round_numbers: bool = False) -> Sample:
    """The networks on which every rule file is tried."""
    sample = measure(network, draw(network, 200, one_hot, round_numbers))
    # A step that is lost in the rounding of its weight would make a right rule look wrong.
    kept = sample.step_size > 1e-3
    return Sample(
        network, *jax.tree.map(lambda x: x[..., kept], (sample.values, sample.derivatives))
    )
