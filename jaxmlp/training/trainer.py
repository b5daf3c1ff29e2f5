"""Train the members that are asked for and not yet known."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec

from jaxmlp.collector import relaxed_collector
from jaxmlp.config import Config, without
from jaxmlp.errors import InputError
from jaxmlp.forks import refuse_forked_child
from jaxmlp.nets.architecture import architecture_of
from jaxmlp.progress import announce, progress_bar
from jaxmlp.training.conclusion import rescored
from jaxmlp.training.executors import Executor, Job, LocalExecutor
from jaxmlp.training.folds import Folds, Variant
from jaxmlp.training.hardware import Capacity, usable_memory
from jaxmlp.training.members import Member, Outcome, Outcomes
from jaxmlp.training.pack import Pack
from jaxmlp.training.packing import Compiled, Request, plan, too_large
from jaxmlp.training.program import Program
from jaxmlp.training.sharing import Wanted, programs_for
from jaxmlp.training.store import Keys, Shelf, Store

MODEL_COPIES = 4  # a final model's weights: in packs, stacked, on the device, and as a file's bytes
CURVE_BYTES = 3 * 24  # an evaluation of three sets' loss and error, in up to three copies
KEPT_BYTES = 2**28  # of held-out predictions, over all of a search's members
KEPT_MEMBER_BYTES = 2**22  # which only hundreds of classes reach
FEWEST_KEPT_ROWS = 20


@dataclass
class Trainer:
    """Trains on one executor, and remembers the work. `reusable` is another run's, by key."""

    executor: Executor
    shows_progress: bool = False
    store: Store | None = None
    reusable: dict[str, Outcome] = field(default_factory=dict)
    known: dict[str, Outcome] = field(default_factory=dict)  # this run's, if it has a store
    tally: Counter[str] = field(default_factory=Counter)  # members "trained" and "reused"
    work_done: int = 0  # operations, as packs estimate them
    plans: list[dict[str, Any]] = field(default_factory=list)  # for the record
    under_way: threading.Event = field(default_factory=threading.Event)  # set by the first steps
    _compiled: set[Compiled] = field(default_factory=set)

    def train(
        self,
        title: str,
        folds: Folds,
        wanted: Wanted,
        request: Request | None = None,
        among: Wanted | None = None,
        deadline: float = math.inf,
    ) -> Outcomes:
        """The outcomes of the wanted members, or of those that finish by the monotonic `deadline`.

        `among` is all that the search may ask for in its stages, which then share programs.
        """
        request, among = request or Request(), {**wanted, **(among or {})}
        _refuse_oversized(folds, wanted)
        request = replace(request, kept_rows=_kept_rows(folds, among))
        members = [Member(config, replica) for config in wanted for replica in wanted[config]]
        programs = self.programs(folds, among)
        in_bfloat16 = {config for config in wanted if programs[config].tracing.bfloat16}
        shelf = Shelf(self.store, Keys(folds, in_bfloat16)) if self.store else None
        earlier = _found(self.reusable, members, shelf, request)
        rescoring = ((m, rescored(own, folds, m.replica.fold)) for m, own in earlier.items())
        outcomes = {member: outcome for member, outcome in rescoring if outcome}
        self.tally["reused"] += len(outcomes)
        packs = self._plan(folds, [m for m in members if m not in outcomes], programs, request)

        waiting = []
        for pack in packs:
            own = pack.members()
            if len(found := _found(self._finished, own, shelf, request)) == len(own):
                outcomes |= found
            else:
                waiting.append(pack)
        total, left = (sum(pack.work for pack in some) for some in (packs, waiting))
        self.work_done += total - left
        if waiting:
            data = {pack.variant: folds.encoded(pack.variant) for pack in waiting}
            with progress_bar(title, total, total - left, self.shows_progress) as advance:
                outcomes |= self._run(Job(waiting, data, shelf, advance, deadline))
        self._note(title, packs)
        if shelf:
            self.known |= {
                shelf.key(member): msgspec.structs.replace(outcome, snapshot=None)
                for member, outcome in outcomes.items()
            }
        return outcomes

    def programs(self, folds: Folds, wanted: Wanted) -> dict[Config, Program]:
        capacity = self.executor.capacity
        # For all the rows, whatever the splits, so that a refit has its search's programs.
        programs = programs_for(wanted, folds.dimensions, len(folds.data), capacity.platform)
        if capacity.bfloat16 and folds.scale:  # unscaled numbers may differ only in late digits
            return {config: program.in_bfloat16() for config, program in programs.items()}
        return programs

    def device(self, folds: Folds, wanted: Wanted) -> dict[str, str]:
        """The kind of device, and the lowest precision of the products that train these members."""
        rounds = any(program.tracing.bfloat16 for program in self.programs(folds, wanted).values())
        return self.executor.device | ({"matmul_precision": "bfloat16"} if rounds else {})

    def _run(self, job: Job) -> Outcomes:
        def report(work: float) -> None:
            self.under_way.set()
            job.report(work)

        outcomes: Outcomes = {}
        with closing(self.executor.run(job._replace(report=report))) as arrivals:
            for pack, trained in arrivals:
                outcomes |= trained
                self.tally["trained"] += len(trained)
                self.work_done += pack.work
        return outcomes

    @cached_property
    def _finished(self) -> dict[str, Outcome]:
        return self.store.finished() if self.store else {}

    def _plan(
        self, folds: Folds, members: list[Member], programs: dict[Config, Program], request: Request
    ) -> list[Pack]:
        if not members:
            return []
        room = self.executor.capacity
        first = self.store.first_capacity(room) if self.store else room
        variants = {Variant.of(member.config) for member in members}
        data = sum(folds.encoded(variant).rows.x.nbytes for variant in variants)

        def packs_for(capacity: Capacity) -> list[Pack]:
            capacity = capacity._replace(memory=max(0, capacity.memory - data))
            return plan(folds, members, programs, request, capacity, self._compiled)

        if first != room and first.platform == room.platform:
            with suppress(InputError):
                packs = packs_for(first)
                if max(pack.peak_bytes for pack in packs) + data <= room.memory:
                    return packs
        return packs_for(room)

    def _note(self, title: str, packs: Sequence[Pack]) -> None:
        self._compiled |= {(pack.program, pack.shape) for pack in packs}
        shapes = ((pack.program.architecture.sizes, *pack.shape) for pack in packs)
        names = "sizes", "replicas", "configurations"
        for shape, count in Counter(shapes).items():
            self.plans.append(
                {"stage": title, **dict(zip(names, shape, strict=True)), "packs": count}
            )


@contextmanager
def open_trainer(scheduler: Any = None, progress: bool = False) -> Iterator[Trainer]:
    """A trainer on this machine's devices or, given an address or a client, on a Dask cluster."""
    refuse_forked_child()
    with ExitStack() as stack:
        stack.enter_context(relaxed_collector())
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
        yield Trainer(executor, progress)


def _found(
    known: dict[str, Outcome], members: Iterable[Member], shelf: Shelf | None, request: Request
) -> Outcomes:
    if not (known and shelf):
        return {}
    found = ((member, known.get(shelf.key(member))) for member in members)
    return {m: o for m, o in found if o and (o.weights or not request.keeps_weights)}


def _kept_rows(folds: Folds, wanted: Wanted) -> int:
    row_bytes = 2 * folds.dimensions.outputs if folds.data.classes else 8
    each = min(KEPT_MEMBER_BYTES, KEPT_BYTES // sum(map(len, wanted.values())))
    return max(FEWEST_KEPT_ROWS, each // row_bytes)


def _refuse_oversized(folds: Folds, wanted: Wanted) -> None:
    """Any configuration may win, and then all its seeds' weights are in memory at once."""
    available = usable_memory()
    for config in {without(config, ("epochs",)): config for config in wanted}.values():
        seeds = len({replica.number for replica in wanted[config]})
        needed = 4 * MODEL_COPIES * seeds * architecture_of(config, folds.dimensions).parameters
        if needed > available:
            raise too_large(config, needed, available)
    # Early stopping keeps room for an evaluation in every epoch, however soon it stops.
    epochs = {config: config.epochs or 0 for config in wanted if config.patience}
    if (needed := CURVE_BYTES * sum(n * len(wanted[c]) for c, n in epochs.items())) > available:
        raise InputError(
            f"With patience, the learning curves of up to {max(epochs.values()):,} epochs need "
            f"about {needed / 1e9:,.1f} GB of memory, which is more than is free. Use fewer epochs."
        )
