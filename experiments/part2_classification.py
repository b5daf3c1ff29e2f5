"""Part 2: a 3-16-3 network under cross-entropy, by full-batch gradient descent."""

import numpy as np

from experiments.command import Pair, launch
from experiments.part2.experiment import Experiment
from experiments.part2.network import cross_entropy

CENTRES = np.array([[-0.81, -0.82, -0.76], [0.12, 0.04, 0.37], [0.69, 0.78, 0.39]])
TIGHT, WIDE = (0.2, 0.2, 0.2), (0.3, 1.0, 1.0)


def generate(rng: np.random.Generator) -> tuple[Pair, Pair, Pair]:
    """Three Gaussian blobs. As in the course's files, they are far wider outside training."""

    def blobs(rows: int, deviations: tuple[float, ...]) -> Pair:
        labels = np.arange(rows) % len(CENTRES)
        return rng.normal(CENTRES[labels], deviations), np.eye(len(CENTRES), dtype=int)[labels]

    return blobs(600, TIGHT), blobs(210, WIDE), blobs(210, WIDE)


EXPERIMENT = Experiment(
    "classification",
    hidden=16,
    learning_rate=0.001,
    steps=15_000,
    loss=cross_entropy,
    generate=generate,
)

if __name__ == "__main__":
    launch(EXPERIMENT.run)
