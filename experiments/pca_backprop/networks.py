"""How the networks start, and the settings that each may choose from."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from jaxmlp import Network, backpropagate, grid
from jaxmlp.nets.losses import half_squared
from jaxmlp.nets.parameters import Params, from_layers

# The deviation of a layer's first weights is its gain / √inputs.
HIDDEN_GAIN, OUTPUT_GAIN = 1.0, 0.1
# Every output starts near 0.1, the share of its class. From 0.5, the first steps drive all ten
# outputs into the flat tail, where squared loss has no gradient and whole classes are lost.
OUTPUT_BIAS = {"sigmoid": math.log(0.1 / 0.9), "relu": 0.1}

# A wider search on the validation split narrowed the lists for widths 500 and 1000. In it, AdamW
# did as well as tuned SGD with momentum.
_grid = partial(grid, optimizer="adam", schedule="linear", batch_size=128, weight_decay=0.01)

# Sigmoid networks by width; then ReLU networks, at the best of those widths, by output activation.
SIGMOID_CANDIDATES = {
    10: _grid(learning_rate=[0.003, 0.01, 0.03], input_noise=[0, 0.1], epochs=100),
    50: _grid(learning_rate=[0.003, 0.01], input_noise=[0.1, 0.2], epochs=100),
    100: _grid(learning_rate=[0.003, 0.01], input_noise=[0.2, 0.3], epochs=100),
    500: _grid(learning_rate=0.003, input_noise=[0.25, 0.4], epochs=80),
    1000: _grid(learning_rate=0.003, input_noise=[0.25, 0.4], epochs=60),
}
RELU_CANDIDATES = {
    "sigmoid": _grid(learning_rate=0.001, input_noise=[0.4, 0.55], epochs=60, weight_decay=0.05),
    "relu": _grid(learning_rate=0.001, input_noise=[0.4, 0.55], epochs=60, weight_decay=0.05),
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
