"""The bytes of the user's files."""

import gzip
import io
import os
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from jaxmlp.data import limits
from jaxmlp.errors import InputError
from jaxmlp.files import user_path

PARQUET = (".parquet", ".pq")
_HOW_TO_SAVE = "Save the arrays with numpy.savez('data.npz', x=x, y=y), as numbers or strings."
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]")


def as_path(source: Any) -> Path | None:
    return user_path(source) if isinstance(source, str | os.PathLike) else None


def suffix(path: Path) -> str:
    """The extension that names the format: .csv for Data.CSV.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if it is gzipped. Never a pickle's."""
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            stream, unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)), io.BytesIO()
            while unpacked.write(stream.read(1 << 22)):
                _require_modest(unpacked.tell(), len(content), path)
            content = unpacked.getvalue()
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not content:
        raise InputError(f"{path} is empty.")
    if _PICKLE_START.match(content) or suffix(path) in (".pkl", ".pickle"):
        raise InputError(f"{path} is a pickle, which could run code if loaded. {_HOW_TO_SAVE}")
    return content


def open_zip(content: bytes, path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    _require_modest(sum(member.file_size for member in archive.infolist()), len(content), path)
    return archive


def read_npz(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The arrays x and, if there is one, y."""
    content = read_bytes(path)
    try:
        open_zip(content, path)
        with np.lib.npyio.NpzFile(io.BytesIO(content), allow_pickle=False) as archive:
            arrays: dict[str, Any] = {
                name.lower(): archive[name] for name in archive if name.lower() in ("x", "y")
            }
            found = ", ".join(archive) or "nothing"
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is truncated, damaged or not an .npz: {error}.") from error
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}. {_HOW_TO_SAVE}") from error
    if "x" not in arrays:
        raise InputError(f"{path} has no array named x; it holds {found}. {_HOW_TO_SAVE}")
    return arrays["x"], arrays.get("y")


def parquet_parts(folder: Path) -> list[Path]:
    """The Parquet files in and below a folder, part-2 before part-10, without hidden ones."""

    def by_number(path: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))

    inside = (*folder.glob("*"), *folder.glob("*=*/**/*"))
    parts = (p for p in inside if p.suffix.lower() in PARQUET and p.name[0] not in "._")
    return sorted((part for part in parts if part.is_file()), key=by_number)


def _require_modest(unpacked: int, packed: int, path: Path) -> None:
    if unpacked > max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed):
        raise InputError(
            f"{path} unpacks to more than the limit: {limits.UNPACKED_BYTES >> 20} MiB, or "
            f"{limits.UNPACKED_RATIO} times the file's size if that is more. If it is meant to be "
            "so large, save it uncompressed."
        )
