"""The built-in network."""

from collections.abc import Sequence
from typing import cast

import jax.numpy as jnp
from flax import linen
from jax import Array

from jaxmlp.config import Config
from jaxmlp.nets import noise
from jaxmlp.nets.activations import Activation
from jaxmlp.nets.embedding import InputScale, PeriodicEmbedding
from jaxmlp.nets.hyperparameters import Hyperparameters
from jaxmlp.nets.layers import Dropout, LayerNorm, skip
from jaxmlp.nets.parameters import Params, declare, fan_in, to_layers, zeros
from jaxmlp.nets.products import product


class MLP(linen.Module):
    """The layers that a configuration's static axes describe. The first `numeric` inputs embed."""

    config: Config
    outputs: int
    numeric: int = 0

    @linen.compact
    def __call__(
        self,
        x: Array,
        activations: Sequence[Activation],
        hyper: Hyperparameters | None = None,
        key: Array | None = None,
    ) -> Array:
        """Outputs (outputs, rows) of inputs (features, rows). Only training has a `key`."""
        config, scale = self.config, None
        if config.input_scale:
            scale = InputScale(range(self.numeric, len(x)), name="input_scale")
        if config.embedding == "periodic" and self.numeric:
            embed = PeriodicEmbedding(config.embedding_size, name="embedding")
            x = jnp.concatenate([x, embed(x[: self.numeric])])
        for layer, width in enumerate(config.hidden):
            live = None
            if hyper and hyper.widths is not None:
                live = (jnp.arange(width) < hyper.widths[layer]).astype(x.dtype)[:, None]
            units, scale = self._dense(layer, width, x, scale, hyper), None
            if config.normalization == "layer":
                units = LayerNorm(name=f"norm_{layer}")(units, live)
            units = activations[layer].value(units)
            if hyper and hyper.dropout is not None and key is not None:
                units = Dropout()(units, hyper.dropout, noise.derive(key, layer + 1))
            x = skip(x, units) if config.residual and layer else units
            x = x if live is None else x * live
        return self._dense(len(config.hidden), self.outputs, x, scale, hyper)

    @linen.nowrap
    def _dense(
        self,
        layer: int,
        width: int,
        x: Array,
        scale: InputScale | None,
        hyper: Hyperparameters | None,
    ) -> Array:
        weight = declare(self, f"weight_{layer}", (width, len(x)), fan_in)
        if scale:
            weight = scale(weight)
        bfloat16 = bool(hyper and hyper.bfloat16) and layer < len(self.config.hidden)
        if bfloat16 and layer == 0:  # the inputs were gathered with their rows first
            sums = product(weight, x.T, 1, bfloat16)
        else:
            sums = product(weight, x, 0, bfloat16)
        return sums + declare(self, f"bias_{layer}", (width,), zeros)[:, None]


def apply_mlp(params: Params, x: Array, activations: Sequence[Activation]) -> Array:
    """A plain MLP's outputs, given one activation for each hidden layer."""
    *hidden, outputs = (len(bias) for _, bias in to_layers(params))
    module = MLP(Config(hidden=tuple(hidden)), outputs)
    return cast(Array, module.apply({"params": params}, x, activations))
