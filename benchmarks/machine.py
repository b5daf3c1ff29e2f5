"""Prints the hardware, the versions, and the best rate of a large float32 matrix product."""

import json
import platform
import timeit
from importlib.metadata import distributions

import jax
import joblib
import numpy as np

LIBRARIES = ("jax", "numpy", "optax", "scikit-learn", "torch")


def product_rate() -> float:
    """Operations a second, in whichever of JAX and NumPy is faster."""
    on_cpu = jax.default_backend() == "cpu"
    size = 2048 if on_cpu else 8192
    matrix = np.random.default_rng(0).random((size, size), np.float32)
    placed = jax.device_put(matrix)
    products = [lambda: (placed @ placed).block_until_ready()]
    if on_cpu:
        products.append(lambda: matrix @ matrix)
    return 2 * size**3 / min(min(timeit.repeat(run, number=1, repeat=6)) for run in products)


if __name__ == "__main__":
    versions = {d.name: d.version for d in distributions() if d.name in LIBRARIES}
    hardware = f"{jax.devices()[0].device_kind}, {joblib.cpu_count()} {platform.machine()} cores"
    print(json.dumps({"rate": product_rate(), "hardware": hardware, "versions": versions}))
