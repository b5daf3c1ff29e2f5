"""The IDX format, folders of IDX files, and the embedded MNIST."""

import gzip
import math
import re
import struct
from os import PathLike
from pathlib import Path

import numpy as np

from jaxmlp.data.sources.files import read_bytes
from jaxmlp.errors import InputError
from jaxmlp.files import user_path, write_atomically

MNIST = Path(__file__).parent / "mnist"
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: "i2", 0x0C: "i4", 0x0D: "f4", 0x0E: "f8"}
_PARTS = {"train": "train", "test": "(t10k|test)"}


def read_idx(path: str | PathLike[str]) -> np.ndarray:
    """The array in an IDX file, gzipped or not.

    An `idx2-double` file declares bytes and holds float64; its size gives it away.
    """
    content = read_bytes(user_path(path))
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in _TYPES or not content[3]:
        raise InputError(f"{path} is not an IDX file: it starts with {content[:4].hex(' ')}.")
    rank = content[3]
    start = 4 + 4 * rank
    if len(content) < start:
        raise InputError(f"{path} is truncated: it ends inside its header.")
    shape = struct.unpack_from(f">{rank}I", content, 4)
    count, found = math.prod(shape), len(content) - start
    dtype = np.dtype(_TYPES[content[2]])
    if dtype == np.uint8 and rank == 2 and count and found == 8 * count:
        dtype = np.dtype(np.float64)
    if found != count * dtype.itemsize:
        fault = "is truncated" if found < count * dtype.itemsize else "is longer than it declares"
        raise InputError(
            f"{path} {fault}: its header gives the shape {shape}, which takes "
            f"{count * dtype.itemsize:,} bytes, but {found:,} follow."
        )
    values = np.frombuffer(content, dtype.newbyteorder(">"), offset=start)
    return values.astype(dtype).reshape(shape)


def write_idx(path: str | PathLike[str], array: np.ndarray) -> None:
    """Write an IDX file, gzipped if its name ends in .gz.

    A name that ends in `idx2-double` gets that format: float64 under the type code for bytes.
    """
    path, array = user_path(path), np.asarray(array)
    if path.name.removesuffix(".gz").endswith("idx2-double"):
        if array.ndim != 2:
            raise InputError(f"idx2-double holds a matrix, not the shape {array.shape}.")
        code, array = 0x08, array.astype(np.float64)
    else:
        code = {name: code for code, name in _TYPES.items()}.get(array.dtype.str[1:], 0)
    if not code or not array.ndim:
        types = ", ".join(np.dtype(name).name for name in _TYPES.values())
        raise InputError(f"IDX holds arrays of {types}; got {array.dtype}, shape {array.shape}.")
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    content = header + array.astype(array.dtype.newbyteorder(">")).tobytes()
    write_atomically(path, gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def is_idx(path: Path) -> bool:
    """Whether a file is named as IDX files are."""
    return bool(re.search(r"[-._]idx(\d(-\w+)?)?(\.gz)?$", path.name.lower()))


def has_part(folder: Path, part: str) -> bool:
    """Whether a folder has either file of its "train" or "test" part."""
    return any(_find(folder, part, role) for role in ("images", "labels"))


def read_part(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray | None] | None:
    """A folder's "train" or "test" images with their labels, as far as it has them."""
    images_path, labels_path = (_find(folder, part, role) for role in ("images", "labels"))
    if images_path is None:
        if labels_path:
            raise InputError(f"{folder} has {labels_path.name} but not the images that go with it.")
        return None
    images = read_idx(images_path)
    if labels_path is None:
        return images, None
    labels = read_idx(labels_path)
    if len(images) != len(labels):
        raise InputError(
            f"{images_path} has {len(images):,} images, "
            f"but {labels_path.name} has {len(labels):,} labels."
        )
    return images, labels


def _find(folder: Path, part: str, role: str) -> Path | None:
    pattern = re.compile(rf"(?!\.)(.*[-_])?{_PARTS[part]}[-_]{role}[-._]idx\d-\w+(\.gz)?", re.I)
    paths = sorted(p for p in folder.glob("*") if pattern.fullmatch(p.name) and p.is_file())
    if len({path.name.removesuffix(".gz").replace(".", "-") for path in paths}) > 1:
        names = ", ".join(path.name for path in paths)
        raise InputError(f"{folder} has several sets of {part} {role}: {names}. Keep one there.")
    return paths[0] if paths else None


def load_mnist() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Training images (60000, 28, 28), their labels, test images and their labels, as uint8."""
    names = ("train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1")
    x_train, y_train, x_test, y_test = (read_idx(MNIST / f"{name}-ubyte.gz") for name in names)
    return x_train, y_train, x_test, y_test
