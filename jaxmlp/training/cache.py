"""JAX's persistent compilation cache, switched on only while jaxmlp compiles."""

import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import jax
import platformdirs
from jax.experimental.compilation_cache import compilation_cache

_in_use = threading.Lock()
JAX_COMPLAINT = r"Error \w+ persistent compilation cache entry"
CACHE_BYTES = 500 * 10**6


def cache_folder() -> Path | None:
    """The user's own cache folder, or None if there is no safe one."""
    folder = platformdirs.user_cache_path("jaxmlp")
    return folder if _is_private(folder) else None


@contextmanager
def compilation_cached() -> Iterator[None]:
    """Keep compiled programs in the user's own cache folder, unless JAX has been given another."""
    folder = None if jax.config.values["jax_compilation_cache_dir"] else cache_folder()
    if folder is None or not _in_use.acquire(False):
        yield
        return
    ours = {
        "jax_compilation_cache_dir": str(folder),
        "jax_persistent_cache_min_compile_time_secs": 0,
    }
    theirs = {name: jax.config.values[name] for name in ours}
    _configure(ours)
    try:
        with _emptied_if_damaged(folder):
            yield
    finally:
        _configure(theirs)
        _trim(folder)
        _in_use.release()


def _trim(folder: Path) -> None:
    """Delete the entries that were used longest ago, until the rest fit in CACHE_BYTES.

    JAX's own limit takes a lock and reads the whole folder for every program that it stores.
    """
    with suppress(OSError):  # another process may be trimming too
        entries = [(entry, entry.stat()) for entry in folder.glob("*-cache")]
        excess = sum(status.st_size for _, status in entries) - CACHE_BYTES
        for entry, status in sorted(entries, key=lambda pair: pair[1].st_atime):
            if excess <= 0:
                break
            entry.unlink()
            excess -= status.st_size


@contextmanager
def _emptied_if_damaged(folder: Path) -> Iterator[None]:
    """JAX never replaces an entry that a kill or a full disk cut short, and warns of it forever."""
    show = warnings.showwarning

    def heed(message: Any, *rest: Any, **options: Any) -> None:
        if not re.match(JAX_COMPLAINT, str(message)):
            return show(message, *rest, **options)
        for entry in folder.glob("*-cache"):
            with suppress(OSError):
                entry.unlink()

    with warnings.catch_warnings():
        warnings.filterwarnings("always", JAX_COMPLAINT)
        warnings.showwarning = heed
        yield


def _configure(settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()


def _is_private(folder: Path) -> bool:
    """Whoever can write a compiled program can run code as this user."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    status = folder.stat()
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)
