"""The `jaxmlp` command: a thin layer on the Python API. Commands import what they need late."""

import atexit
import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from jaxmlp.cli.check import check
from jaxmlp.cli.predict import predict
from jaxmlp.cli.report import report
from jaxmlp.cli.search import search
from jaxmlp.errors import DivergedError, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (search, predict, report, check):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("jaxmlp", version("jaxmlp"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Find the best MLP for your data, with honest error bars, and check hand-derived gradients."""


def run_app(command: Callable[[], object]) -> None:
    """Call a command, and turn the errors meant for users into a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it could not write σ
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        command()
    except (InputError, DivergedError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def main() -> None:
    # Importing and tracing make millions of lasting objects, which the collector would keep
    # revisiting, once more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    run_app(lambda: app(prog_name="jaxmlp"))
