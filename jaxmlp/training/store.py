"""Finished packs and checkpoints on disk, so that an interrupted run can go on."""

import hashlib
import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import safetensors.numpy

from jaxmlp.files import write_atomically, write_json
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.pack import Pack

Arrays = dict[str, np.ndarray]
Stage = Literal["checkpoint", "finished"]
LAYOUT = version("jaxmlp"), version("optax")  # between them, they decide what a state holds


@dataclass(frozen=True)
class Store:
    """A folder that belongs to one data set. A missing or damaged file only means recomputing."""

    folder: Path

    def load(self, pack: Pack, stage: Stage) -> Arrays | None:
        try:
            return safetensors.numpy.load_file(self._path(pack, stage))
        except (OSError, safetensors.SafetensorError):
            return None

    def save(self, pack: Pack, stage: Stage, arrays: Arrays) -> None:
        contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        write_atomically(self._path(pack, stage), safetensors.numpy.save(contiguous))
        if stage == "finished":
            self._path(pack, "checkpoint").unlink(missing_ok=True)

    def holds_work(self) -> bool:
        return any(any(self.folder.glob(f"*.{stage}")) for stage in get_args(Stage))

    def first_capacity(self, current: Capacity) -> Capacity:
        """The capacity that the run began with: planning for it again finds the same packs."""
        path = self.folder / "capacity.json"
        try:
            return Capacity(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            write_json(path, current._asdict())
            return current

    def _path(self, pack: Pack, stage: Stage) -> Path:
        identity = LAYOUT, pack.configs, pack.replicas, pack.timetable, pack.chunk_steps
        return self.folder / f"{hashlib.sha256(repr(identity).encode()).hexdigest()[:20]}.{stage}"
