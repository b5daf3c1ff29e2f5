"""How parameters lie in memory while they train.

XLA compiles three kernels for each shape that Adam updates, and they are slow on rows of an odd
length. So arrays are flattened, and the small ones share a buffer.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import jax
import numpy as np

from jaxmlp.nets.parameters import Params

MOST_SHARED = 2**11  # values in an array; a larger one costs too much to copy in and out


class Buffers(NamedTuple):
    flat: list[Any]
    shaped: Any  # the parameters that keep their shapes, in a tree with None for the others


@dataclass(frozen=True)
class Layout:
    """Between a tree of parameters and its buffers. Either may have members on leading axes."""

    shapes: Params
    groups: list[list[int]]  # for each flat buffer, the places of its arrays among the leaves

    @classmethod
    def of(cls, shapes: Params, keeps_shape: Params) -> "Layout":
        shares = [a.size <= MOST_SHARED and a.dtype == np.float32 for a in jax.tree.leaves(shapes)]
        flat = [place for place, keeps in enumerate(jax.tree.leaves(keeps_shape)) if not keeps]
        small = [place for place in flat if shares[place]]
        groups = [small, *([place] for place in flat if place not in small)]
        return cls(shapes, [group for group in groups if group])

    def buffers(self, params: Params, concatenate: Callable = np.concatenate) -> Buffers:
        (leaves, tree), shapes = jax.tree.flatten(params), jax.tree.leaves(self.shapes)

        def flattened(place: int) -> Any:
            leaf, leaves[place] = leaves[place], None
            return leaf.reshape(*leaf.shape[: leaf.ndim - shapes[place].ndim], shapes[place].size)

        flat = [concatenate([flattened(place) for place in group], -1) for group in self.groups]
        return Buffers(flat, jax.tree.unflatten(tree, leaves))

    def params(self, buffers: Buffers) -> Params:
        shapes, tree = jax.tree.flatten(self.shapes)
        leaves = cast(Any, tree).flatten_up_to(buffers.shaped)
        for group, buffer in zip(self.groups, buffers.flat, strict=True):
            start = 0
            for place in group:
                stop = start + shapes[place].size
                leaves[place] = buffer[..., start:stop].reshape(
                    buffer.shape[:-1] + shapes[place].shape
                )
                start = stop
        return jax.tree.unflatten(tree, leaves)

    def marks(self, marked: Params) -> Buffers:
        """1 for each value of a marked array, and else 0; one number for a buffer of one kind."""
        filled = jax.tree.map(lambda s, mark: np.full(s.shape, mark, "f4"), self.shapes, marked)
        return jax.tree.map(
            lambda a: a if a.any() != a.all() else np.float32(a.any()), self.buffers(filled)
        )
