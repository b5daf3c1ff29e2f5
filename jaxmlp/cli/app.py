"""The commands, gathered into one program. Each imports what it needs late."""

from typing import Annotated

import typer

from jaxmlp.cli.check import check
from jaxmlp.cli.compare import compare
from jaxmlp.cli.predict import predict
from jaxmlp.cli.report import report
from jaxmlp.cli.search import search

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (search, predict, compare, report, check):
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
