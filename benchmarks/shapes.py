"""The networks whose training step is timed, and the rows they train on."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.peers.work import Config, Stage

FASHION = Path("/usr/share/datasets/fashion-mnist")
SCORED_ROWS = 32


@dataclass(frozen=True)
class Shape:
    sizes: tuple[int, ...]
    batch: int
    rows: int = 4096
    seeds: int = 10
    rates: tuple[float, ...] = (0.001, 0.004)
    dropout: float = 0
    input_noise: float = 0
    fashion: bool = False
    compared: bool = True  # with the peers; the others only show what an option costs jaxmlp

    @property
    def name(self) -> str:
        notes = {
            f"{self.seeds} seed{'s' * (self.seeds > 1)}": len(self.rates) == 1,
            "dropout": self.dropout,
            "input noise": self.input_noise,
            "Fashion-MNIST": self.fashion,
        }
        network = "-".join(map(str, self.sizes))
        return ", ".join([network, f"batch {self.batch}", *filter(notes.get, notes)])

    @property
    def plain(self) -> "Shape":
        return replace(self, dropout=0, input_noise=0)

    @property
    def operations(self) -> int:
        """In one member's step: three products a layer, but no gradient for the inputs."""
        weights = [inputs * outputs for inputs, outputs in pairwise(self.sizes)]
        return 2 * self.batch * (3 * sum(weights) - weights[0])

    def configs(self, epochs: int) -> list[Config]:
        common = Config(
            self.sizes[1:-1],
            epochs=epochs,
            batch_size=self.batch,
            schedule="constant",
            dropout=self.dropout,
            input_noise=self.input_noise,
        )
        return [replace(common, learning_rate=rate) for rate in self.rates]

    def stage(self) -> Stage:
        """Fashion-MNIST's first rows, or random ones labelled by a linear rule."""
        count, rng = self.rows + SCORED_ROWS, np.random.default_rng(0)
        if self.fashion:
            from jaxmlp.data.idx import read_idx

            images = read_idx(FASHION / "train-images-idx3-ubyte.gz")[:count]
            x = images.reshape(count, -1) / np.float32(255)
            y = read_idx(FASHION / "train-labels-idx1-ubyte.gz")[:count]
        else:
            x = rng.standard_normal((count, self.sizes[0]), np.float32)
            y = (x @ rng.standard_normal((self.sizes[0], self.sizes[-1]))).argmax(axis=1)
        return Stage(x, y.astype(np.int64), self.rows, self.sizes[-1])


SMALL = Shape((50, 100, 10), 32, rows=2048)
NARROW = Shape((784, 32, 10), 128)
WIDE = Shape((784, 128, 10), 128)
WIDEST = Shape((784, 256, 256, 10), 256, rows=2048)
TUNED = [
    SMALL,
    Shape((20, 64, 64, 10), 64),
    NARROW,
    Shape((784, 30, 10), 10_000, rows=10_000),
    WIDE,
    WIDEST,
]
UNTUNED = [
    Shape((37, 91, 53, 7), 50, rows=2000),
    Shape((100, 96, 64, 48, 10), 64, rows=2048),
    replace(SMALL, seeds=1, rates=(0.001,)),
    replace(SMALL, seeds=100, rates=(0.001,)),
    replace(WIDE, dropout=0.2),
    Shape((784, 100, 10), 100, rows=4000, fashion=True),
]
OPTIONS = [
    replace(WIDE, input_noise=0.25, compared=False),
    replace(WIDEST, dropout=0.2, compared=False),
    replace(WIDEST, input_noise=0.25, compared=False),
]
SHAPES = {shape.name: shape for shape in TUNED + UNTUNED + OPTIONS}
ON_GPU = [SMALL, WIDEST]
