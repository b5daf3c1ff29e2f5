"""A pack, and what it costs in time and memory."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import jax

from jaxmlp.config import Config
from jaxmlp.nets.inference import BLOCK
from jaxmlp.training.folds import Variant
from jaxmlp.training.members import Member, Replica, Snapshot
from jaxmlp.training.program import Program
from jaxmlp.training.schedule import Schedule

# What things cost, in operations of a product.
ELEMENT_WORK = 100  # a pass over one weight or one unit
GATHER_WORK, CACHED_GATHER_WORK = 120, 35  # fetching one value of a batch
CPU_LAUNCH_WORK, GPU_LAUNCH_WORK = 1e6, 1e9  # starting a step's kernels
CPU_CACHE = 14 * 2**20  # bytes; on a CPU, a pack that outgrows its cache gains nothing more
FULL_CACHE_COST = 0.1  # and one that fills it is slower by this share


@dataclass(frozen=True)
class Pack:
    """Every one of `configs` on every one of `replicas`, for each budget in the schedule."""

    program: Program
    schedule: Schedule
    configs: tuple[Config, ...]  # without their epochs
    replicas: tuple[Replica, ...]
    batch: int
    held_out_rows: int
    kept_rows: int = 0  # of those, in each member's outcome
    keeps_weights: bool = False
    chunk_steps: int = 1
    snapshots: dict[Member, Snapshot] = field(default_factory=dict, compare=False)

    @property
    def variant(self) -> Variant:
        return Variant.of(self.configs[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.replicas), len(self.configs)

    @property
    def size(self) -> int:
        return len(self.configs) * len(self.replicas)

    def members(self) -> list[Member]:
        configs = [replace(c, epochs=e) for c in self.configs for e in self.schedule.budgets]
        return [Member(config, replica) for config in configs for replica in self.replicas]

    @property
    def step_work(self) -> int:
        return self.size * step_work(self.program, self.batch)

    @property
    def work(self) -> int:
        return self.step_work * self.schedule.steps

    def step_duration(self, on_cpu: bool) -> float:
        """`step_work`, and what depends on the pack's shape."""
        is_cached = 4 * self._batch_values * self.schedule.steps_per_epoch < CPU_CACHE
        values = len(self.replicas) * self._batch_values
        gathering = values * (CACHED_GATHER_WORK if is_cached else GATHER_WORK)
        if not on_cpu:
            return self.step_work + gathering + GPU_LAUNCH_WORK
        crowding = FULL_CACHE_COST * self.share_of_cache * self.step_work
        return self.step_work + gathering + crowding + CPU_LAUNCH_WORK

    @property
    def share_of_cache(self) -> float:
        """Where a batch alone outgrows the cache, a few times its size counts as full."""
        return self.hot_bytes / max(CPU_CACHE, 16 * self._batch_values)

    @property
    def _batch_values(self) -> int:
        return self.batch * self.program.architecture.dimensions.inputs

    @property
    def hot_bytes(self) -> int:
        """What a step touches: weights, gradient and optimiser state, and the layers' values."""
        weights = self.program.architecture.parameters
        return 4 * self.size * (4 * weights + 4 * self.batch * _units(self.program))

    @property
    def peak_bytes(self) -> int:
        """An upper estimate: a step, an evaluation, and the copies for forks and checkpoints."""
        architecture = self.program.architecture
        sizes, noisy = architecture.sizes, "input_noise" not in self.program.tracing.off
        batches = self.size if noisy else len(self.replicas)
        evaluation = 2 * BLOCK * max(map(sum, pairwise(sizes))) + self.held_out_rows * sizes[-1]
        floats = self.size * (10 * architecture.parameters + evaluation)
        return self.hot_bytes + 4 * (floats + 2 * batches * self.batch * sizes[0])


def step_work(program: Program, batch: int) -> int:
    """One member's step in floating-point operations, with its other costs in that currency."""
    architecture = program.architecture
    work = 6 * batch * architecture.parameters
    if architecture.sizes[0] == architecture.dimensions.inputs:  # raw inputs need no gradient
        work -= 2 * batch * architecture.sizes[0] * architecture.sizes[1]
    work //= 2 if program.tracing.bfloat16 else 1
    work += ELEMENT_WORK * (architecture.parameters + batch * _units(program))
    if program.optimizer == "muon":
        shapes = jax.tree.leaves(architecture.hidden_matrices(), lambda n: isinstance(n, tuple))
        work += sum(min(s) ** 2 * (4 * max(s) + 10 * min(s)) for s in shapes if s)
    return work


def _units(program: Program) -> int:
    """The values that a network computes from one row."""
    return sum(program.architecture.sizes) - program.architecture.dimensions.inputs
