"""The other ways to train a grid. Each imports its library only when it is asked to train."""

from dataclasses import dataclass, replace
from importlib import import_module

import joblib

from benchmarks.peers.work import Scores, Stack, Stage, merged, train


@dataclass(frozen=True)
class Peer:
    module: str
    stacked: bool = False  # trains a stack's members at once, not one after another
    per_core: bool = False  # one process with one thread on each core
    shares_budgets: bool = False

    @property
    def workers(self) -> int:
        return joblib.cpu_count() if self.per_core else 1

    def score(self, stage: Stage, stacks: list[Stack], device: str) -> Scores:
        """Train every member, and return its accuracy on the stage's scored rows."""
        if self.module == "scikit":
            return import_module("benchmarks.peers.scikit").grid_search(stage, stacks)
        if not self.stacked:
            stacks = [member for stack in stacks for member in stack.members()]
        elif len(stacks) < self.workers:
            stacks = [part for stack in stacks for part in stack.split(self.workers)]
        jobs = (joblib.delayed(self._train)(stage, stack, device) for stack in stacks)
        return merged(joblib.Parallel(self.workers)(jobs))

    def _train(self, stage: Stage, stack: Stack, device: str) -> Scores:
        module = import_module(f"benchmarks.peers.{self.module}")
        options = {"fused": self.per_core} if self.module == "torch_loop" else {}
        return train(module.Learner(stage, stack, device, **options), stage, stack)


PEERS = {
    "torch-loop": Peer("torch_loop"),
    "torch-cores": Peer("torch_loop", per_core=True),
    "torch-vmap": Peer("torch_vmap", stacked=True),
    "torch-vmap-cores": Peer("torch_vmap", stacked=True, per_core=True),
    "scikit-learn": Peer("scikit", per_core=True),
    "plain-jax": Peer("plain_jax", stacked=True),
}
SHARING = "-shared"
PEERS |= {
    name + SHARING: replace(PEERS[name], shares_budgets=True)
    for name in ("torch-cores", "torch-vmap", "torch-vmap-cores", "plain-jax")
}
