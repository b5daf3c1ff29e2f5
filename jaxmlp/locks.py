"""Holding a folder for one process, on any file system."""

import sys
import tempfile
from pathlib import Path

import filelock

from jaxmlp.errors import InputError


def lock_folder(folder: Path) -> filelock.BaseFileLock:
    """Take the folder's lock, which the caller must release, or refuse at once."""
    lock: filelock.BaseFileLock
    if _has_native_locks(folder):
        lock, hint = filelock.FileLock(folder / ".lock"), ""
    else:
        # A marker outlives a killed process, and only its own machine can see that it is stale.
        lock = filelock.SoftFileLock(folder / ".owner")
        hint = f" If that process was killed, delete {lock.lock_file}."
    try:
        lock.acquire(timeout=0.1)  # time for a second try, after a stale marker is cleared
    except filelock.Timeout:
        raise InputError(
            f"Another process is using {folder}. Wait for it, or choose another --out.{hint}"
        ) from None
    return lock


def _has_native_locks(folder: Path) -> bool:
    """Lustre and NFS may be mounted without flock."""
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True
