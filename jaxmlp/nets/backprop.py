"""Backpropagation in matrix form, with no automatic differentiation."""

from collections.abc import Sequence

from jax import Array

from jaxmlp.errors import InputError
from jaxmlp.nets.activations import Activation
from jaxmlp.nets.losses import Loss
from jaxmlp.nets.parameters import Params, from_layers, to_layers


def backpropagate(
    params: Params,
    x: Array,
    targets: Array,
    row_weights: Array,
    activations: Sequence[Activation],
    loss: Loss,
) -> Params:
    """The gradient of Σ row_weights · loss; weights of 1/rows make that the mean loss.

    With z[k] = W[k] a[k] + b[k] and a[k+1] = f(z[k]), and δ[k] the derivative with respect to z[k]:

        ∂/∂W[k] = δ[k] a[k]ᵀ      ∂/∂b[k] = Σ δ[k]      δ[k−1] = (W[k]ᵀ δ[k]) ⊙ f′(z[k−1])
    """
    if loss.slope is None:
        raise InputError("Hand-written backpropagation needs a Loss with a slope.")
    layers = to_layers(params)

    a, z = [x], []
    for k, (weight, bias) in enumerate(layers):
        z.append(weight @ a[k] + bias[:, None])
        if k < len(activations):
            a.append(activations[k].value(z[k]))

    delta = loss.slope(z[-1], targets) * row_weights[None, :]
    gradients = []
    for k, (weight, _) in reversed(list(enumerate(layers))):
        gradients.append((delta @ a[k].T, delta.sum(axis=1)))
        if k > 0:
            delta = (weight.T @ delta) * activations[k - 1].slope(z[k - 1])
    return from_layers(reversed(gradients))
