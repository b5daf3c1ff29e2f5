"""What the experiments share: their command line, and the folder that each run writes to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from jaxmlp import InputError
from jaxmlp.cli import run_app
from jaxmlp.selection.folder import IDENTITY, claimed, digest

SEEDS = 10

Pair = tuple[np.ndarray, np.ndarray]  # inputs and targets
Record = dict[str, Any]  # a part of results.json
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where to write. [default: runs/NAME-<hash of the settings>]"),
]
Seeds = Annotated[int, typer.Option(metavar="N", min=1, help="Networks to train side by side.")]
Rows = Annotated[
    int, typer.Option(metavar="N", min=100, max=60_000, help="Train on MNIST's first N images.")
]


def launch(experiment: Callable[..., object], arguments: Sequence[str] | None = None) -> None:
    """Call `experiment` with the command line's options, and exit with jaxmlp's statuses."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.command()(experiment)
    run_app(lambda: app(arguments))


@contextmanager
def run_folder(
    name: str, out: Path | None, settings: dict[str, Any], also_writes: Sequence[str] = ()
) -> Iterator[Path]:
    """Hold the folder for this experiment with these settings, and refuse one that holds another.

    `also_writes` names the files it writes beside results.json, report.pdf and figures/.
    """
    identity = {"experiment": name, "settings": digest(settings)}
    folder = out or Path("runs", f"{name}-{identity['settings'][:8]}")
    taken = [file for file in also_writes if (folder / file).exists()]
    if taken and not (folder / IDENTITY).exists():
        raise InputError(f"{folder} already holds {taken[0]}. Choose another --out.")
    with claimed(folder, identity):
        yield folder
    print(f"The results are in {folder}")


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for the terminal: a column of labels, then columns of numbers."""
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([r[0].ljust(first), *map(str.rjust, r[1:], rest)]) for r in rows)
