"""Compiled programs on disk, in the user's own cache folder.

JAX's cache finds a program by its lowered text, so it traces and lowers every time. This one finds
a built-in program by its description, which takes a tenth as long.
"""

import hashlib
import os
import pickle
import platform
import zlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np
import platformdirs
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from jaxmlp.errors import InputError
from jaxmlp.files import write_atomically
from jaxmlp.nets.processor import instruction_sets

CACHE_BYTES = 500 * 10**6
TRACED_PACKAGES = "config", "nets", "training"


def entry_for(description: str, device: Any) -> Path | None:
    """Where that program is kept; None if the cache is off, or JAX has been given one."""
    settings = jax.config.values
    if settings["jax_compilation_cache_dir"] or not settings["jax_enable_compilation_cache"]:
        return None
    folder = platformdirs.user_cache_path("jaxmlp")
    hardware = device.id, device.device_kind, device.client.platform_version
    facts = description, _installation(), hardware, os.getenv("XLA_FLAGS"), sorted(settings.items())
    name = hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
    return folder / f"{name}-cache" if _is_private(folder) else None


def load(entry: Path, device: Any) -> jax.stages.Compiled | None:
    """None if it is absent or damaged, which zlib's checksum shows."""
    with suppress(OSError, zlib.error, jax.errors.JaxRuntimeError):
        code, inputs, outputs = pickle.loads(zlib.decompress(entry.read_bytes()))
        entry.touch()
        return deserialize_and_load(code, inputs, outputs, device.client, [device])
    return None


def save(entry: Path, program: jax.stages.Compiled) -> None:
    """As far as it can be: a disk may be full, and a user's code may hold what cannot be stored."""
    with suppress(InputError, ValueError, AttributeError, pickle.PickleError, RuntimeError):
        write_atomically(entry, zlib.compress(pickle.dumps(serialize(program)), 1))
    _trim(entry.parent)


@cache
def _installation() -> str:
    """The code that traces programs, and the processor that they are compiled for."""
    libraries = [version(name) for name in ("jax", "jaxlib", "flax", "optax", "numpy")]
    # A cluster's machines may share a home folder and differ in their instructions.
    processor = platform.machine(), np.show_config("dicts")["SIMD Extensions"], instruction_sets()
    digest = hashlib.sha256(repr((libraries, processor)).encode())
    for package in TRACED_PACKAGES:
        for source in sorted((Path(__file__).parents[1] / package).glob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def _trim(folder: Path) -> None:
    """Delete the entries that were used longest ago, until the rest fit in CACHE_BYTES."""
    with suppress(OSError):  # another process may be trimming too
        entries = [(entry, entry.stat()) for entry in folder.glob("*-cache")]
        excess = sum(status.st_size for _, status in entries) - CACHE_BYTES
        for entry, status in sorted(entries, key=lambda pair: pair[1].st_mtime):
            if excess <= 0:
                break
            entry.unlink()
            excess -= status.st_size


def _is_private(folder: Path) -> bool:
    """Whoever can write a compiled program can run code as this user."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    status = folder.stat()
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
