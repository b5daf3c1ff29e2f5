"""A layer's matrix product, arranged as XLA's fast kernels for CPUs need it."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array, lax

Factors = tuple[Array, Array]


@partial(jax.custom_vjp, nondiff_argnums=[2, 3])
def product(weight: Array, x: Array, axis: int = 0, bfloat16: bool = False) -> Array:
    """`weight @ x`, or with `axis` 1 `weight @ x.T`.

    With `bfloat16`, the factors are rounded to it and the sums are not. XLA's fast kernels refuse a
    factor of that type if it has just been transposed.
    """
    return _forward(weight, x, axis, bfloat16)[0]


def _forward(weight: Array, x: Array, axis: int, bfloat16: bool) -> tuple[Array, Factors]:
    narrow = rounded if bfloat16 else jnp.asarray
    x = narrow(x)
    return contract(narrow(weight), x, axis), (weight, x)


def _backward(axis: int, bfloat16: bool, factors: Factors, delta: Array) -> Factors:
    (weight, x), narrow = factors, rounded if bfloat16 else jnp.asarray
    delta = narrow(delta)
    back = contract(narrow(transposed(weight)), delta, 0)
    return contract(delta, x, 1 - axis), back.T if axis else back


product.defvjp(_forward, _backward)


def contract(left: Array, right: Array, axis: int) -> Array:
    """The product of `left`'s rows with this axis of `right`, summed in float32 at least."""
    sums = jnp.promote_types(jnp.result_type(left, right), jnp.float32)
    return jnp.tensordot(left, right, (1, axis), preferred_element_type=sums)


def transposed(matrix: Array) -> Array:
    """`matrix.T`, for the left side of a product: on a CPU, the fast kernels need it copied."""
    if jax.default_backend() != "cpu":
        return matrix.T
    return lax.optimization_barrier(matrix.T.ravel()).reshape(matrix.shape[::-1])


def rounded(values: Array) -> Array:
    """To the nearest bfloat16, which is a float32's first 16 bits. `astype` is far slower."""
    bits = lax.bitcast_convert_type(values, jnp.uint32)
    return lax.bitcast_convert_type(((bits + 0x8000) >> 16).astype(jnp.uint16), jnp.bfloat16)
