"""Messages, and progress: a bar in a terminal or notebook, and occasional lines in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jaxmlp.escapes import printable

LOG_SECONDS = 20


def announce(message: str) -> None:
    """Print a note, which may quote the user's text, on standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def say(message: str) -> None:
    """Print a result, which may quote the user's text, on standard output."""
    print(printable(message), flush=True)


@contextmanager
def progress_bar(
    title: str, total: float, done: float = 0, shown: bool = True
) -> Iterator[Callable[[float], None]]:
    """Yields a function that any thread may call with the work it has just done."""
    if not shown:
        yield lambda work: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    live = console.is_interactive or console.is_jupyter
    columns: list[Any] = [*Progress.get_default_columns(), "left,", TimeElapsedColumn(), "so far"]
    bar = Progress(*columns, console=console, disable=not live, refresh_per_second=4)
    task = bar.add_task(escape(printable(title)), total=total, completed=int(done))
    logged_at, lock = time.monotonic(), threading.Lock()

    def report(work: float) -> None:
        nonlocal logged_at
        with lock:
            bar.advance(task, work)
            if not live and time.monotonic() - logged_at > LOG_SECONDS:
                logged_at, state = time.monotonic(), bar.tasks[0]
                left = f", about {state.time_remaining:.0f} s left" if state.time_remaining else ""
                announce(f"{title}: {state.percentage:.0f}%{left}")

    if not live:
        announce(f"{title}: {bar.tasks[0].percentage:.0f}%")
        yield report
        return
    with bar:
        yield report
