import gzip
import hashlib
import struct
import subprocess
import sys

import numpy as np
import pytest

from jaxmlp.data import Encoding, folds, load_mnist, read, read_idx, read_rows, write_idx
from jaxmlp.data.idx import MNIST
from jaxmlp.errors import InputError

PUBLISHED = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for part, rows, ending in (("train", 40, ".gz"), ("t10k", 12, "")):
        images = rng.integers(0, 256, (rows, 3, 3), np.uint8)
        write_idx(tmp_path / f"{part}-images-idx3-ubyte{ending}", images)
        write_idx(tmp_path / f"{part}-labels.idx1-ubyte", np.arange(rows, dtype=np.uint8) % 4)
    return tmp_path


@pytest.mark.parametrize("name", PUBLISHED)
def test_mnist_has_its_published_checksum(name):
    content = gzip.decompress((MNIST / f"{name}.gz").read_bytes())
    assert hashlib.md5(content).hexdigest() == PUBLISHED[name]


def test_mnist_is_split_and_encoded():
    images, labels, test_images, test_labels = load_mnist()
    assert (images.shape, images.dtype, labels[:3].tolist()) == ((60000, 28, 28), "u1", [5, 0, 4])
    splits = read()
    np.testing.assert_array_equal(splits.test.y, test_labels)
    [(train, validation)] = folds(splits.train, 0)
    assert (splits.name, len(train), len(validation)) == ("mnist", 50_000, 10_000)
    encoding = Encoding.fit(splits.train)
    assert (encoding.width, len(encoding.dropped)) == (717, 67)
    expected = test_images[:50, images.any(axis=0)] / 255
    np.testing.assert_allclose(encoding.features(test_images[:50]), expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "i4", "f4", "f8"])
def test_round_trip(tmp_path, dtype):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype)
    write_idx(tmp_path / "a.idx.gz", array.T)
    np.testing.assert_array_equal(read_idx(tmp_path / "a.idx.gz"), array.T, strict=True)


def test_idx2_double_declares_bytes(tmp_path):
    path = tmp_path / "pca.idx2-double"
    write_idx(path, np.array([[1.5, -2.0]]))
    assert path.read_bytes() == struct.pack(">IIIdd", 0x802, 1, 2, 1.5, -2.0)
    assert read_idx(path).tolist() == [[1.5, -2.0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "not an IDX"),
        (b"\0\0\x08\x02\0\0", "inside its header"),
        (struct.pack(">II", 0x801, 5) + b"123", "truncated.*5 bytes, but 3"),
        (struct.pack(">II", 0x801, 2) + b"123", "longer"),
        (gzip.compress(bytes(99), mtime=0)[:-6], "truncated"),
    ],
)
def test_damaged_files(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_idx(write(content, "a-idx1-ubyte"))


def test_a_folder_has_its_own_test_set(folder):
    (folder / "._train-images-idx3-ubyte.gz").write_text("macOS")
    splits = read(folder)
    assert (len(splits.train), len(splits.test), splits.train.classes) == (40, 12, (0, 1, 2, 3))
    encoding = Encoding.fit(splits.train)
    x, (rows, labelled), *_ = read_rows(folder, encoding)
    assert (x.shape, len(rows), labelled.y.tolist()) == ((12, 9), 12, splits.test.y.tolist())
    assert read_rows(folder / "train-images-idx3-ubyte.gz", encoding)[1] is None


def test_counts_that_differ(folder):
    write_idx(folder / "t10k-labels.idx1-ubyte", np.zeros(11, np.uint8))
    with pytest.raises(InputError, match=r"12 images.*11 labels"):
        read(folder)


def test_arrays_need_no_heavy_library(folder):
    script = (
        "import sys; from jaxmlp.data import *;"
        "train = read(sys.argv[1]).train; Encoding.fit(train).features(train.x); folds(train, 0);"
        "print({'jax', 'pandas', 'pyarrow', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder]).strip() == b"set()"
