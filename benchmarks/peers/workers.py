"""A peer at work, in this process or in one for each core."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing.queues import SimpleQueue
from typing import Any, Self

import joblib

from benchmarks.peers import Peer
from benchmarks.peers.work import Scores, Stack, Stage, merged, train

_stages: dict[str, Stage] = {}  # workers inherit them, so no rows are sent


class Workers:
    """Open this before JAX or PyTorch starts, as it may fork."""

    def __init__(
        self,
        peer: Peer,
        stages: dict[str, Stage],
        device: str,
        xla_options: dict,
        bfloat16: bool = False,
    ) -> None:
        self.peer, self.pool = peer, None
        self.count = joblib.cpu_count() if peer.per_core and device == "cpu" else 1
        settings: dict[str, dict[str, Any]] = {
            "plain_jax": {
                "xla_options": xla_options if peer.tuned else None,
                "bfloat16": bfloat16 and peer.bfloat16,
            },
            "torch_loop": {"device": device, "fused": peer.per_core},
            "torch_vmap": {"device": device, "compiled": peer.tuned},
        }
        self.settings = settings.get(peer.module, {})
        _stages.update(stages)
        if self.count > 1 and peer.module != "scikit":  # GridSearchCV starts its own
            context = multiprocessing.get_context("fork")
            numbers = context.SimpleQueue()
            self.pool = ProcessPoolExecutor(self.count, context, _keep_to_one_core, (numbers,))
            for number in range(self.count):
                numbers.put(number)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self.pool:
            self.pool.shutdown()

    def score(self, stage: str, stacks: list[Stack]) -> Scores:
        """Train every member, and return its accuracy on the stage's scored rows."""
        if self.peer.module == "scikit":
            return import_module("benchmarks.peers.scikit").grid_search(_stages[stage], stacks)
        if not self.peer.stacked:
            stacks = [member for stack in stacks for member in stack.members()]
        elif len(stacks) < self.count:
            stacks = [part for stack in stacks for part in stack.split(self.count)]
        work = partial(_train, self.peer.module, self.settings, stage)
        return merged(self.pool.map(work, stacks) if self.pool else map(work, stacks))


def _keep_to_one_core(numbers: SimpleQueue) -> None:
    """XLA and PyTorch start a thread for each core that they may use."""
    os.environ["OMP_NUM_THREADS"] = "1"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[numbers.get()]})


def _train(module: str, settings: dict[str, Any], name: str, stack: Stack) -> Scores:
    stage = _stages[name]
    learner = import_module(f"benchmarks.peers.{module}").Learner(stage, stack, **settings)
    return train(learner, stage, stack)
