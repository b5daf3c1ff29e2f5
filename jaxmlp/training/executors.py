"""Where packs run. An executor takes independent packs and yields them as they finish."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import jax

from jaxmlp.training.driver import Supervision, train_pack
from jaxmlp.training.folds import EncodedFolds, Variant
from jaxmlp.training.hardware import Capacity, describe_device, local_capacity, usable_cores
from jaxmlp.training.members import Outcomes
from jaxmlp.training.pack import Pack
from jaxmlp.training.store import Shelf

Finished = Generator[tuple[Pack, Outcomes], None, None]
THREADS_PER_GPU = 8  # compiling and shuffling happen on the host, so they overlap
WAIT_SECONDS = 0.2  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout


class Job(NamedTuple):
    packs: Sequence[Pack]
    data: Mapping[Variant, EncodedFolds]
    shelf: Shelf | None  # where each finished pack is saved
    report: Callable[[float], None]  # takes the work just done
    deadline: float  # by time.monotonic


class Executor(Protocol):
    capacity: Capacity
    device: dict[str, str]
    packs_run: Counter[str]  # by device or worker

    def run(self, job: Job) -> Finished:
        """Train the packs in order, until all are done or the deadline comes."""


class LocalExecutor:
    """Threads that each take the next pack: one per core, or a few per GPU."""

    def __init__(self) -> None:
        self.capacity = local_capacity()
        self.device = describe_device()
        self.packs_run: Counter[str] = Counter()

    def run(self, job: Job) -> Finished:
        packs, data, shelf, report, deadline = job
        stop, free = threading.Event(), queue.SimpleQueue[Any]()
        for device in self._seats(max(pack.peak_bytes for pack in packs)):
            for encoded in data.values():
                encoded.placed(device)
            free.put(device)

        supervision = Supervision(shelf, report, stop.is_set)

        def work(pack: Pack) -> tuple[Pack, Outcomes, Any]:
            device = free.get()
            try:
                result = train_pack(pack, data[pack.variant], device, supervision)
            finally:
                free.put(device)
            if shelf:
                shelf.save(pack, result)
            return pack, result, device

        pool = ThreadPoolExecutor(free.qsize())
        futures: list[Future] = []
        try:
            futures.extend(pool.submit(work, pack) for pack in packs)
            for future in _as_completed(futures, deadline):
                pack, result, device = future.result()
                self.packs_run[f"{device.platform}:{device.id}"] += 1
                yield pack, result
        finally:  # also on Ctrl-C or a failure: running packs checkpoint and give up
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
            while running := [future for future in futures if not future.done()]:
                with suppress(KeyboardInterrupt):  # they must not outlive our hold on the folder
                    wait(running, WAIT_SECONDS)
            pool.shutdown()

    def _seats(self, pack_bytes: int) -> list[Any]:
        """A device for each thread, and no more threads than memory has room for."""
        devices, room = jax.local_devices(), max(1, self.capacity.memory // pack_bytes)
        if self.capacity.platform == "cpu":
            threads = min(room, self.capacity.workers)
        else:
            threads = len(devices) * min(room, THREADS_PER_GPU, -(-usable_cores() // len(devices)))
        return [devices[index % len(devices)] for index in range(threads)]


def _as_completed(futures: Sequence[Future], deadline: float) -> Iterator[Future]:
    pending = set(futures)
    while pending and (left := deadline - time.monotonic()) > 0:
        done, pending = wait(pending, min(left, WAIT_SECONDS), FIRST_COMPLETED)
        yield from done
