"""What one member computes from a batch: its gradient in training, its sums in an evaluation."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from jaxmlp.nets.activations import Activation, one_of
from jaxmlp.nets.losses import Loss
from jaxmlp.nets.network import Apply, Gradient, differentiate
from jaxmlp.nets.parameters import Params
from jaxmlp.training import noise


@dataclass(frozen=True)
class Program:
    """What is fixed when the loop is compiled."""

    apply: Apply
    gradient: Gradient | None
    loss: Loss
    classifies: bool
    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    optimizer: str
    drops_out: bool
    adds_noise: bool


class Settings(NamedTuple):
    """What differs between a pack's configurations. `activation` indexes Program.activations."""

    activation: Any
    learning_rate: Any
    momentum: Any
    weight_decay: Any
    dropout: Any
    input_noise: Any
    label_smoothing: Any
    patience: Any


class Rows(NamedTuple):
    """The encoded data, which batches and monitors index. An index of −1 is padding."""

    x: Any
    y: Any
    weights: Any


class Batch(NamedTuple):
    x: Array  # (rows, features)
    targets: Array  # (outputs, rows)
    weights: Array  # 0 for padding
    rows: Array  # how many are not padding


class Member(NamedTuple):
    program: Program
    settings: Settings

    def optimizer(self) -> optax.GradientTransformation:
        """AdamW, or SGD with momentum and an L2 penalty, before the rate. Biases do not decay."""
        decay = optax.add_decayed_weights(
            self.settings.weight_decay, mask=lambda tree: {k: v.ndim > 1 for k, v in tree.items()}
        )
        if self.program.optimizer == "adam":
            return optax.chain(optax.scale_by_adam(b1=self.settings.momentum), decay)
        return optax.chain(decay, optax.trace(self.settings.momentum))

    def gather(self, data: Rows, rows: Array) -> Batch:
        x, y, weights = (jnp.take(column, rows, axis=0, mode="clip") for column in data)
        targets = y[None]
        if self.program.classifies:
            targets = jax.nn.one_hot(y, self.program.sizes[-1], dtype=x.dtype, axis=0)
        return Batch(x, targets, jnp.where(rows >= 0, weights, 0), (rows >= 0).sum(dtype=x.dtype))

    def gradient(self, params: Params, batch: Batch, key: Array) -> Params:
        """Of the batch's mean loss, under label smoothing, input noise and dropout."""
        (program, settings), (x, targets, weights, rows) = self, batch
        x, units = x.T, self._units()
        if program.classifies:
            targets += settings.label_smoothing * (1 / len(targets) - targets)
        if program.adds_noise:
            x += settings.input_noise * noise.bell_noise(noise.derive(key, 0), x.shape)
        if program.drops_out:
            for layer, width in enumerate(program.sizes[1:-1]):
                layer_key = noise.derive(key, layer + 1)
                mask = noise.dropout_mask(layer_key, (width, len(weights)), settings.dropout)
                units[layer] = units[layer].scaled(mask)
        problem = params, x, targets, weights / jnp.maximum(rows, 1), units, program.loss
        if program.gradient:
            return program.gradient(*problem)
        return differentiate(program.apply, *problem)

    def sums(self, params: Params, batch: Batch) -> Array:
        """The batch's weighted [loss, error, rows]. The error is 0/1, or absolute."""
        x, targets, weights, _ = batch
        scores = self.program.apply(params, x.T, self._units())
        losses = self.program.loss.value(scores, targets)
        if self.program.classifies:
            own = jnp.where(targets > 0, scores, -jnp.inf).max(axis=0)
            rival = jnp.where(targets > 0, -jnp.inf, scores).max(axis=0)
            errors = 1 - (own > rival).astype(losses.dtype)
        else:
            errors = jnp.abs(scores - targets)[0]
        return (jnp.stack([losses, errors, jnp.ones_like(losses)]) * weights[None]).sum(axis=1)

    def _units(self) -> list[Activation]:
        chosen = one_of(self.program.activations, self.settings.activation)
        return [chosen] * (len(self.program.sizes) - 2)
