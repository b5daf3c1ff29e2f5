"""The `jaxmlp` command: a thin layer on the Python API.

Little is imported before `run_app` takes charge, so that an early Ctrl-C shows no traceback.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable

from jaxmlp.cli.interrupts import INTERRUPTED, clean_interrupts
from jaxmlp.collector import lasting_objects
from jaxmlp.errors import DivergedError, InputError


def main() -> None:
    atexit.register(gc.freeze)  # or the collector would visit every object once more at exit
    with lasting_objects():
        run_app(_dispatch)


def run_app(command: Callable[[], object]) -> None:
    """Call a command, and turn the errors meant for users into a message and an exit status."""
    # JAX would take three quarters of a GPU's memory at once.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Its threads would spin from the import on, and no work here gains from them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _prepare_output()
    try:
        with clean_interrupts():
            try:
                command()
            finally:
                _finish_output()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (InputError, DivergedError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, DivergedError) else 2)
    except MemoryError:
        print("Error: There is not enough memory for this input.", file=sys.stderr)
        sys.exit(2)


def _dispatch() -> None:
    from jaxmlp.cli.app import app

    app(prog_name="jaxmlp")


def _prepare_output() -> None:
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    if sys.stdout is sys.__stdout__ and isinstance(sys.stdout.buffer, io.RawIOBase):
        # Under PYTHONUNBUFFERED, a write that a full disk cuts short would pass for a whole one.
        buffered = io.BufferedWriter(sys.stdout.buffer)
        sys.stdout = io.TextIOWrapper(buffered, line_buffering=True)
    # Redirected on Windows, it could not write σ.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def _finish_output() -> None:
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exiting tries again
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error
