"""The model file: safetensors, with everything but the weights as JSON in its metadata."""

import json
import zlib
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from jaxmlp.config import Config
from jaxmlp.data import Encoding
from jaxmlp.errors import InputError
from jaxmlp.files import require_format, write_atomically
from jaxmlp.nets.parameters import Params, from_layers

FORMAT = 1
FILE_NAME = "model.safetensors"


class Saved(NamedTuple):
    config: Config
    params: Params
    encoding: Encoding
    diverged: int


def write(path: Path, model: Saved) -> None:
    # safetensors would scramble an array that is not contiguous.
    tensors = {name: np.ascontiguousarray(array) for name, array in model.params.items()}
    description = {
        "format": FORMAT,
        "config": asdict(model.config),
        "encoding": model.encoding.to_dict(),
        "diverged": model.diverged,
        "checksum": _checksum(tensors),
    }
    write_atomically(path, safetensors.numpy.save(tensors, {"jaxmlp": json.dumps(description)}))


def read(path: Path) -> Saved:
    if not path.is_file():
        raise InputError(f"There is no model at {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            description = json.loads((file.metadata() or {})["jaxmlp"])
            require_format(path, description["format"], FORMAT)
            params = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        config, encoding = (
            Config(**description["config"]),
            Encoding.from_dict(
                description["encoding"], 1 if "features" in description["encoding"] else 2
            ),
        )
        model = Saved(config, params, encoding, description["diverged"])
        if description["checksum"] != _checksum(params) or not _has_its_shapes(model):
            raise ValueError("its weights are not the ones it describes")
    except InputError:
        raise
    except (OSError, safetensors.SafetensorError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"{path} is damaged, or not a jaxmlp model: {error}.") from error
    return model


def _has_its_shapes(model: Saved) -> bool:
    members = len(model.params["bias_0"])
    sizes = model.encoding.width, *model.config.hidden, len(model.encoding.classes or [None])
    wanted = from_layers(((members, o, i), (members, o)) for i, o in pairwise(sizes))
    return wanted == {name: array.shape for name, array in model.params.items()}


def _checksum(params: Params) -> int:
    checksum = 0
    for name in sorted(params):
        checksum = zlib.crc32(params[name], checksum)
    return checksum
