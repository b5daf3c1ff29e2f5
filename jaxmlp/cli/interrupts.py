"""Ctrl-C as one KeyboardInterrupt, raised where the program can handle it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

INTERRUPTED = 130  # the exit status
RETRY_SECONDS = 0.05


@contextmanager
def clean_interrupts() -> Iterator[None]:
    """Put off a Ctrl-C that arrives during an import or a finaliser.

    A compiled module would abort or raise ImportError, and a finaliser would print it and carry on.
    """
    in_charge = threading.current_thread() is threading.main_thread()
    if not in_charge or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    report_unraisable = sys.unraisablehook

    def on_unraisable(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            _interrupt_later()
        else:
            report_unraisable(unraisable)

    signal.signal(signal.SIGINT, _on_interrupt)
    sys.unraisablehook = on_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = report_unraisable
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _on_interrupt(number: int, frame: FrameType | None) -> None:
    while frame:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return _interrupt_later()
        frame = frame.f_back
    raise KeyboardInterrupt


def _interrupt_later() -> None:
    def interrupt() -> None:
        if signal.getsignal(signal.SIGINT) is _on_interrupt:  # else the command has ended
            signal.raise_signal(signal.SIGINT)

    timer = threading.Timer(RETRY_SECONDS, interrupt)
    timer.daemon = True
    timer.start()
