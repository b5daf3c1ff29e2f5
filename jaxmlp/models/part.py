"""A part of a model: networks that share a configuration and an encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import jax
import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Encoding
from jaxmlp.errors import InputError
from jaxmlp.nets.architecture import Architecture, architecture_of
from jaxmlp.nets.hyperparameters import Tracing
from jaxmlp.nets.inference import output_blocks
from jaxmlp.nets.outputs import dimensions_of, interpret
from jaxmlp.nets.parameters import Variables


@dataclass(frozen=True, eq=False)
class Part:
    config: Config
    encoding: Encoding
    variables: Variables = field(repr=False)  # networks first
    weight: float = 1.0  # its networks' share of the model, together

    def __len__(self) -> int:
        return len(jax.tree.leaves(self.variables)[0])

    @property
    def architecture(self) -> Architecture:
        return architecture_of(self.config, dimensions_of(self.encoding))

    def outputs(self, features: np.ndarray, activations: Sequence[str] = ()) -> np.ndarray:
        """(networks, rows, outputs). Parts that name the same `activations` share a program."""
        tracing = Tracing(tuple(sorted({self.config.activation, *activations})))
        configs, rows = [self.config] * len(self), np.arange(len(features))
        blocks = output_blocks(self.architecture, tracing, configs, self.variables, features, rows)
        return np.concatenate(list(blocks), axis=1)

    def predict(self, features: np.ndarray, activations: Sequence[str] = ()) -> np.ndarray:
        """Each network's probabilities (networks, rows, classes) or numbers (networks, rows)."""
        with np.errstate(all="ignore"):
            outputs = self.outputs(features, activations)
            predictions = interpret(outputs, self.encoding, self.config.loss == "poisson")
        if not np.isfinite(predictions).all():
            raise InputError("A row lies so far from the training data that it overflows.")
        return predictions
