"""A blend's weights, by greedy selection with replacement on held-out predictions."""

from collections import Counter

import numpy as np

from jaxmlp.config import Config
from jaxmlp.metrics import Metric
from jaxmlp.metrics.measures import SMALLEST_PROBABILITY
from jaxmlp.selection.held_out import HeldOut

ROUNDS = 25


def blend_weights(held_out: HeldOut, metric: Metric) -> dict[Config, float]:
    """The configurations that the blend uses, heaviest first. The weights sum to 1."""
    configs = sorted(held_out.configs, key=Config.order)
    if not configs:
        return {}
    truth, smooth = held_out.truth, metric.smooth.name

    def column(config: Config) -> np.ndarray:
        """All that the loss needs of a prediction: the true class's probability, or the error."""
        mean = held_out.predictions(config).mean(axis=0)
        return mean[np.arange(len(truth)), truth] if smooth == "log_loss" else mean - truth

    def loss(blends: np.ndarray) -> np.ndarray:
        if smooth == "log_loss":
            losses = -np.log(np.maximum(blends, SMALLEST_PROBABILITY))
        else:
            losses = np.abs(blends) if smooth == "mae" else np.square(blends)
        return np.average(losses, axis=1, weights=held_out.weights)

    candidates = np.array([column(config) for config in configs])
    total, picks = np.zeros_like(candidates[0]), Counter[int]()
    for count in range(1, ROUNDS + 1):
        pick = int(loss((total + candidates) / count).argmin())
        total += candidates[pick]
        picks[pick] += 1
    return {configs[pick]: times / ROUNDS for pick, times in picks.most_common()}
