"""NumPy's and SciPy's matrix products, kept off the cores that training uses."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

_holder = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads spin while they wait, which on busy cores costs far more than they do."""
    from threadpoolctl import threadpool_limits

    # The limit is the whole process's, so a second holder would restore the first one's limit.
    if not _holder.acquire(blocking=False):
        yield
        return
    try:
        import_module("scipy.special")  # SciPy's own BLAS can be limited only once it is loaded
        with threadpool_limits(1, "blas"):
            yield
    finally:
        _holder.release()
