"""Writing files so that a crash or a full disk never leaves half of one."""

import json
import math
import os
import uuid
from pathlib import Path
from typing import Any

from jaxmlp.errors import InputError

PARTIAL = ".partial"


def write_atomically(path: Path, data: bytes) -> None:
    """Replace `path` with `data`, or leave it as it was."""
    partial = path.parent / f".{uuid.uuid4().hex}{PARTIAL}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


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
