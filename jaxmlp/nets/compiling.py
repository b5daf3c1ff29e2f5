"""`jax.jit` with the XLA options that suit these networks, set per program and not globally."""

from collections.abc import Callable
from typing import Any

import jax

OPTIONS: dict[str, dict[str, Any]] = {
    "cpu": {
        "xla_cpu_prefer_vector_width": 512,
        # Level 3 unrolls tanh and exp into code that is slower to compile and to run.
        "xla_backend_optimization_level": 2,
        # Each core has a pack of its own, so splitting small loops among cores only adds waiting.
        "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    },
    # Timing candidate kernels takes longer than a whole search, and its choices differ between
    # runs, as the results then would. cuBLAS needs no tuning.
    "gpu": {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False},
}


def compile_for(platform: str, function: Callable, **arguments: Any) -> Callable:
    return jax.jit(function, compiler_options=OPTIONS.get(platform), **arguments)
