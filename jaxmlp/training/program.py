"""What is fixed when the loop is compiled, and what one member computes from a batch."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from jaxmlp.config import Config, Custom
from jaxmlp.errors import InputError
from jaxmlp.nets import noise
from jaxmlp.nets.architecture import Architecture, Batch, BuiltIn, Dimensions, architecture_of
from jaxmlp.nets.hyperparameters import Hyperparameters, Tracing
from jaxmlp.nets.losses import LOSSES, Loss
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import Variables, stacked
from jaxmlp.training.buffers import Buffers, Layout
from jaxmlp.training.optimizers import layout_for, muon_gains, optimizer_for, shrunk

SUMS = "loss", "error"  # over a set of rows, by their weights
BFLOAT16_INPUTS, BFLOAT16_BATCH = 256, 32  # with fewer, rounding takes as long as it saves


class EncodedRows(NamedTuple):
    x: Any  # (rows, features)
    y: Any
    weights: Any


class Held(NamedTuple):
    """Variables as they are held in training."""

    params: Buffers
    others: Variables  # such as batch statistics


class Learner(NamedTuple):
    variables: Held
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

    def in_bfloat16(self) -> "Program":
        """With bfloat16 products if they are quicker. A regression may need all its digits."""
        architecture, config = self.architecture, self.architecture.config
        suits = (
            self.classifies
            and isinstance(architecture, BuiltIn)
            and bool(config.hidden)
            and config.embedding == "none"
            and architecture.dimensions.inputs >= BFLOAT16_INPUTS
            and not (isinstance(self.batch_size, int) and self.batch_size < BFLOAT16_BATCH)
        )
        return replace(self, tracing=replace(self.tracing, bfloat16=suits))

    @property
    def description(self) -> str | None:
        """The same in every process; None if any of it is a user's code."""
        losses = [name for name, loss in LOSSES.items() if loss == self.loss]
        if self.architecture.config.network or isinstance(self.optimizer, Custom) or not losses:
            return None
        return repr({f.name: getattr(self, f.name) for f in fields(self)} | {"loss": losses})

    def unpadded(self, config: Config) -> Architecture:
        return architecture_of(config, self.architecture.dimensions)

    def hyperparameters(self, configs: Sequence[Config]) -> dict[str, Any]:
        """The traced values, each with the configurations on its first axis."""
        arrays = self.tracing.arrays(configs)
        if self.optimizer == "muon":
            gains = stacked([muon_gains(self.unpadded(config)) for config in configs])
            arrays["muon_gains"] = jax.tree.map(np.float32, gains)
        return arrays

    @cached_property
    def layout(self) -> Layout:
        return layout_for(self.optimizer, self.architecture)

    def held(self, variables: Variables) -> Held:
        others = {name: own for name, own in variables.items() if name != "params"}
        return Held(self.layout.buffers(variables["params"]), others)

    def variables(self, held: Held) -> Variables:
        return held.others | {"params": self.layout.params(held.params)}

    def first_opt_state(self, params: Buffers, arrays: dict[str, Any]) -> optax.OptState:
        hyper = self.tracing.of_member(arrays)
        return optimizer_for(self.optimizer, self.layout, hyper, 1.0).init(params)

    def step(
        self, learner: Learner, arrays: dict[str, Any], rows: EncodedRows, key: Array, factor: Array
    ) -> Learner:
        """One update on rows whose weights are their shares of the loss."""
        hyper, (held, opt_state) = self.tracing.of_member(arrays), learner
        batch, variables = self._perturbed(rows, hyper, key), self.variables(held)
        by_name, updated = self.architecture.gradient(variables, batch, self.loss, hyper, key)
        gradient = self.layout.buffers(by_name, jnp.concatenate)
        optimizer = optimizer_for(self.optimizer, self.layout, hyper, factor)
        updates, opt_state = optimizer.update(gradient, opt_state, held.params)
        params: Any = optax.apply_updates(held.params, updates)
        if hyper.input_sparsity is not None:
            amount = hyper.input_sparsity * hyper.learning_rate * factor
            params = shrunk(params, self.layout.marks(self.architecture.input_scales()), amount)
        return Learner(Held(params, held.others | updated), opt_state)

    def sums(self, held: Held, arrays: dict[str, Any], rows: EncodedRows) -> Array:
        x, targets, weights = self._batch(rows)
        hyper = self.tracing.of_member(arrays)
        outputs, _ = self.architecture.apply(self.variables(held), x, hyper)
        _require_shape("The network's outputs", outputs, targets.shape)
        losses = self.loss.value(outputs, targets)
        _require_shape("The loss's values", losses, weights.shape)
        if self.classifies:
            own = (targets * outputs).sum(axis=0, keepdims=True)
            errors = ((outputs >= own).sum(axis=0) != 1).astype(losses.dtype)  # a tie is an error
        else:
            errors = jnp.abs((jnp.exp(outputs) if self.log_link else outputs) - targets)[0]
        return (jnp.stack([losses, errors]) * weights[None]).sum(axis=1)

    def _batch(self, rows: EncodedRows) -> Batch:
        targets, outputs = rows.y[None], self.architecture.dimensions.outputs
        if self.classifies:
            targets = jax.nn.one_hot(rows.y, outputs, dtype=rows.x.dtype, axis=0)
        return Batch(rows.x.T, targets, rows.weights)

    def _perturbed(self, rows: EncodedRows, hyper: Hyperparameters, key: Array) -> Batch:
        if hyper.input_noise is not None:
            added = hyper.input_noise * noise.bell_noise(noise.derive(key, 0), rows.x.shape)
            rows = rows._replace(x=rows.x + added)
        x, targets, weights = self._batch(rows)
        if self.classifies:
            targets += hyper.label_smoothing * (1 / len(targets) - targets)
        return Batch(x, targets, weights)


def _require_shape(name: str, found: Array, shape: tuple[int, ...]) -> None:
    """A user's own functions could broadcast a wrong shape into a wrong result."""
    if found.shape != shape:
        raise InputError(
            f"{name} for {shape[-1]} rows must have shape {shape}, and not {found.shape}."
        )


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

    def step(held: Held) -> Learner:
        learner = Learner(held, program.first_opt_state(held.params, arrays))
        return program.step(learner, arrays, rows, jnp.uint32(0), jnp.float32(1))

    traced = jax.make_jaxpr(step)(program.held(variables))
    digest = hashlib.sha256(re.sub("0x[0-9a-f]+", "", str(traced)).encode())
    for array in (*traced.consts, *jax.tree.leaves(variables)):
        digest.update(np.asarray(array).tobytes())
    return digest.hexdigest()
