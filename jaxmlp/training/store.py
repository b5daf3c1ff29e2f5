"""Members' outcomes and packs' checkpoints on disk, so that runs can go on and build on others.

Each file is MessagePack after its CRC-32. One that is missing or damaged only means recomputing.
"""

import hashlib
import json
import zlib
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from jaxmlp.config import Config
from jaxmlp.files import write_atomically, write_json
from jaxmlp.training.folds import Folds
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.members import Curves, Member, Outcome, Outcomes
from jaxmlp.training.pack import Pack
from jaxmlp.training.program import code_digest

T = TypeVar("T")
LAYOUT = version("jaxmlp"), version("optax")  # between them, they decide what a state holds
FINISHED, CHECKPOINT = ".finished", ".checkpoint"


class Checkpoint(msgspec.Struct):
    chunks_done: int
    state: list[np.ndarray]
    fork: list[np.ndarray]
    curves: dict[int, Curves]
    outcomes: list[Outcome | None]  # in the order of the pack's members


@dataclass
class Keys:
    """Names each member by all that decides it: data, folds, configuration, code and seed."""

    folds: Folds
    in_bfloat16: Container[Config] = ()  # whose results are not those of float32
    _by_config: dict[Config, str] = field(default_factory=dict)

    def __call__(self, member: Member) -> str:
        config, replica = member
        if config not in self._by_config:
            code = code_digest(config, self.folds.dimensions)
            precision = ["bfloat16"] if config in self.in_bfloat16 else []
            self._by_config[config] = _digest(
                [LAYOUT[0], self.folds.digest, config.to_dict(), code, *precision]
            )
        return "/".join([self._by_config[config], *map(str, map(int, replica))])


@dataclass(frozen=True)
class Store:
    """A run's work in progress."""

    folder: Path

    def finished(self) -> dict[str, Outcome]:
        """The outcomes of all finished packs, by their members' keys."""
        files = map(read_outcomes, sorted(self.folder.glob(f"*{FINISHED}")))
        return {key: outcome for found in files if found for key, outcome in found.items()}

    def holds_work(self) -> bool:
        return any(any(self.folder.glob(f"*{stage}")) for stage in (FINISHED, CHECKPOINT))

    def first_capacity(self, current: Capacity) -> Capacity:
        """The capacity that the run began with: planning for it again finds the same packs."""
        path = self.folder / "capacity.json"
        try:
            return Capacity(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            write_json(path, current._asdict())
            return current


@dataclass(frozen=True)
class Shelf:
    """The part of a store that the packs of one set of folds use."""

    store: Store
    key: Keys

    def save(self, pack: Pack, outcomes: Outcomes) -> None:
        by_key = {self.key(member): outcome for member, outcome in outcomes.items()}
        write_outcomes(self._path(pack, FINISHED), by_key)
        self._path(pack, CHECKPOINT).unlink(missing_ok=True)

    def save_checkpoint(self, pack: Pack, checkpoint: Checkpoint) -> None:
        _write(self._path(pack, CHECKPOINT), checkpoint)

    def load_checkpoint(self, pack: Pack) -> Checkpoint | None:
        return _read(self._path(pack, CHECKPOINT), Checkpoint)

    def _path(self, pack: Pack, stage: str) -> Path:
        program = pack.program
        shape = program.architecture.sizes, program.layout.groups, pack.chunk_steps
        identity = [
            LAYOUT,
            repr(pack.schedule),
            shape,
            pack.keeps_weights,
            *map(self.key, pack.members()),
        ]
        return self.store.folder / f"{_digest(identity)}{stage}"


def write_outcomes(path: Path, outcomes: dict[str, Outcome]) -> None:
    """Snapshots are left out: they are large, and only ever a shortcut."""
    _write(path, {key: msgspec.structs.replace(o, snapshot=None) for key, o in outcomes.items()})


def read_outcomes(path: Path) -> dict[str, Outcome] | None:
    return _read(path, dict[str, Outcome])


def _write(path: Path, content: Any) -> None:
    def encode(array: np.ndarray) -> tuple[str, tuple[int, ...], memoryview]:
        return array.dtype.name, array.shape, array.ravel().view(np.uint8).data

    body = bytearray(4)
    msgspec.msgpack.Encoder(enc_hook=encode).encode_into(content, body, 4)
    body[:4] = zlib.crc32(memoryview(body)[4:]).to_bytes(4)
    write_atomically(path, memoryview(body))


def _read(path: Path, kind: type[T]) -> T | None:
    def decode(_: type, array: tuple[str, list[int], bytes]) -> np.ndarray:
        dtype, shape, data = array
        return np.frombuffer(data, dtype).reshape(shape).copy()

    try:
        content = memoryview(path.read_bytes())
        if zlib.crc32(content[4:]).to_bytes(4) != content[:4]:
            return None
        return msgspec.msgpack.decode(content[4:], type=kind, dec_hook=decode)
    except (OSError, msgspec.DecodeError):
        return None


def _digest(facts: Iterable[Any]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]
