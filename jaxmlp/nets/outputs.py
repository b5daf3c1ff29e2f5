"""Between a network's outputs and a user's units."""

import numpy as np

from jaxmlp.data import Encoding
from jaxmlp.nets.architecture import Dimensions


def dimensions_of(encoding: Encoding) -> Dimensions:
    outputs = 1 if encoding.classes is None else len(encoding.classes)
    return Dimensions(encoding.width, encoding.numeric, outputs)


def targets_for(codes: np.ndarray, encoding: Encoding, log_link: bool) -> np.ndarray:
    """What a network learns. Under a log link that is a multiple of the mean, not a z-score."""
    return (codes / _unit(encoding)).astype(np.float32) if log_link else encoding.targets(codes)


def interpret(outputs: np.ndarray, encoding: Encoding, log_link: bool = False) -> np.ndarray:
    """Outputs (..., rows, outputs) as probabilities, or as numbers in the user's units."""
    if encoding.classes is not None:
        return softmax(outputs.astype(float))
    if log_link:
        return _unit(encoding) * np.exp(outputs[..., 0], dtype=float)
    return encoding.restore(outputs[..., 0])


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def _unit(encoding: Encoding) -> float:
    return encoding.target_centre or 1.0
