import csv
import io

import numpy as np
import pandas as pd
import pytest

from jaxmlp.data import Encoding, read_rows


@pytest.fixture
def houses():
    """A small table with a column of each kind, in no order."""
    rng = np.random.default_rng(0)
    rows = 60
    frame = pd.DataFrame(
        {
            "area": rng.uniform(30, 2000, rows).round(1),
            "town": rng.choice(["Zürich", "Bath, Avon", "東京"], rows),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "garden": rng.random(rows) < 0.5,
            "rooms": rng.integers(1, 7, rows).astype(float),
            "price": rng.normal(1e6, 1e5, rows).round(2),
        }
    )
    frame.loc[[3, 17, 29, 41], "rooms"] = np.nan
    return frame


@pytest.fixture
def write(tmp_path):
    """Saves text, bytes or rows of cells, and gives the path."""

    def write(content, name="table.csv", **dialect):
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, **dialect).writerows(content)
            content = text.getvalue()
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def encode_file():
    """Encodes a file as a saved and reloaded model would."""

    def encode_file(path, encoding):
        loaded = Encoding.from_dict(encoding.to_dict())
        return loaded.features(read_rows(path, loaded)[0])

    return encode_file


@pytest.fixture
def rng():
    return np.random.default_rng(1)
