"""Part 2: a 2-32-1 network under squared error, by full-batch gradient descent."""

import numpy as np

from experiments.command import Pair, launch
from experiments.part2.experiment import Experiment
from experiments.part2.network import squared_error


def generate(rng: np.random.Generator) -> tuple[Pair, Pair, Pair]:
    """y = 3x₁³ + 2x₂² + 1. As in the course's files, x is shifted outside training."""

    def sample(rows: int, centre: float) -> Pair:
        x = rng.normal(centre, 0.2, (rows, 2))
        return x, 3 * x[:, 0] ** 3 + 2 * x[:, 1] ** 2 + 1

    return sample(1000, 0.25), sample(200, 0.5), sample(200, 0.5)


EXPERIMENT = Experiment(
    "regression",
    hidden=32,
    learning_rate=0.0001,
    steps=1_500,
    loss=squared_error,
    generate=generate,
)

if __name__ == "__main__":
    launch(EXPERIMENT.run)
