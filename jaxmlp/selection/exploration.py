"""The members that a search has trained so far, and what more would cost."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from jaxmlp.config import Config
from jaxmlp.selection.held_out import HeldOut
from jaxmlp.selection.spec import SearchSpec
from jaxmlp.training.folds import Folds
from jaxmlp.training.members import Member, Outcomes, Replica
from jaxmlp.training.pack import step_work
from jaxmlp.training.packing import Request
from jaxmlp.training.program import Program
from jaxmlp.training.sharing import Wanted
from jaxmlp.training.trainer import Trainer

# Operations a second on one worker: a cautious guess, until some training has been timed.
ASSUMED_RATE = {"cpu": 1e11, "gpu": 3e12}
COMPILE_SECONDS = 1.5
FIRST_SHARE = 0.6  # of the time, at the most, for the first configuration and its refit


@dataclass
class Exploration:
    spec: SearchSpec
    folds: Folds
    trainer: Trainer
    deadline: float = math.inf  # by time.monotonic
    outcomes: Outcomes = field(default_factory=dict)
    # For each configuration that was given up, the members that showed it behind.
    stopped: dict[Config, list[Member]] = field(default_factory=dict)
    _timed: list[tuple[float, float]] = field(default_factory=list)  # work, and seconds

    def train(
        self,
        title: str,
        configs: Iterable[Config],
        replicas: Sequence[Replica],
        request: Request,
        among: Wanted | None = None,
    ) -> None:
        """Train those of these members that are new. Only the very first may miss the deadline."""
        new = {c: [r for r in replicas if Member(c, r) not in self.outcomes] for c in configs}
        if not (wanted := {config: own for config, own in new.items() if own}):
            return
        deadline = self.deadline if self.finished() else math.inf
        work, started = self.trainer.work_done, time.monotonic()
        self.outcomes |= self.trainer.train(title, self.folds, wanted, request, among, deadline)
        self._timed.append((self.trainer.work_done - work, time.monotonic() - started))

    def has(self, config: Config, replicas: Sequence[Replica]) -> bool:
        return all(Member(config, replica) in self.outcomes for replica in replicas)

    def finished(self) -> list[Config]:
        replicas = self.spec.replicas
        return [c for c in self.spec.configs if c not in self.stopped and self.has(c, replicas)]

    def held_out(self, configs: Sequence[Config], replicas: Sequence[Replica]) -> HeldOut:
        return HeldOut(self.folds, self.outcomes, configs, replicas)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def seconds(self, config: Config, members: int) -> float:
        """About how long that many members of `config` would take, with all workers busy."""
        rows = max(len(train) for train, _ in self.spec.splits)
        batch = min(config.batch_size, rows) if isinstance(config.batch_size, int) else rows
        program = Program.covering([config], config.hidden, self.folds.dimensions)
        steps = (config.epochs or 1) * math.ceil(rows / batch)
        return members * steps * step_work(program, batch) / self._rate()

    def refit_seconds(self, config: Config) -> float:
        if not self.spec.refits:
            return 0.0
        more_rows = len(self.spec.rows) / max(len(train) for train, _ in self.spec.splits)
        return COMPILE_SECONDS + more_rows * self.seconds(config, self.spec.scores_each)

    def shrink_to_fit(self, first: Config) -> Config:
        """Shorten all budgets, then take fewer seeds, if `first` alone would fill the time.

        Returns what has become of `first`.
        """
        needed = self.seconds(first, len(self.spec.replicas)) + self.refit_seconds(first)
        share = FIRST_SHARE * max(self.seconds_left, 1) / needed
        if share >= 1:
            return first

        def shorter(config: Config) -> Config:
            return replace(config, epochs=max(1, int(share * (config.epochs or 1))))

        seeds = max(1, int(self.spec.seeds * min(1, share * (first.epochs or 1))))
        configs = list(dict.fromkeys(map(shorter, self.spec.configs)))
        self.spec = replace(self.spec, configs=configs, seeds=seeds)
        return shorter(first)

    def _rate(self) -> float:
        """Operations a second. The first stage also compiled, so it counts only while alone."""
        capacity = self.trainer.executor.capacity
        stages = self._timed[1:] or self._timed
        work, seconds = sum(work for work, _ in stages), sum(seconds for _, seconds in stages)
        if len(self._timed) == 1:
            seconds = max(seconds - COMPILE_SECONDS, seconds / 2)
        if work and seconds:
            return work / seconds
        return capacity.workers * ASSUMED_RATE.get(capacity.platform, ASSUMED_RATE["gpu"])
