"""jit(vmap(scan)) with Optax: a call for each epoch, shuffled on the host to compile quickly."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from benchmarks.peers.work import Stack, Stage
from jaxmlp.config import Config


def forward(config: Config, layers: list, x: Array, key: Array | None = None) -> Array:
    if key is not None and config.input_noise:
        x += config.input_noise * jax.random.normal(key, x.shape)
    for number, (weight, bias) in enumerate(layers[:-1]):
        x = getattr(jax.nn, config.activation)(x @ weight + bias)
        if key is not None and config.dropout:
            dropped = jax.random.bernoulli(jax.random.fold_in(key, number), config.dropout, x.shape)
            x = jnp.where(dropped, 0, x / (1 - config.dropout))
    return x @ layers[-1][0] + layers[-1][1]


def adamw(config: Config, rate: Any) -> optax.GradientTransformation:
    weights_only = partial(jax.tree.map, lambda array: array.ndim > 1)
    return optax.adamw(rate, config.momentum, weight_decay=config.weight_decay, mask=weights_only)


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def run_epoch(config: Config, state: Any, x: Array, y: Array, batches: Any, rates: Array) -> Any:
    """`batches` is (members, steps, batch), or None when every step takes all rows."""

    def loss(layers: list, rows: Array | None, key: Array) -> Array:
        inputs, labels = (x, y) if rows is None else (x[rows], y[rows])
        scores = forward(config, layers, inputs, key)
        targets = jax.nn.one_hot(labels, scores.shape[1])
        targets = optax.smooth_labels(targets, config.label_smoothing)
        return optax.softmax_cross_entropy(scores, targets).mean()

    def step(state: Any, inputs: tuple[Any, Array]) -> tuple[Any, None]:
        (layers, moments, key), (rows, rate), own = state, inputs, None
        if config.dropout or config.input_noise:
            key, own = jax.random.split(key)
        updates, moments = adamw(config, rate).update(
            jax.grad(loss)(layers, rows, own), moments, layers
        )
        return (optax.apply_updates(layers, updates), moments, key), None

    return jax.vmap(partial(jax.lax.scan, step))(state, (batches, rates))[0]


@partial(jax.jit, static_argnums=0)
def accuracies(config: Config, layers: list, x: Array, y: Array) -> Array:
    return jax.vmap(lambda own: (forward(config, own, x).argmax(1) == y).mean())(layers)


@lru_cache(maxsize=1)
def placed(stage: Stage) -> Any:
    parts = (np.split(column, [stage.fitted]) for column in (stage.x, stage.y))
    return jax.device_put(list(zip(*parts, strict=True)))


class Learner:
    def __init__(self, stage: Stage, stack: Stack, device: str) -> None:
        self.stage, self.rng = stage, np.random.default_rng(stack.seeds)
        self.config = replace(stack.config, learning_rate=1, epochs=None)  # so programs are reused
        self.peak_rates = np.repeat(np.array(stack.rates, np.float32), len(stack.seeds))
        self.fitted, self.scored = placed(stage)
        layers = [(w.mT, b) for w, b in stack.first_layers(stage.sizes(self.config))]
        shapes = jax.eval_shape(jax.vmap(adamw(self.config, 0).init), layers)
        moments = jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)
        keys = self.rng.integers(2**32, size=(len(stack), 2), dtype=np.uint32)
        self.state = jax.device_put((layers, moments, keys))

    def epoch(self, rate_factors: np.ndarray) -> None:
        batches = None
        if len(rate_factors) > 1:
            orders = [self.stage.shuffled(self.config, self.rng) for _ in self.peak_rates]
            batches = np.array(orders, np.int32)
        rates = np.outer(self.peak_rates, rate_factors)
        self.state = run_epoch(self.config, self.state, *self.fitted, batches, rates)

    def checkpoint(self) -> Callable[[], None]:
        saved = jax.tree.map(np.array, self.state)
        return lambda: setattr(self, "state", jax.device_put(saved))

    def accuracies(self) -> np.ndarray:
        return np.asarray(accuracies(self.config, self.state[0], *self.scored))
