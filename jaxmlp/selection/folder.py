"""A run folder belongs to one set of data and settings, and to one process at a time."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxmlp.errors import InputError
from jaxmlp.files import PARTIAL, plain, write_json
from jaxmlp.locks import lock_folder
from jaxmlp.models.storage import FILE_NAME
from jaxmlp.selection.results import GRID, REPORT, RESULTS, TEST_PREDICTIONS
from jaxmlp.training.store import Store

IDENTITY, PACKS, MEMBERS = "run.json", "packs", "members.msgpack"
WRITTEN = RESULTS, GRID, TEST_PREDICTIONS, FILE_NAME, MEMBERS, PACKS, REPORT, "figures"


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(plain(content), sort_keys=True).encode()).hexdigest()


@contextmanager
def claimed(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    """Hold `folder` for the run that `identity` describes."""
    try:
        _refuse_other_run(folder, identity)  # first, so that a refused folder stays untouched
        folder.mkdir(parents=True, exist_ok=True)
        lock = lock_folder(folder)
    except OSError as error:
        raise InputError(f"Cannot use {folder} as the run folder: {error.strerror}.") from error
    try:
        _refuse_other_run(folder, identity)
        yield from _occupied(folder, identity)
    finally:
        lock.release()


def _occupied(folder: Path, identity: dict[str, Any]) -> Iterator[None]:
    try:
        if not (folder / IDENTITY).exists():
            write_json(folder / IDENTITY, identity)
        for place in (folder, folder / PACKS, folder / "figures"):
            for leftover in place.glob(f".{'?' * 32}{PARTIAL}"):
                leftover.unlink()
        yield
    except Exception:
        # A run that was refused before it trained anything must not keep the folder from another.
        if (
            not any((folder / name).exists() for name in WRITTEN if name != PACKS)
            and not Store(folder / PACKS).holds_work()
        ):
            shutil.rmtree(folder / PACKS, ignore_errors=True)
            (folder / IDENTITY).unlink(missing_ok=True)
        raise


def _refuse_other_run(folder: Path, identity: dict[str, Any]) -> None:
    advice = "Nothing was changed. Choose another --out."
    if not (folder / IDENTITY).exists():
        if taken := [name for name in WRITTEN if (folder / name).exists()]:
            raise InputError(f"{folder} already holds {taken[0]}, from something else. {advice}")
        return
    try:
        held = dict(json.loads((folder / IDENTITY).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot tell which run {folder} holds: {error}. {advice}") from error
    if changed := [key for key, value in identity.items() if held.get(key) != value]:
        raise InputError(
            f"{folder} holds a different run: it differs in {', '.join(changed)}. {advice}"
        )
