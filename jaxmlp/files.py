"""Writing files so that a crash or a full disk never leaves half of one."""

import errno
import json
import math
import os
import stat
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from jaxmlp.errors import InputError

PARTIAL = ".partial"


def user_path(path: str | os.PathLike[str]) -> Path:
    """`path`, with a leading ~ as the home folder."""
    # Path.expanduser raises an error for a name such as ~draft.csv.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Replace `path` with `data`, or leave it as it was. Links and permissions stay."""
    try:
        target = Path(os.path.realpath(user_path(path)))
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.parent / f".{uuid.uuid4().hex}{PARTIAL}"
        try:
            with _open_replacement(partial, target) as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _open_replacement(partial: Path, target: Path) -> BinaryIO:
    """Create `partial`, open to nobody who cannot read `target`."""
    try:
        old = target.stat()
    except FileNotFoundError:
        return partial.open("xb")
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    if not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")
    partial.touch(mode=0o600, exist_ok=False)
    file = partial.open("wb")
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away
            os.chown(partial, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    with suppress(OSError):  # some file systems have no modes
        partial.chmod(stat.S_IMODE(old.st_mode))
    return file


def write_json(path: Path, content: Any) -> None:
    """Write strict JSON: arrays become lists, and NaN and infinities null."""
    write_atomically(path, (json.dumps(plain(content), indent=1) + "\n").encode())


def plain(value: Any) -> Any:
    """`value` made of nothing but what strict JSON can hold."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def require_format(path: Path, found: int, known: int) -> None:
    """Refuse a file that a later release wrote."""
    if found > known:
        raise InputError(
            f"{path} has format {found}, and this jaxmlp reads up to format {known}. Upgrade it."
        )
