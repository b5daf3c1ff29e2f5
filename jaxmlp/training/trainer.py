"""Plan packs, run those not yet finished, and sort the results by configuration."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from jaxmlp.config import Config, whole_number
from jaxmlp.errors import InputError
from jaxmlp.nets.network import Network
from jaxmlp.nets.parameters import count_parameters
from jaxmlp.progress import announce, progress_bar
from jaxmlp.training.cache import compilation_cached
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.executors import Executor, LocalExecutor
from jaxmlp.training.hardware import Capacity, usable_memory
from jaxmlp.training.outcome import Outcome
from jaxmlp.training.pack import Pack
from jaxmlp.training.packing import plan, too_large
from jaxmlp.training.replicas import Replica
from jaxmlp.training.store import Arrays, Store

MODEL_COPIES = 4  # a final model's weights: in packs, stacked, on the device, and as a file's bytes
READING_BYTES = 3 * 24  # three sets' loss and error, in up to three copies


@dataclass
class Trainer:
    """Trains grids of one network, with seeds derived from one seed, on one executor."""

    executor: Executor
    network: Network
    seed: int
    store: Store | None
    shows_progress: bool
    work_done: int = 0  # operations, as packs estimate them
    plans: list[dict[str, Any]] = field(default_factory=list)  # for the record

    def train(
        self,
        title: str,
        corpus: Corpus,
        configs: Sequence[Config],
        seeds: range,
        evaluate_every: float | None = None,
    ) -> dict[Config, Outcome]:
        """Every configuration on every seed and fold. Replicas are ordered by fold, then seed."""
        _refuse_oversized_model(corpus, configs, len(seeds))
        replicas = [Replica(fold, self.seed, n) for fold in range(len(corpus.folds)) for n in seeds]
        _refuse_oversized_curves(configs, len(replicas))
        packs = self._plan(corpus, configs, replicas, evaluate_every)
        saved = ((pack, self.store.load(pack, "finished")) for pack in packs) if self.store else ()
        finished = {pack: result for pack, result in saved if result}
        total, done = (sum(pack.work for pack in some) for some in (packs, finished))
        if waiting := [pack for pack in packs if pack not in finished]:
            with (
                progress_bar(title, total, done, self.shows_progress) as report,
                closing(self.executor.run(waiting, corpus, self.store, report)) as arrivals,
            ):
                finished.update(arrivals)
        self.work_done += total
        shapes = Counter((p.program.sizes, len(p.replicas), len(p.configs)) for p in packs)
        self.plans += [
            {
                "stage": title,
                "sizes": sizes,
                "replicas": rows,
                "configurations": columns,
                "packs": n,
            }
            for (sizes, rows, columns), n in shapes.items()
        ]
        return _by_configuration(finished, corpus)

    def _plan(
        self,
        corpus: Corpus,
        configs: Sequence[Config],
        replicas: list[Replica],
        every: float | None,
    ) -> list[Pack]:
        room = self.executor.capacity
        first = self.store.first_capacity(room) if self.store else room
        data = corpus.rows.x.nbytes

        def packs_for(capacity: Capacity) -> list[Pack]:
            capacity = capacity._replace(memory=max(0, capacity.memory - data))
            return plan(corpus, configs, replicas, self.network, every, capacity)

        if first != room and first.platform == room.platform:
            with suppress(InputError):
                packs = packs_for(first)
                if max(pack.peak_bytes for pack in packs) + data <= room.memory:
                    return packs
        return packs_for(room)


@contextmanager
def open_trainer(
    network: Network | None, seed: int, scheduler: Any, progress: bool, store: Store | None = None
) -> Iterator[Trainer]:
    """A trainer on this machine's devices or, given an address or a client, on a Dask cluster."""
    with ExitStack() as stack:
        stack.enter_context(compilation_cached())
        executor: Executor
        if scheduler is None:
            executor = LocalExecutor()
        else:
            try:
                from jaxmlp.training.cluster import connected
            except ModuleNotFoundError as error:
                raise InputError(
                    "A scheduler needs Dask: install jaxmlp's `dask` extra."
                ) from error
            executor = stack.enter_context(connected(scheduler, announce))
        yield Trainer(
            executor, network or Network(), whole_number("seed", seed, 0), store, progress
        )


def _refuse_oversized_model(corpus: Corpus, configs: Sequence[Config], seeds: int) -> None:
    """Any configuration may win, and then all its seeds' weights are in memory at once."""

    def needed(config: Config) -> int:
        return 4 * MODEL_COPIES * seeds * count_parameters(corpus.sizes(config.hidden))

    largest, available = max(configs, key=needed), usable_memory()
    if needed(largest) > available:
        raise too_large(largest, needed(largest), available)


def _refuse_oversized_curves(configs: Sequence[Config], replicas: int) -> None:
    """Early stopping keeps room for a reading in every epoch, however soon it stops."""
    epochs = [config.epochs or 0 for config in configs if config.patience]
    if epochs and (needed := READING_BYTES * replicas * sum(epochs)) > usable_memory():
        raise InputError(
            f"With patience, the learning curves of up to {max(epochs):,} epochs need about "
            f"{needed / 1e9:,.1f} GB of memory, which is more than is free. Use fewer epochs."
        )


def _by_configuration(finished: dict[Pack, Arrays], corpus: Corpus) -> dict[Config, Outcome]:
    columns = defaultdict(list)  # packs that hold the same configurations, in order of replica
    for pack in sorted(finished, key=lambda pack: pack.replicas):
        columns[pack.configs, pack.timetable].append(pack)

    outcomes = {}
    for (configs, timetable), packs in columns.items():
        monitors = tuple(corpus.folds[0].watched(packs[0].stops_early))
        names = [name.split("/", 1) for name in finished[packs[0]]]
        joined = {
            (int(e), name): np.concatenate([finished[p].pop(f"{e}/{name}") for p in packs])
            for e, name in names
        }
        for budget, (index, config) in itertools.product(timetable.budgets, enumerate(configs)):
            own = {name: array[:, index] for (e, name), array in joined.items() if e == budget}
            outcomes[replace(config, epochs=budget)] = Outcome(
                epochs=timetable.evaluations(budget) / timetable.steps_per_epoch,
                readings=own.pop("readings"),
                monitors=monitors,
                diverged=own.pop("diverged"),
                scores=own.pop("scores", None),
                params={name.removeprefix("params/"): array for name, array in own.items()},
            )
    return outcomes
