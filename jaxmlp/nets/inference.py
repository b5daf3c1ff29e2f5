"""Running many trained members over many rows."""

from collections.abc import Callable, Iterator
from functools import cache

import jax
import numpy as np
from jax import Array

from jaxmlp.nets.activations import one_of
from jaxmlp.nets.compiling import compile_for
from jaxmlp.nets.network import Apply
from jaxmlp.nets.parameters import Params

# One size for every input: nothing recompiles, and a row's scores do not depend on its company.
BLOCK = 512


def score_blocks(
    apply: Apply,
    depth: int,
    activations: tuple[str, ...],
    choices: np.ndarray,
    params: Params,
    x: np.ndarray,
    rows: np.ndarray,
) -> Iterator[np.ndarray]:
    """The scores of x[rows], as consecutive blocks shaped (members, rows, outputs).

    `params` has members on its first axis, and member m uses `activations[choices[m]]`.
    """
    params, score = jax.device_put(params), _compiled(jax.default_backend())
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        scores = score(apply, depth, activations, choices, params, x[np.resize(block, BLOCK)])
        yield np.asarray(scores)[..., : len(block)].swapaxes(1, 2)


@cache
def _compiled(platform: str) -> Callable:
    return compile_for(platform, _score, static_argnums=(0, 1, 2))


def _score(
    apply: Apply, depth: int, activations: tuple[str, ...], choices: Array, params: Params, x: Array
) -> Array:
    def member(choice: Array, params: Params) -> Array:
        return apply(params, x.T, [one_of(activations, choice)] * depth)

    with jax.default_matmul_precision("highest"):  # a model answers alike on every device
        return jax.vmap(member)(choices, params)
