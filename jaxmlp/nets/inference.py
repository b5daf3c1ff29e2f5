"""Running many trained members over many rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxmlp.config import Config
from jaxmlp.forks import refuse_forked_child
from jaxmlp.nets.architecture import Architecture
from jaxmlp.nets.compiling import Compiler
from jaxmlp.nets.hyperparameters import Tracing
from jaxmlp.nets.parameters import Variables

# One size for every input: nothing recompiles, and a row's outputs do not depend on its company.
BLOCK = 512


def output_blocks(
    architecture: Architecture,
    tracing: Tracing,
    configs: Sequence[Config],
    variables: Variables,
    x: np.ndarray,
    rows: np.ndarray,
    device: Any = None,
) -> Iterator[np.ndarray]:
    """The outputs for x[rows], as consecutive blocks shaped (members, rows, outputs).

    `variables` has the members on its first axis, and `configs` one entry for each.
    """
    refuse_forked_child()
    tracing = Tracing(tracing.activations, (), tracing.padded)  # whatever training switched off
    device = device or jax.local_devices()[0]
    members = jax.device_put((variables, tracing.arrays(configs)), device)
    example = jax.ShapeDtypeStruct((BLOCK, x.shape[1]), x.dtype)
    forward = _compiler(architecture, tracing).program_for(device, *members, example)
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        outputs = forward(*members, x[np.resize(block, BLOCK)])
        yield np.asarray(outputs)[..., : len(block)].swapaxes(1, 2)


@lru_cache(maxsize=64)
def _compiler(architecture: Architecture, tracing: Tracing) -> Compiler:
    def forward(variables: Variables, arrays: dict[str, Any], x: Array) -> Array:
        with jax.default_matmul_precision("highest"):  # a model answers alike on every device
            return architecture.apply(variables, x.T, tracing.of_member(arrays))[0]

    description = None if architecture.config.network else repr((architecture, tracing))
    return Compiler(jax.vmap(forward, in_axes=(0, 0, None)), description)
