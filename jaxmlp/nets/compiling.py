"""Compiling once for each shape, with the XLA options that suit these networks."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import jax

from jaxmlp.nets import cache

OPTIONS: dict[str, dict[str, Any]] = {
    "cpu": {
        "xla_cpu_prefer_vector_width": 512,
        # Level 3 unrolls tanh and exp into code that is slower to compile and to run.
        "xla_backend_optimization_level": 2,
        # Each core has a pack of its own, so splitting small loops among cores only adds waiting.
        # Whatever is hoisted out of a loop becomes one more kernel to compile.
        "xla_disable_hlo_passes": "cpu-parallel-task-assigner,while-loop-invariant-code-motion",
    },
    # Timing candidate kernels takes longer than a whole search, and its choices differ between
    # runs, as the results then would. cuBLAS needs no tuning.
    "gpu": {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False},
}


class Compiler:
    """`jax.jit` of a function, through the cache on disk.

    `description` must say all that the function depends on beside jaxmlp's own code. It is None
    where a user's code is traced, and then the lowered program describes itself.
    """

    def __init__(self, function: Callable, description: str | None, donates: bool = False) -> None:
        self._function, self._description, self._donates = function, description, donates
        self._programs: dict[str, Callable] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def program_for(self, device: Any, *arguments: Any) -> Callable:
        """For arguments of these shapes, of which at least one is on `device`."""
        leaves, layout = jax.tree.flatten(arguments)
        modes = [jax.config.values[f"jax_{n}"] for n in ("enable_x64", "default_matmul_precision")]
        signature = repr((layout, [(leaf.shape, leaf.dtype) for leaf in leaves], device, modes))
        with self._locks[signature]:
            if signature not in self._programs:
                self._programs[signature] = self._build(device, signature, arguments)
        return self._programs[signature]

    def _build(self, device: Any, signature: str, arguments: tuple[Any, ...]) -> Callable:
        jitted = jax.jit(
            self._function,
            donate_argnums=[0] * self._donates,
            compiler_options=OPTIONS.get(device.platform),  # for this program, and not globally
        )
        lowered = None if self._description else jitted.lower(*arguments)
        entry = cache.entry_for(signature + (self._description or lowered.as_text()), device)  # type: ignore[union-attr]
        if entry and (program := cache.load(entry, device)):
            return program
        program = (lowered or jitted.lower(*arguments)).compile()
        if entry:
            cache.save(entry, program)
        return program
