"""The executor for Dask distributed. Workers get the data once and need no shared disk."""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from typing import Any

from distributed import Client, KilledWorker, as_completed, get_worker
from distributed.client import ClosedClientError

from jaxmlp.errors import InputError
from jaxmlp.training.driver import train_pack
from jaxmlp.training.executors import Finished, Job
from jaxmlp.training.folds import EncodedFolds
from jaxmlp.training.hardware import USABLE_SHARE, Capacity, describe_device, local_capacity
from jaxmlp.training.members import Outcomes
from jaxmlp.training.pack import Pack
from jaxmlp.training.store import LAYOUT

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
        self.capacity = tightest._replace(
            workers=sum(c.workers for c in capacities), bfloat16=all(c.bfloat16 for c in capacities)
        )
        self.device = devices[0]

    def run(self, job: Job) -> Finished:
        waiting = dict.fromkeys(job.packs)
        # Dask drops idle workers' copies of the data, so one death can take the last. Send another.
        for _ in range(MOST_SENDINGS):
            try:
                with closing(self._arrivals(list(waiting), job)) as arrivals:
                    for pack, result in arrivals:
                        if job.shelf:
                            job.shelf.save(pack, result)
                        del waiting[pack]
                        job.report(pack.work)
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

    def _arrivals(self, packs: Sequence[Pack], job: Job) -> Finished:
        tasks: dict[Any, Pack] = {}
        try:
            copies = self.client.scatter(list(job.data.values()), broadcast=True, hash=False)
            sent = dict(zip(job.data, copies, strict=True))
            for rank, pack in enumerate(packs):
                data = sent[pack.variant]
                tasks[self.client.submit(_work, pack, data, pure=False, priority=-rank)] = pack
            left = None if math.isinf(job.deadline) else max(0.01, job.deadline - time.monotonic())
            for task in as_completed(list(tasks), loop=self.client.loop, timeout=left):
                (result, worker), pack = task.result(), tasks.pop(task)
                self.packs_run[worker] += 1
                yield pack, result
        except TimeoutError:
            if time.monotonic() < job.deadline:
                raise
        finally:
            for task in tasks:
                task.release()


def _survey(dask_worker: Any) -> tuple[Capacity, dict[str, str], tuple[str, str]]:
    """A worker's capacity for each of its threads."""
    own, threads = local_capacity(), dask_worker.state.nthreads
    allowed = USABLE_SHARE * (dask_worker.memory_manager.memory_limit or own.memory)
    memory = int(min(own.memory, allowed) / threads)
    return own._replace(workers=threads, memory=memory, sharers=1), describe_device(), LAYOUT


def _work(pack: Pack, encoded: EncodedFolds) -> tuple[Outcomes, str]:
    return train_pack(pack, encoded), get_worker().address
