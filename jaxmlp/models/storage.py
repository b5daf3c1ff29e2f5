"""The model file: safetensors, with everything but the weights as JSON in its metadata."""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import jax
import msgspec
import numpy as np
import safetensors.numpy

from jaxmlp.config import Config, Custom, without
from jaxmlp.data import Encoding
from jaxmlp.errors import InputError
from jaxmlp.files import require_format, write_atomically
from jaxmlp.models.calibration import Calibration
from jaxmlp.models.part import Part
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import Variables

FORMAT = 2
FILE_NAME = "model.safetensors"
Tensors = dict[str, np.ndarray]


class Saved(NamedTuple):
    parts: tuple[Part, ...]
    calibration: Calibration
    diverged: int


class NeedsNetwork(InputError):
    """The model's network is a user's own code, and that was not given."""


class _PartRecord(msgspec.Struct, omit_defaults=True):
    config: dict[str, Any]
    encoding: int = 0  # its place among the encodings
    weight: float = 1.0
    probe: list[float] | None = None  # a user's network's outputs, to recognise its code by


class _Record(msgspec.Struct):
    format: int
    parts: list[_PartRecord]
    encodings: list[dict[str, Any]]
    calibration: Calibration
    diverged: int


def write(path: Path, model: Saved) -> None:
    encodings = {id(part.encoding): part.encoding for part in model.parts}
    tensors: Tensors = {}
    records = []
    for number, part in enumerate(map(_without_needless_code, model.parts)):
        arrays = zip(_names(part.variables, number), jax.tree.leaves(part.variables), strict=True)
        # safetensors would scramble an array that is not contiguous.
        tensors |= {name: np.ascontiguousarray(array) for name, array in arrays}
        probe = part.config.network and _probe(part).tolist()
        place = list(encodings).index(id(part.encoding))
        records.append(_PartRecord(part.config.to_dict(), place, part.weight, probe))
    described = [encoding.to_dict() for encoding in encodings.values()]
    record = _Record(FORMAT, records, described, model.calibration, model.diverged)
    description = json.dumps(msgspec.to_builtins(record), separators=(",", ":"))
    checksum = _checksum(tensors, _layout(description, tensors))
    # One entry, since safetensors writes several in an order that varies.
    metadata = {"jaxmlp": f'{description[:-1]},"checksum":{checksum}}}'}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))


def read(path: Path, network: Any = None) -> Saved:
    if not path.is_file():
        raise InputError(f"There is no model at {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {})["jaxmlp"]
            description = json.loads(text)
            require_format(path, description["format"], FORMAT)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if description["format"] == 1:
            covered, record = b"", _from_format_1(description)
        else:
            covered = _layout(text.rpartition(',"checksum":')[0] + "}", tensors)
            record = msgspec.convert(description, _Record)
        if description["checksum"] != _checksum(tensors, covered):
            raise ValueError("it fails its checksum")
        encodings = [Encoding.from_dict(saved, record.format) for saved in record.encodings]
        parts = tuple(
            _part(saved, encodings[saved.encoding], number, tensors, network)
            for number, saved in enumerate(record.parts)
        )
        if sum(len(jax.tree.leaves(part.variables)) for part in parts) != len(tensors):
            raise ValueError("it has weights that it does not describe")
    except InputError:
        raise
    except (OSError, safetensors.SafetensorError, ValueError, TypeError, LookupError) as error:
        raise InputError(f"{path} is damaged, or not a jaxmlp model: {error}.") from error
    return Saved(parts, record.calibration, record.diverged)


def _from_format_1(description: dict[str, Any]) -> _Record:
    parts = [_PartRecord(description["config"])]
    return _Record(1, parts, [description["encoding"]], Calibration(), description["diverged"])


def _part(
    saved: _PartRecord, encoding: Encoding, number: int, tensors: Tensors, network: Any
) -> Part:
    def filled(config: Config) -> Part | None:
        part = Part(config, encoding, {}, saved.weight)
        leaves, layout = jax.tree.flatten(part.architecture.shapes)
        arrays = [tensors.get(name) for name in _names(part.architecture.shapes, number)]
        shapes = [getattr(array, "shape", ()) for array in arrays]
        if shapes != [shapes[0][:1] + leaf.shape for leaf in leaves] or not shapes[0]:
            return None
        return replace(part, variables=jax.tree.unflatten(layout, arrays))

    config = Config(**saved.config)
    if config.network is None:
        if not (part := filled(config)):
            raise ValueError("its weights are not the ones it describes")
        return part
    given = list(network.values()) if isinstance(network, Mapping) else network
    for code in given if isinstance(given, list | tuple) else [given] * (given is not None):
        candidate = replace(config, network=Custom(config.network.name, code))
        with suppress(ValueError, TypeError, LookupError):  # it does not even fit this data
            part = filled(candidate)
            if part and np.allclose(_probe(part), saved.probe or 0, rtol=1e-3, atol=1e-4):
                return part
    fault = "" if network is None else " The one given has other weights, or computes otherwise."
    raise NeedsNetwork(
        f"This model was trained with the network {config.network}, and a model file holds no "
        f"code. Load it in Python, with jaxmlp.load(path, network=...).{fault}"
    )


def _without_needless_code(part: Part) -> Part:
    """A Network that changed only how the MLP was trained plays no part in predicting."""
    code = part.config.network and part.config.network.code
    if isinstance(code, Network) and code.apply is Network.apply:
        plain = replace(part, config=without(part.config, ("network",)))
        if plain.architecture.shapes == part.architecture.shapes:
            return plain
    return part


def _probe(part: Part) -> np.ndarray:
    features = np.sin(np.arange(4 * part.encoding.width, dtype=np.float32)).reshape(4, -1)
    return np.nan_to_num(part.outputs(features)[0, :, :4]).ravel()


def _names(variables: Variables, number: int) -> list[str]:
    """`weight_0`, `embedding/phase`, `batch_stats/...`; after the first part, with `part1/`..."""
    paths = jax.tree.leaves_with_path(variables)
    names = (jax.tree_util.keystr(path, simple=True, separator="/") for path, _ in paths)
    return [f"part{number}/" * bool(number) + name.removeprefix("params/") for name in names]


def _layout(description: str, tensors: Tensors) -> bytes:
    shapes = [(name, tensors[name].dtype.name, tensors[name].shape) for name in sorted(tensors)]
    return (description + json.dumps(shapes)).encode()


def _checksum(tensors: Tensors, first: bytes) -> int:
    checksum = zlib.crc32(first)
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].data, checksum)
    return checksum
