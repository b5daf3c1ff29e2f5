"""Importing and tracing make millions of lasting objects, which Python would keep revisiting."""

import atexit
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

RELAXED = 1_000_000  # new objects between two collections; Python's own is 700 or 2,000
MOST_IMMORTALS = 1000  # objects that some versions of Python start with frozen
_holder = threading.Lock()

# Python collects several times as it exits. This skips the first, whose garbage the next one finds.
atexit.register(gc.disable)


@contextmanager
def relaxed_collector() -> Iterator[None]:
    """Collect garbage less often for a while, and then as the caller had it."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < RELAXED or not _holder.acquire(blocking=False):
        yield
        return
    gc.set_threshold(RELAXED)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        _holder.release()


@contextmanager
def lasting_objects() -> Iterator[None]:
    """What is made meanwhile goes to the collector's oldest generation without a visit."""
    with relaxed_collector():
        try:
            yield
        finally:
            if gc.get_freeze_count() <= MOST_IMMORTALS:  # or it would undo the caller's freezing
                gc.freeze()
                gc.unfreeze()
