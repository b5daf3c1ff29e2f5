"""jit(vmap(scan)) with Optax: a call for each epoch, shuffled on the host to compile quickly."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
import platformdirs
from jax import Array

from benchmarks.peers.work import Config, Stack, Stage


@jax.custom_vjp
def bfloat16_product(x: Array, weight: Array) -> Array:
    """For weights as (outputs, inputs). With JAX's own gradient, XLA falls back to float32."""
    return _contract(x, weight, 1)


def _bfloat16_gradient(factors: tuple[Array, Array], delta: Array) -> tuple[Array, Array]:
    x, weight = factors
    transposed = jax.lax.optimization_barrier(delta.T.ravel()).reshape(delta.shape[::-1])
    return _contract(delta, weight, 0).astype(x.dtype), _contract(transposed, x, 0)


def _contract(left: Array, right: Array, axis: int) -> Array:
    left, right = left.astype(jnp.bfloat16), right.astype(jnp.bfloat16)
    return jnp.tensordot(left, right, (1, axis), preferred_element_type=jnp.float32)


bfloat16_product.defvjp(lambda *factors: (bfloat16_product(*factors), factors), _bfloat16_gradient)


def forward(config: Config, layers: list, x: Array, key: Array | None = None) -> Array:
    """Inputs in bfloat16 have the hidden layers multiply in it."""
    product = bfloat16_product if x.dtype == jnp.bfloat16 else jnp.matmul
    if key is not None and config.input_noise:
        x += config.input_noise * jax.random.normal(key, x.shape)
    for number, (weight, bias) in enumerate(layers[:-1]):
        x = getattr(jax.nn, config.activation)(product(x, weight) + bias)
        if key is not None and config.dropout:
            dropped = jax.random.bernoulli(jax.random.fold_in(key, number), config.dropout, x.shape)
            x = jnp.where(dropped, 0, x / (1 - config.dropout))
    return x @ layers[-1][0] + layers[-1][1]


def adamw(config: Config, rate: Any) -> optax.GradientTransformation:
    weights_only = partial(jax.tree.map, lambda array: array.ndim > 1)
    return optax.adamw(rate, config.momentum, weight_decay=config.weight_decay, mask=weights_only)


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


def accuracies(config: Config, layers: list, x: Array, y: Array) -> Array:
    return jax.vmap(lambda own: (forward(config, own, x).argmax(1) == y).mean())(layers)


@cache
def compiled(xla_options: tuple[tuple[str, Any], ...] | None) -> tuple[Callable, Callable]:
    """The two programs. A tuned peer has XLA options, and keeps what it compiles on disk."""
    if xla_options is not None:
        jax.config.update("jax_compilation_cache_dir", platformdirs.user_cache_dir("tuned-jax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jit = partial(jax.jit, static_argnums=0, compiler_options=dict(xla_options or ()))
    return jit(run_epoch, donate_argnums=1), jit(accuracies)


@lru_cache(maxsize=1)
def placed(stage: Stage, bfloat16: bool) -> Any:
    x = stage.x.astype(jnp.bfloat16) if bfloat16 else stage.x
    parts = (np.split(column, [stage.fitted]) for column in (x, stage.y))
    return jax.device_put(list(zip(*parts, strict=True)))


class Learner:
    def __init__(
        self, stage: Stage, stack: Stack, xla_options: dict | None, bfloat16: bool
    ) -> None:
        self.stage, self.rng = stage, np.random.default_rng(stack.seeds)
        self.config = stack.config.program()
        options = None if xla_options is None else tuple(xla_options.items())
        self._run_epoch, self._accuracies = compiled(options)
        self.peak_rates = np.repeat(np.array(stack.rates, np.float32), len(stack.seeds))
        self.fitted, self.scored = placed(stage, bfloat16)
        *hidden, (weight, bias) = stack.first_layers(stage.sizes(self.config))
        layers = [*((w if bfloat16 else w.mT, b) for w, b in hidden), (weight.mT, bias)]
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
        self.state = self._run_epoch(self.config, self.state, *self.fitted, batches, rates)

    def checkpoint(self) -> Callable[[], None]:
        saved = jax.tree.map(np.array, self.state)
        return lambda: setattr(self, "state", jax.device_put(saved))

    def accuracies(self) -> np.ndarray:
        return np.asarray(self._accuracies(self.config, self.state[0], *self.scored))
