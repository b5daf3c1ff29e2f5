"""The executor for Dask distributed. Workers get the data once and need no shared disk."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from typing import Any

from distributed import Client, KilledWorker, as_completed, get_worker
from distributed.client import ClosedClientError

from jaxmlp.errors import InputError
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.driver import train_pack
from jaxmlp.training.executors import Finished
from jaxmlp.training.hardware import USABLE_SHARE, Capacity, describe_device, local_capacity
from jaxmlp.training.pack import Pack
from jaxmlp.training.store import LAYOUT, Arrays, Store

CONNECT_SECONDS = 4
MOST_SENDINGS = 3


@contextmanager
def connected(scheduler: Any, announce: Callable[[str], None]) -> Iterator["ClusterExecutor"]:
    """An executor on an address or a cluster, or on the caller's client, which stays open."""
    try:
        own = not isinstance(scheduler, Client)
        client = (
            Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if own else scheduler
        )
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from error
    try:
        if not client.nthreads():
            announce("The cluster has no workers yet. Waiting for the first one.")
            client.wait_for_workers(1)
        yield ClusterExecutor(client)
    finally:
        if own:
            _close_quietly(client)


def _close_quietly(client: Client) -> None:
    """Closed while it looks for a lost scheduler, a client logs a traceback."""
    logger = logging.getLogger("distributed.client")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        client.close()
    finally:
        logger.disabled = was_disabled


class ClusterExecutor:
    """One task per pack. Dask places them, and reruns those of a worker that dies."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.packs_run: Counter[str] = Counter()
        try:
            capacities, devices, layouts = zip(*client.run(_survey).values(), strict=True)
        except ImportError as error:
            raise InputError(f"Every Dask worker needs jaxmlp installed: {error}.") from error
        if {layout[0] for layout in layouts} != {LAYOUT[0]}:
            raise InputError(f"Every Dask worker needs this version of jaxmlp, {LAYOUT[0]}.")
        tightest = min(capacities, key=lambda capacity: capacity.memory)
        self.capacity = tightest._replace(workers=sum(c.workers for c in capacities))
        self.device = devices[0]

    def run(
        self,
        packs: Sequence[Pack],
        corpus: Corpus,
        store: Store | None,
        report: Callable[[float], None],
    ) -> Finished:
        waiting = dict.fromkeys(packs)
        # Dask drops idle workers' copies of the data, so one death can take the last. Send another.
        for _ in range(MOST_SENDINGS):
            try:
                with closing(self._arrivals(list(waiting), corpus)) as arrivals:
                    for pack, result in arrivals:
                        if store:
                            store.save(pack, "finished", result)
                        del waiting[pack]
                        report(pack.work)
                        yield pack, result
                return
            except (CancelledError, KilledWorker, ClosedClientError, OSError) as error:
                cause = type(error).__name__
                if not isinstance(error, CancelledError) or self.client.status != "running":
                    break
        raise InputError(
            f"The cluster lost its scheduler or its workers ({cause}). "
            "Finished packs are kept: run the same command again to continue."
        )

    def _arrivals(self, packs: Sequence[Pack], corpus: Corpus) -> Finished:
        tasks: dict[Any, Pack] = {}
        try:
            [sent] = self.client.scatter([corpus], broadcast=True, hash=False)
            for rank, pack in enumerate(packs):
                tasks[self.client.submit(_work, pack, sent, pure=False, priority=-rank)] = pack
            for task in as_completed(list(tasks), loop=self.client.loop):
                (result, worker), pack = task.result(), tasks.pop(task)
                self.packs_run[worker] += 1
                yield pack, result
        finally:
            for task in tasks:
                task.release()


def _survey(dask_worker: Any) -> tuple[Capacity, dict[str, str], tuple[str, str]]:
    """A worker's capacity for each of its threads."""
    own, threads = local_capacity(), dask_worker.state.nthreads
    allowed = USABLE_SHARE * (dask_worker.memory_manager.memory_limit or own.memory)
    memory = int(min(own.memory, allowed) / threads)
    return Capacity(own.platform, threads, memory, 1), describe_device(), LAYOUT


def _work(pack: Pack, corpus: Corpus) -> tuple[Arrays, str]:
    return train_pack(pack, corpus), get_worker().address
