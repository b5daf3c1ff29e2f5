"""What happens at which step: learning rates, evaluations, and where budgets part ways."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jaxmlp.training.loop import Steps

LONGEST_WARM_UP = 200  # steps; one epoch if that is shorter
DECAYING_SHARE = 0.25  # of a budget, under the linear schedule
MOST_EVALUATIONS = 64  # in one chunk


class Chunk(NamedTuple):
    """One call of the loop, on the way to a budget of `epochs`."""

    epochs: int
    start: int
    stop: int
    points: range  # which of the budget's evaluations it takes
    evaluations: np.ndarray  # and their steps
    shared: bool  # longer budgets pass through it too
    forks: bool  # the next budget goes on from its start
    finishes: bool


@dataclass(frozen=True)
class Schedule:
    """The steps of one run that serves several epoch budgets.

    Up to its fork, nothing about a budget depends on its length. So each budget takes over the
    previous one's state at that one's fork, and still equals a run of its own.
    """

    budgets: tuple[int, ...]
    steps_per_epoch: int
    kind: str
    evaluate_every: float | None  # in epochs; None: after epoch 0, 1, 2, 3, 4, 6, 8, 12, 16, ...
    resumes: int = 0  # the earlier budget from whose fork this run goes on
    keeps_fork: bool = False  # whether a later run will go on from this one

    @property
    def steps(self) -> int:
        """The steps taken for all budgets together."""
        forked = self.resumes, *self.budgets[:-1]
        return sum(map(self.end, self.budgets)) - sum(map(self.fork, forked))

    def end(self, epochs: int) -> int:
        return epochs * self.steps_per_epoch

    def fork(self, epochs: int) -> int:
        """The first step whose learning rate depends on the budget."""
        common = {"constant": 1, "linear": 1 - DECAYING_SHARE, "cosine": 0}[self.kind]
        return math.floor(common * self.end(epochs))

    def rate_factors(self, epochs: int, steps: np.ndarray) -> np.ndarray:
        """What the learning rate is multiplied by at these steps."""
        if self.kind == "constant":
            return np.ones(len(steps))
        warm_up = np.minimum(1, (steps + 1) / min(self.steps_per_epoch, LONGEST_WARM_UP))
        left = np.minimum(1, (self.end(epochs) - steps) / (self.end(epochs) - self.fork(epochs)))
        return warm_up * (left if self.kind == "linear" else np.sin(left * np.pi / 2) ** 2)

    def evaluations(self, epochs: int) -> np.ndarray:
        """The step counts at which a budget is evaluated, from 0 to its end."""
        marks: np.ndarray
        if self.evaluate_every is None:
            marks = np.outer([1, 3], 2 ** np.arange(epochs.bit_length())).ravel()
        else:
            marks = np.arange(0, epochs, max(self.evaluate_every, 1 / self.steps_per_epoch))
        steps = np.round(np.append(marks[marks < epochs], [0, epochs]) * self.steps_per_epoch)
        return np.unique(steps.astype(int))

    def chunks(self, longest: int) -> Iterator[Chunk]:
        """The whole run, in chunks of at most `longest` steps."""
        start = self.fork(self.resumes)
        for epochs in self.budgets:
            end, evaluations = self.end(epochs), self.evaluations(epochs)
            fork = self.fork(epochs) if epochs < self.budgets[-1] or self.keeps_fork else None
            cuts = {*range(start, end, longest), *evaluations[::MOST_EVALUATIONS].tolist()}
            cuts = {cut for cut in cuts | {start, fork or start} if cut >= start}
            for first, after in pairwise([*sorted(cuts), end + 1]):
                points = range(*np.searchsorted(evaluations, [first, after]))
                yield Chunk(
                    epochs,
                    first,
                    min(after, end),
                    points,
                    evaluations[points.start : points.stop],
                    shared=fork is not None and first < fork,
                    forks=first == fork,
                    finishes=after > end,
                )
            start = fork or 0

    def steps_of(self, chunk: Chunk, longest: int) -> Steps:
        """A chunk as the loop takes it, padded so that every chunk has the same shapes."""
        bounds = np.full(MOST_EVALUATIONS + 2, chunk.stop - chunk.start, np.int32)
        bounds[: len(chunk.points) + 1] = np.append(0, chunk.evaluations - chunk.start)
        factors = self.rate_factors(chunk.epochs, chunk.start + np.arange(longest))
        return Steps(
            first=np.int32(chunk.start),
            rate_factors=factors.astype(np.float32),
            stretches=np.int32(len(chunk.points) + 1),
            bounds=bounds,
        )
