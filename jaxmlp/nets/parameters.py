"""Parameter trees, and their first values.

NumPy draws those values: `jax.random` would take longer to compile than a small search takes to
train. So a layer declares how each parameter is drawn, and Flax's `init` collects the declarations.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, pairwise, takewhile
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen, struct

from jaxmlp.config import Config

Params = dict[str, Any]  # a tree, nested to any depth
Variables = dict[str, Params]  # Flax's collections: "params", and any state such as "batch_stats"
Shape = tuple[int, ...]
Draw = Callable[[np.random.Generator, Shape, Config], np.ndarray]


class Declared(struct.PyTreeNode, linen.meta.AxisMetadata):
    """A parameter's shape, boxed with the way to draw its first value."""

    value: Any
    draw: Draw = struct.field(pytree_node=False)

    def unbox(self) -> Any:
        return self.value

    def replace_boxed(self, val: Any) -> "Declared":
        return self.replace(value=val)

    def add_axis(self, index: int, params: dict[Any, Any]) -> "Declared":
        return self

    def remove_axis(self, index: int, params: dict[Any, Any]) -> "Declared":
        return self


def declare(module: linen.Module, name: str, shape: Shape, draw: Draw) -> Any:
    """The module's parameter of this name."""
    if module.is_initializing():
        return module.param(name, lambda key: Declared(jnp.zeros(shape, jnp.float32), draw))
    return module.get_variable("params", name)


def zeros(rng: np.random.Generator, shape: Shape, config: Config) -> np.ndarray:
    return np.zeros(shape, np.float32)


def fan_in(rng: np.random.Generator, shape: Shape, config: Config | None = None) -> np.ndarray:
    """Uniform within ±1/√inputs."""
    return (2 * rng.random(shape, np.float32) - 1) * shape[-1] ** -0.5


def fan_in_uniform(rng: np.random.Generator, sizes: Sequence[int]) -> Params:
    """The first parameters of a plain MLP with these layer sizes."""
    return from_layers(
        (fan_in(rng, (outputs, inputs)), np.zeros(outputs, np.float32))
        for inputs, outputs in pairwise(sizes)
    )


def from_layers(layers: Iterable[tuple[Any, Any]]) -> Params:
    """The tree of a plain MLP with these (weight, bias) pairs, input side first."""
    return {
        f"{kind}_{index}": array
        for index, layer in enumerate(layers)
        for kind, array in zip(("weight", "bias"), layer, strict=True)
    }


def to_layers(params: Params) -> list[tuple[Any, Any]]:
    """A plain MLP's (weight, bias) pairs, input side first."""
    layers = takewhile(lambda index: f"weight_{index}" in params, count())
    return [(params[f"weight_{index}"], params[f"bias_{index}"]) for index in layers]


def stacked(trees: Sequence[Any]) -> Any:
    """One tree, with these along a new first axis."""
    return jax.tree.map(lambda *arrays: np.stack(arrays), *trees)


def resized(tree: Any, shapes: Any) -> Any:
    """`tree` with each array cut, or padded with zeros, to the shape of its match in `shapes`."""

    def resize(array: np.ndarray, wanted: Any) -> np.ndarray:
        if array.shape == wanted.shape:
            return array
        common = tuple(slice(length) for length in np.minimum(array.shape, wanted.shape))
        result = np.zeros(wanted.shape, array.dtype)
        result[common] = array[common]
        return result

    return jax.tree.map(resize, tree, shapes)
