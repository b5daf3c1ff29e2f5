"""How the networks start, and the settings that each may choose from."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from jaxmlp import Config, Network, backpropagate
from jaxmlp.nets.losses import half_squared
from jaxmlp.nets.parameters import Params, from_layers

# The deviation of a layer's first weights is its gain / √inputs.
HIDDEN_GAIN, OUTPUT_GAIN = 1.0, 0.1
# Every output starts near 0.1, the share of its class. From 0.5, the first steps drive all ten
# outputs into the flat tail, where squared loss has no gradient and whole classes are lost.
OUTPUT_BIAS = {"sigmoid": math.log(0.1 / 0.9), "relu": 0.1}


def sgd(rate: float, noise: float, epochs: int, batch: int = 64) -> Config:
    return Config(
        learning_rate=rate,
        input_noise=noise,
        epochs=epochs,
        batch_size=batch,
        optimizer="sgd",
        momentum=0.9,
        schedule="linear",
    )


# Sigmoid networks by width; then ReLU networks, at the best of those widths, by output activation.
SIGMOID_CANDIDATES = {
    10: [sgd(0.1, 0, 40), sgd(0.3, 0, 40)],
    50: [sgd(0.5, 0.1, 40), sgd(0.5, 0.2, 40)],
    100: [sgd(0.5, 0.2, 40), sgd(0.5, 0.3, 40)],
    500: [sgd(0.5, 0.3, 40), sgd(1, 0.3, 40)],
    1000: [sgd(0.5, 0.3, 40), sgd(1, 0.3, 40)],
}
RELU_CANDIDATES = {
    "sigmoid": [sgd(0.3, 0.4, 30)],
    "relu": [sgd(0.03, 0.4, 30)],
}


def network(output: str) -> Network:
    """One hidden layer and `output` units under ½Σ(target − output)², with no autodiff."""
    return Network(
        initialise=partial(_initialise, OUTPUT_BIAS[output]),
        loss=half_squared(output),
        gradient=backpropagate,
    )


def _initialise(output_bias: float, rng: np.random.Generator, sizes: Sequence[int]) -> Params:
    def layer(inputs: int, units: int, gain: float, bias: float) -> tuple[np.ndarray, np.ndarray]:
        reach = gain * math.sqrt(3 / inputs)
        weights = rng.uniform(-reach, reach, (units, inputs))
        return weights.astype(np.float32), np.full(units, bias, np.float32)

    inputs, hidden, outputs = sizes
    return from_layers(
        [layer(inputs, hidden, HIDDEN_GAIN, 0), layer(hidden, outputs, OUTPUT_GAIN, output_bias)]
    )
