"""Opening the user's files, and telling which kind each is."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from jaxmlp.errors import InputError

_HOW_TO_SAVE = "Save the arrays with numpy.savez('data.npz', x=x, y=y), as numbers or strings."
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")


def is_frame(value: object) -> bool:
    """Whether `value` is a DataFrame, without importing pandas to find out."""
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def suffix(path: Path) -> str:
    """The extension that names the format: .csv for Data.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if it is gzipped. Never a pickle's."""
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not content:
        raise InputError(f"{path} is empty.")
    if _PICKLE_START.match(content) or suffix(path) in (".pkl", ".pickle"):
        raise InputError(f"{path} is a pickle, which could run code if loaded. {_HOW_TO_SAVE}")
    return content


def read_npz(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The arrays x and, if there is one, y."""
    content = read_bytes(path)
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            arrays: dict[str, Any] = {
                name.lower(): archive[name] for name in archive if name.lower() in ("x", "y")
            }
            found = ", ".join(archive) or "nothing"
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is truncated, damaged or not an .npz: {error}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}. {_HOW_TO_SAVE}") from error
    if "x" not in arrays:
        raise InputError(f"{path} has no array named x; it holds {found}. {_HOW_TO_SAVE}")
    return arrays["x"], arrays.get("y")
