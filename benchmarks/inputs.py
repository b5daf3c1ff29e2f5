"""The data that the benchmarks run on, written to files."""

from pathlib import Path

import numpy as np

SIZES = {"small": 500, "large": 50_000}  # rows
TINY_SIZES = {"small": 100, "large": 200}


def numbers(rows: int, columns: int = 20, classes: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Random rows, and what a random network makes of them: a class, or a number for 0 classes."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns), np.float32)
    hidden = np.tanh(x @ rng.standard_normal((columns, 8)) / (columns / 20) ** 0.5)
    directions = rng.standard_normal((8, max(classes, 1)))
    outputs = hidden @ (directions / np.linalg.norm(directions, axis=0))  # every class gets rows
    return x, outputs.argmax(1) if classes else outputs[:, 0] + rng.normal(0, 0.1, rows)


def save_arrays(path: Path, x: np.ndarray, y: np.ndarray) -> Path:
    np.savez(path.with_suffix(".npz"), x=x, y=y)
    return path.with_suffix(".npz")


def save_table(path: Path, x: np.ndarray, y: np.ndarray, messy: bool = False) -> Path:
    """A CSV file. In a messy one, every fifth column is a category, and 2% of cells are blank."""
    import pandas as pd

    table = pd.DataFrame(x).add_prefix("x")
    if messy:
        for name in table.columns[::5]:
            table[name] = "level " + (2 * table[name]).round().astype(int).astype(str)
        table = table.mask(np.random.default_rng(0).random(table.shape) < 0.02)
    table["y"] = np.char.add("class ", y.astype(str)) if y.dtype.kind == "i" else y
    table.to_csv(path.with_suffix(".csv"), index=False, float_format="%.5g")
    return path.with_suffix(".csv")


def digits() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_digits

    return load_digits(return_X_y=True)


def small_mnist(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """MNIST's first images, at 14 × 14."""
    from jaxmlp.data import load_mnist

    images, labels, _, _ = load_mnist()
    return images[:rows, ::2, ::2], labels[:rows]
