"""Finding a network: a ready one by its name, or a teacher's by its file."""

import functools
from collections.abc import Sequence
from pathlib import Path

from jaxmlp.check import limits
from jaxmlp.check.language.lines import read_text
from jaxmlp.check.network import Network
from jaxmlp.errors import InputError, unknown

READY = {  # the files in networks/, and the sizes that fill their {0}, {1}, ...
    "regression": (2, 3, 1),
    "classification": (2, 3, 3),
    "sigmoid-squared": (2, 3, 3),
    "logistic": (3,),
    "half-squared": (3, 4, 2),
    "tanh": (3, 4, 2),
    "relu": (3, 5, 4, 2),
}


@functools.lru_cache(maxsize=32)
def ready_network(name: str, sizes: tuple[int, ...] | None = None) -> Network:
    """A ready network, by default at its usual sizes."""
    usual = READY[name]
    sizes = usual if sizes is None else sizes
    if len(sizes) != len(usual) or not all(1 <= size <= limits.LAYER_SIZE for size in sizes):
        raise InputError(
            f"The sizes of {name} must be like {_listed(usual)}, one for each layer, and each "
            f"from 1 to {limits.LAYER_SIZE}; got {_listed(sizes)}."
        )
    text = (Path(__file__).parent / "networks" / f"{name}.txt").read_text(encoding="utf-8")
    if "softmax" in text and sizes[-1] < 2:
        raise InputError("A softmax needs at least 2 outputs; got 1.")
    return Network(text.format(*sizes), name, sizes)


def find_network(source: str | Path, sizes: tuple[int, ...] | None = None) -> Network:
    """The ready network of this name, or else the one in this file."""
    if isinstance(source, str) and source in READY:
        return ready_network(source, sizes)
    try:
        text = read_text(Path(source))
        if sizes is not None:
            raise InputError("states its own sizes, so leave out --sizes.")
        return Network(text, str(source))
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise InputError(
                f"{unknown('network', str(source), READY)} Nor is it a file."
            ) from error
        raise InputError(f"{source}: {error}") from error


def _listed(sizes: Sequence[int]) -> str:
    return ",".join(map(str, sizes))
