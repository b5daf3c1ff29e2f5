"""What the loop trains: first variables, and a function of them. There are three kinds."""

import inspect
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen
from jax import Array

from jaxmlp.config import AXES, Config, Role, without
from jaxmlp.errors import InputError
from jaxmlp.nets import noise
from jaxmlp.nets.activations import ACTIVATIONS, Activation
from jaxmlp.nets.hyperparameters import Hyperparameters
from jaxmlp.nets.losses import Loss
from jaxmlp.nets.mlp import MLP
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import Declared, Params, Variables

# A network's shape does not depend on how it is trained.
_NOT_OF_SHAPE = tuple(
    name
    for name, axis in AXES.items()
    if axis.role != Role.STATIC or name in ("optimizer", "loss", "batch_size")
)


class Dimensions(NamedTuple):
    inputs: int
    numeric: int  # the first inputs, which are continuous
    outputs: int


class Batch(NamedTuple):
    x: Array  # (features, rows)
    targets: Array  # (outputs, rows)
    weights: Array  # (rows,), and 0 for padding


@dataclass(frozen=True)
class Architecture(ABC):
    config: Config  # with only the axes that shape a network
    dimensions: Dimensions

    @abstractmethod
    def initial(self, rng: np.random.Generator, config: Config) -> Variables:
        """One member's first variables."""

    @abstractmethod
    def apply(
        self, variables: Variables, x: Array, hyper: Hyperparameters, key: Array | None = None
    ) -> tuple[Array, Variables]:
        """The outputs, and any collections that training, which alone has a `key`, updates."""

    def gradient(
        self, variables: Variables, batch: Batch, loss: Loss, hyper: Hyperparameters, key: Array
    ) -> tuple[Params, Variables]:
        """Of the batch's weighted loss; and the updated collections."""

        def total(params: Params) -> tuple[Array, Variables]:
            outputs, updated = self.apply(variables | {"params": params}, batch.x, hyper, key)
            return (batch.weights * loss.value(outputs, batch.targets)).sum(), updated

        return jax.grad(total, has_aux=True)(variables["params"])

    def input_scales(self) -> Params:
        """For each parameter, whether it is the inputs' scales, which `input_sparsity` shrinks."""
        return jax.tree.map(lambda leaf: False, self.shapes["params"])

    @cached_property
    def shapes(self) -> Variables:
        """The variables' shapes and types."""
        first = self.initial(np.random.default_rng(0), self.config)
        return jax.tree.map(lambda array: jax.ShapeDtypeStruct(array.shape, array.dtype), first)

    @cached_property
    def parameters(self) -> int:
        return sum(math.prod(leaf.shape) for leaf in jax.tree.leaves(self.shapes["params"]))

    @property
    def sizes(self) -> tuple[int, ...]:
        """The layers' sizes, inputs and outputs included."""
        return self.dimensions.inputs, *self.config.hidden, self.dimensions.outputs

    def hidden_matrices(self) -> Params:
        """For each parameter, its (outputs, inputs) if it is a matrix before the last, or ()."""
        last = self.dimensions.outputs
        return jax.tree.map(
            lambda leaf: leaf.shape if len(leaf.shape) == 2 and leaf.shape[0] != last else (),
            self.shapes["params"],
        )


@dataclass(frozen=True)
class BuiltIn(Architecture):
    """The MLP, with whichever layers the configuration asks for."""

    @property
    def module(self) -> MLP:
        return MLP(self.config, self.dimensions.outputs, self.dimensions.numeric)

    @cached_property
    def _declared(self) -> Variables:
        def init(key: Array, x: Array) -> Any:
            return self.module.init(key, x, [ACTIVATIONS["relu"]] * len(self.config.hidden))

        x = jax.ShapeDtypeStruct((self.dimensions.inputs, 1), np.float32)
        return jax.eval_shape(init, jax.ShapeDtypeStruct((2,), np.uint32), x)

    @cached_property
    def shapes(self) -> Variables:
        return linen.meta.unbox(self._declared)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The first counts the embeddings too."""
        return self.shapes["params"]["weight_0"].shape[1], *super().sizes[1:]

    def initial(self, rng: np.random.Generator, config: Config) -> Variables:
        return jax.tree.map(
            lambda declared: declared.draw(rng, declared.value.shape, config),
            self._declared,
            is_leaf=lambda node: isinstance(node, Declared),
        )

    def apply(
        self, variables: Variables, x: Array, hyper: Hyperparameters, key: Array | None = None
    ) -> tuple[Any, Variables]:
        activations = [hyper.activation] * len(self.config.hidden)
        return self.module.apply(variables, x, activations, hyper, key), {}

    def input_scales(self) -> Params:
        scales = {"input_scale": {"scale": True}} if self.config.input_scale else {}
        return super().input_scales() | scales

    def hidden_matrices(self) -> Params:
        params = self.shapes["params"]
        names = (f"weight_{layer}" for layer in range(len(self.config.hidden)))
        return jax.tree.map(lambda leaf: (), params) | {name: params[name].shape for name in names}


@dataclass(frozen=True)
class Functions(Architecture):
    """A `Network`: a user's own first weights, forward pass or gradient."""

    @property
    def network(self) -> Network:
        return self.config.network.code

    def initial(self, rng: np.random.Generator, config: Config) -> Variables:
        params = self.network.initialise(rng, self.sizes)
        return {"params": jax.tree.map(lambda array: np.asarray(array, np.float32), params)}

    def apply(
        self, variables: Variables, x: Array, hyper: Hyperparameters, key: Array | None = None
    ) -> tuple[Array, Variables]:
        return self.network.apply(variables["params"], x, self._activations(x, hyper, key)), {}

    def gradient(
        self, variables: Variables, batch: Batch, loss: Loss, hyper: Hyperparameters, key: Array
    ) -> tuple[Params, Variables]:
        if self.network.gradient is None:
            return super().gradient(variables, batch, loss, hyper, key)
        activations = self._activations(batch.x, hyper, key)
        gradient = self.network.gradient(variables["params"], *batch, activations, loss)
        # Once flattened, a transposed or misnamed array would train the wrong weights unnoticed.
        wanted, found = (jax.tree.map(jnp.shape, tree) for tree in (variables["params"], gradient))
        if found != wanted:
            raise InputError(
                f"The gradient must have the parameters' names and shapes, {wanted}, "
                f"and not {found}."
            )
        return gradient, {}

    def _activations(self, x: Array, hyper: Hyperparameters, key: Array | None) -> list[Activation]:
        """These functions have no layers, so dropout reaches them inside their activations."""
        if key is None or hyper.dropout is None:
            return [hyper.activation] * len(self.config.hidden)
        masks = (
            noise.dropout_mask(noise.derive(key, layer + 1), (width, x.shape[1]), hyper.dropout)
            for layer, width in enumerate(self.config.hidden)
        )
        return [hyper.activation.scaled(mask) for mask in masks]


@dataclass(frozen=True)
class UserModule(Architecture):
    """A Linen module from (rows, features) to (rows, outputs), as Flax's own layers have it."""

    @property
    def module(self) -> linen.Module:
        return self.config.network.code

    def initial(self, rng: np.random.Generator, config: Config) -> Variables:
        seed = rng.integers(2**32, dtype=np.uint32)
        return jax.device_get(_compiled_init(self)(seed))

    @cached_property
    def shapes(self) -> Variables:
        return jax.eval_shape(self.init, np.uint32(0))

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """As far as its matrices show them."""
        leaves = jax.tree.leaves(self.shapes["params"])
        widths = (leaf.shape[-1] for leaf in leaves if len(leaf.shape) > 1)
        return self.dimensions.inputs, *widths, self.dimensions.outputs

    def init(self, seed: Any) -> Variables:
        x = jnp.zeros((2, self.dimensions.inputs), jnp.float32)
        outputs, variables = self.module.init_with_output(
            jax.random.key(seed), x, **self._mode(training=False)
        )
        wanted = self.dimensions.outputs
        if getattr(outputs, "shape", None) not in [(2, wanted), *[(2,)] * (wanted == 1)]:
            raise InputError(
                f"{self.config.network} must give {wanted} outputs for each row. For inputs of "
                f"shape {x.shape} it gave {jax.tree.map(jnp.shape, outputs)}."
            )
        if "params" not in variables:
            raise InputError(f"{self.config.network} has no parameters to train.")
        return dict(linen.meta.unbox(variables))

    def apply(
        self, variables: Variables, x: Array, hyper: Hyperparameters, key: Array | None = None
    ) -> tuple[Array, Variables]:
        training = key is not None
        # Flax takes any stream that it is not given, such as "dropout", from "params".
        rngs = {"params": jax.random.key(noise.derive(key, 1) if key is not None else 0)}
        mutable = [name for name in variables if name != "params" and training]
        outputs, updated = self.module.apply(
            variables, x.T, rngs=rngs, mutable=mutable, **self._mode(training)
        )
        return outputs.reshape(x.shape[1], -1).T.astype(x.dtype), dict(updated)

    def hidden_matrices(self) -> Params:
        last = self.dimensions.outputs  # Flax's kernels are (inputs, outputs)
        return jax.tree.map(
            lambda leaf: leaf.shape[::-1] if len(leaf.shape) == 2 and leaf.shape[1] != last else (),
            self.shapes["params"],
        )

    def _mode(self, training: bool) -> dict[str, Any]:
        """The usual keywords for training mode, as far as the module takes them."""
        flags = dict.fromkeys(("train", "training", "is_training"), training)
        flags |= dict.fromkeys(("deterministic", "use_running_average"), not training)
        taken = inspect.signature(self.module.__call__).parameters
        return {name: value for name, value in flags.items() if name in taken}


def architecture_of(config: Config, dimensions: Dimensions) -> Architecture:
    if config.embedding == "none" and not config.input_scale:  # more data then shares a program
        dimensions = dimensions._replace(numeric=0)
    return _architecture(without(config, _NOT_OF_SHAPE), dimensions)


@lru_cache(maxsize=4096)  # one object each, so that its shapes are traced once
def _architecture(config: Config, dimensions: Dimensions) -> Architecture:
    code = Network() if config.network is None else config.network.code
    if isinstance(code, Network):
        if code.is_built_in:
            return BuiltIn(without(config, ("network",)), dimensions)
        return Functions(config, dimensions)
    if isinstance(code, linen.Module):
        return UserModule(config, dimensions)
    raise InputError(f"The network {config.network} needs its Flax module or its jaxmlp.Network.")


@lru_cache(maxsize=64)
def _compiled_init(architecture: UserModule) -> Any:
    return jax.jit(architecture.init)
