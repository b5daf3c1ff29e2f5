"""What is fixed when the loop is compiled, and what one member computes from a batch."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxmlp.config import Config, Custom
from jaxmlp.nets import noise
from jaxmlp.nets.architecture import Architecture, Batch, Dimensions, architecture_of
from jaxmlp.nets.hyperparameters import Hyperparameters, Tracing
from jaxmlp.nets.losses import LOSSES, Loss
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import Variables, stacked
from jaxmlp.training.optimizers import muon_gains, optimizer_for


class EncodedRows(NamedTuple):
    x: Any  # (rows, features)
    y: Any
    weights: Any


class Sums(NamedTuple):
    """Over a set of rows, each weighted."""

    loss: Any
    error: Any
    rows: Any


class Learner(NamedTuple):
    variables: Variables
    opt_state: optax.OptState


@dataclass(frozen=True)
class Program:
    """The static configuration that a pack's members share."""

    architecture: Architecture
    tracing: Tracing
    optimizer: str | Custom
    loss: Loss
    classifies: bool
    log_link: bool
    stops_early: bool
    batch_size: int | str | None

    @classmethod
    def covering(
        cls, configs: Sequence[Config], hidden: tuple[int, ...], dimensions: Dimensions
    ) -> "Program":
        """For configurations whose static axes agree, but for widths of at most `hidden`."""
        first, classifies = configs[0], dimensions.outputs > 1
        code = first.network and first.network.code
        named = LOSSES[first.loss or ("cross_entropy" if classifies else "squared")]
        return cls(
            architecture_of(replace(first, hidden=hidden), dimensions),
            Tracing.covering(configs, hidden),
            first.optimizer,
            code.loss if isinstance(code, Network) and code.loss else named,
            classifies,
            first.loss == "poisson",
            first.patience is not None,
            first.batch_size,
        )

    @property
    def description(self) -> str | None:
        """The same in every process; None if any of it is a user's code."""
        losses = [name for name, loss in LOSSES.items() if loss == self.loss]
        if self.architecture.config.network or isinstance(self.optimizer, Custom) or not losses:
            return None
        return repr(vars(self) | {"loss": losses})

    def unpadded(self, config: Config) -> Architecture:
        return architecture_of(config, self.architecture.dimensions)

    def hyperparameters(self, configs: Sequence[Config]) -> dict[str, Any]:
        """The traced values, each with the configurations on its first axis."""
        arrays = self.tracing.arrays(configs)
        if self.optimizer == "muon":
            gains = stacked([muon_gains(self.unpadded(config)) for config in configs])
            arrays["muon_gains"] = jax.tree.map(np.float32, gains)
        return arrays

    def first_opt_state(self, params: Any, arrays: dict[str, Any]) -> optax.OptState:
        hyper = self.tracing.of_member(arrays)
        return optimizer_for(self.optimizer, self.architecture, hyper, 1.0).init(params)

    def step(
        self, learner: Learner, arrays: dict[str, Any], rows: EncodedRows, key: Array, factor: Array
    ) -> Learner:
        """One update on rows whose weights are their shares of the loss."""
        hyper, (variables, opt_state) = self.tracing.of_member(arrays), learner
        batch = self._perturbed(self._batch(rows), hyper, key)
        gradient, updated = self.architecture.gradient(variables, batch, self.loss, hyper, key)
        optimizer = optimizer_for(self.optimizer, self.architecture, hyper, factor)
        updates, opt_state = optimizer.update(gradient, opt_state, variables["params"])
        params = optax.apply_updates(variables["params"], updates)
        params = self.architecture.after_step(params, hyper, hyper.learning_rate * factor)
        return Learner(variables | updated | {"params": params}, opt_state)

    def sums(self, variables: Variables, arrays: dict[str, Any], rows: EncodedRows) -> Sums:
        x, targets, weights = self._batch(rows)
        outputs, _ = self.architecture.apply(variables, x, self.tracing.of_member(arrays))
        chex.assert_equal_shape([outputs, targets])
        losses = self.loss.value(outputs, targets)
        chex.assert_equal_shape([losses, weights])
        if self.classifies:
            own = jnp.where(targets > 0, outputs, -jnp.inf).max(axis=0)
            rival = jnp.where(targets > 0, -jnp.inf, outputs).max(axis=0)
            errors = 1 - (own > rival).astype(losses.dtype)
        else:
            errors = jnp.abs((jnp.exp(outputs) if self.log_link else outputs) - targets)[0]
        # One reduction compiles sooner than three.
        return Sums(*(jnp.stack([losses, errors, jnp.ones_like(losses)]) * weights[None]).sum(1))

    def _batch(self, rows: EncodedRows) -> Batch:
        inputs, _, outputs = self.architecture.dimensions
        chex.assert_shape(rows.x, (len(rows.y), inputs))
        targets = rows.y[None]
        if self.classifies:
            targets = jax.nn.one_hot(rows.y, outputs, dtype=rows.x.dtype, axis=0)
        return Batch(rows.x.T, targets, rows.weights)

    def _perturbed(self, batch: Batch, hyper: Hyperparameters, key: Array) -> Batch:
        x, targets, weights = batch
        if self.classifies:
            targets += hyper.label_smoothing * (1 / len(targets) - targets)
        if hyper.input_noise is not None:
            x += hyper.input_noise * noise.bell_noise(noise.derive(key, 0), x.shape)
        return Batch(x, targets, weights)


def gather(data: EncodedRows, indices: Array) -> EncodedRows:
    """These rows. An index of −1 is padding: the first row again, with no weight."""
    chosen = jnp.where(indices >= 0, indices, indices[0])  # batch statistics see padding too
    x, y, weights = (jnp.take(column, chosen, axis=0, mode="clip") for column in data)
    return EncodedRows(x, y, jnp.where(indices >= 0, weights, 0))


@lru_cache(maxsize=256)
def code_digest(config: Config, dimensions: Dimensions) -> str:
    """What a user's own network or optimiser computes, so that an edit makes it another one."""
    if config.network is None and isinstance(config.optimizer, str):
        return ""
    program = Program.covering([config], config.hidden, dimensions)
    arrays = jax.tree.map(lambda array: array[0], program.hyperparameters([config]))
    variables = program.architecture.initial(np.random.default_rng(0), config)
    targets = np.zeros(2, np.int32 if program.classifies else np.float32)
    rows = EncodedRows(np.zeros((2, dimensions.inputs), np.float32), targets, np.ones(2, "f4"))

    def step(variables: Variables) -> Learner:
        learner = Learner(variables, program.first_opt_state(variables["params"], arrays))
        return program.step(learner, arrays, rows, jnp.uint32(0), jnp.float32(1))

    traced = jax.make_jaxpr(step)(variables)
    digest = hashlib.sha256(re.sub("0x[0-9a-f]+", "", str(traced)).encode())
    for array in (*traced.consts, *jax.tree.leaves(variables)):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()
