"""What the peers share: the rows, the members to train, and the way through the epochs.

Peers get their rows already split and scaled. They import nothing of jaxmlp's.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product, zip_longest
from typing import Protocol

import numpy as np

LONGEST_WARM_UP = 200  # steps
DECAYING_SHARE = 0.25


@dataclass(frozen=True)
class Config:
    """The fields of `jaxmlp.Config` that the peers implement."""

    hidden: tuple[int, ...]
    epochs: int
    batch_size: int
    activation: str = "relu"
    learning_rate: float = 0.003
    momentum: float = 0.9
    schedule: str = "linear"  # or constant
    weight_decay: float = 0
    dropout: float = 0
    input_noise: float = 0
    label_smoothing: float = 0

    def program(self) -> "Config":
        """What is left without the rate and the budget, which a compiled program takes as data."""
        return replace(self, learning_rate=1, epochs=0)


Scores = dict[Config, list[float]]  # an accuracy for each seed


@dataclass(frozen=True, eq=False)
class Stage:
    """Rows to train on, followed by rows to score."""

    x: np.ndarray
    y: np.ndarray
    fitted: int
    classes: int

    def sizes(self, config: Config) -> tuple[int, ...]:
        return self.x.shape[1], *config.hidden, self.classes

    def batch(self, config: Config) -> int:
        return min(config.batch_size, self.fitted)

    def steps_per_epoch(self, config: Config) -> int:
        return math.ceil(self.fitted / self.batch(config))

    def rate_factors(self, config: Config, epochs: int) -> np.ndarray:
        """What the learning rate is multiplied by, as (epochs, steps), on jaxmlp's schedule."""
        per_epoch = self.steps_per_epoch(config)
        if config.schedule == "constant":
            return np.ones((epochs, per_epoch), np.float32)
        end = epochs * per_epoch
        steps = np.arange(end).reshape(epochs, per_epoch)
        warm_up = np.minimum(1, (steps + 1) / min(per_epoch, LONGEST_WARM_UP))
        decay = np.minimum(1, (end - steps) / math.ceil(DECAYING_SHARE * end))
        return (warm_up * decay).astype(np.float32)

    def shuffled(self, config: Config, rng: np.random.Generator) -> np.ndarray:
        """One epoch's batches, as (steps, batch). The last is filled up from the first."""
        shape = self.steps_per_epoch(config), self.batch(config)
        return np.resize(rng.permutation(self.fitted), shape)


@dataclass(frozen=True)
class Stack:
    """Members that differ only in rate and seed, to be scored after each budget of epochs."""

    config: Config
    rates: tuple[float, ...]
    seeds: tuple[int, ...]
    budgets: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.rates) * len(self.seeds)

    def members(self) -> list["Stack"]:
        pairs = product(self.seeds, self.rates)
        return [replace(self, rates=(rate,), seeds=(seed,)) for seed, rate in pairs]

    def split(self, parts: int) -> list["Stack"]:
        shares = (self.seeds[part::parts] for part in range(parts))
        return [replace(self, seeds=seeds) for seeds in shares if seeds]

    def first_layers(self, sizes: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Weights (members, outputs, inputs) and biases as jaxmlp starts them, rate by rate."""
        rng = np.random.default_rng(self.seeds)
        return [
            (
                (2 * rng.random((len(self), outputs, inputs), np.float32) - 1) * inputs**-0.5,
                np.zeros((len(self), outputs), np.float32),
            )
            for inputs, outputs in pairwise(sizes)
        ]


class Learner(Protocol):
    """A stack in training."""

    def epoch(self, rate_factors: np.ndarray) -> None: ...

    def checkpoint(self) -> Callable[[], None]:
        """A function that brings back the present state."""

    def accuracies(self) -> np.ndarray:
        """One for each member, rate by rate."""


def stacks_of(configs: Iterable[Config], seeds: range, share_budgets: bool) -> list[Stack]:
    """A full grid as stacks, the widest first so that no core is left with a long one."""
    groups = defaultdict(list)
    for config in sorted(configs, key=lambda config: -sum(config.hidden)):
        groups[config.program(), None if share_budgets else config.epochs].append(config)
    return [
        Stack(
            group[0],
            tuple(sorted({config.learning_rate for config in group})),
            tuple(seeds),
            tuple(sorted({config.epochs for config in group})),
        )
        for group in groups.values()
    ]


def train(learner: Learner, stage: Stage, stack: Stack) -> Scores:
    """Each budget goes on from the last epoch that its schedule shares with the one before."""
    schedules = [stage.rate_factors(stack.config, epochs) for epochs in stack.budgets]
    scores, start = {}, 0
    for schedule, following in zip_longest(schedules, schedules[1:]):
        epochs, restore = len(schedule), None
        if following is not None:
            fork = int(np.cumprod((schedule == following[:epochs]).all(axis=1)).sum())
            for factors in schedule[start:fork]:
                learner.epoch(factors)
            start, restore = fork, learner.checkpoint()
        for factors in schedule[start:]:
            learner.epoch(factors)
        by_rate = learner.accuracies().reshape(len(stack.rates), -1)
        for rate, accuracies in zip(stack.rates, by_rate, strict=True):
            scores[replace(stack.config, learning_rate=rate, epochs=epochs)] = accuracies.tolist()
        if restore:
            restore()
    return scores


def merged(parts: Iterable[Scores]) -> Scores:
    scores: Scores = defaultdict(list)
    for part in parts:
        for config, accuracies in part.items():
            scores[config] += accuracies
    return scores
