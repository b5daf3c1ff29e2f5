"""A pack, and what it costs in time and memory."""

from dataclasses import dataclass
from itertools import pairwise

from jaxmlp.config import Config
from jaxmlp.nets.inference import BLOCK
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import count_parameters
from jaxmlp.training.member import Program
from jaxmlp.training.replicas import Replica
from jaxmlp.training.timetable import Timetable


@dataclass(frozen=True)
class Pack:
    """Every one of `configs` on every one of `replicas`, for each budget in the timetable."""

    program: Program
    network: Network
    timetable: Timetable
    configs: tuple[Config, ...]
    replicas: tuple[Replica, ...]
    batch: int
    scored_rows: int
    chunk_steps: int = 1

    @property
    def stops_early(self) -> bool:
        return self.configs[0].patience is not None

    @property
    def members(self) -> int:
        return len(self.configs) * len(self.replicas)

    @property
    def step_work(self) -> int:
        """A step's cost in floating-point operations, with its other costs in that currency."""
        sizes = self.program.sizes
        products = 6 * self.batch * count_parameters(sizes) - 2 * self.batch * sizes[0] * sizes[1]
        elementwise = 100 * (count_parameters(sizes) + self.batch * sum(sizes[1:]))
        return self.members * (products + elementwise)

    @property
    def work(self) -> int:
        return self.step_work * self.timetable.steps

    @property
    def hot_bytes(self) -> int:
        """What a step touches: weights, gradient and moments, and the layers' values."""
        sizes = self.program.sizes
        return 4 * self.members * (4 * count_parameters(sizes) + 4 * self.batch * sum(sizes[1:]))

    @property
    def peak_bytes(self) -> int:
        """An upper estimate: a step, an evaluation, and the copies for forks and checkpoints."""
        sizes = self.program.sizes
        inputs = self.members if self.program.adds_noise else len(self.replicas)
        evaluation = 2 * BLOCK * max(map(sum, pairwise(sizes))) + 3 * self.scored_rows * sizes[-1]
        floats = self.members * (10 * count_parameters(sizes) + evaluation)
        return self.hot_bytes + 4 * (floats + 2 * inputs * self.batch * sizes[0])
