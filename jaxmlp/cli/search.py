"""`jaxmlp search`."""

import inspect
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from jaxmlp.cli.interrupts import INTERRUPTED
from jaxmlp.config import AXES
from jaxmlp.progress import announce, say


def _text(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description, show_default=False)


def _with_axes(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command's `**axes` an option for each axis that text can set."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, axis in AXES.items():
        if axis.example:
            option = Annotated[str | None, _text(axis.example, f"Grid axis: {axis.help}.")]
            kind = inspect.Parameter.KEYWORD_ONLY
            own.append(inspect.Parameter(name, kind, default=None, annotation=option))
    command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    return command


@_with_axes
def search(
    data: Annotated[
        Path | None,
        Argument(
            help="A table, an .npz or a folder of IDX files. By default MNIST.", show_default=False
        ),
    ] = None,
    target: Annotated[
        str | None, _text("COLUMN", "A name, or a position from 1. By default the last column.")
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="By default inferred.")
    ] = None,
    metric: Annotated[
        str | None,
        _text(
            "NAME",
            "accuracy, balanced_accuracy, log_loss, roc_auc, average_precision, f1; rmse, mae, r2.",
        ),
    ] = None,
    positive: Annotated[
        str | None,
        _text("LABEL", "The class that f1 and its like are about. By default the rarer."),
    ] = None,
    validation: Annotated[Path | None, _text("FILE", "By default split from DATA.")] = None,
    test: Annotated[Path | None, _text("FILE", "By default split from DATA.")] = None,
    group: Annotated[
        str | None, _text("COLUMN|none", "Keep each group on one side of every split.")
    ] = None,
    time: Annotated[str | None, _text("COLUMN|none", "Test on the latest rows.")] = None,
    missing: Annotated[list[str] | None, _text("MARKER", "Also means missing. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _text("COLUMN", "Use it, whatever it looks like. Repeatable.")
    ] = None,
    drop: Annotated[list[str] | None, _text("COLUMN", "Leave it out. Repeatable.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of a text file.")] = "utf-8",
    separator: Annotated[
        str | None, _text("CHARACTER", "Between cells. By default inferred.")
    ] = None,
    sheet: Annotated[str | None, _text("NAME", "Of a workbook.")] = None,
    decimal: Annotated[str | None, _text(".|,", "For numbers that read either way.")] = None,
    dates: Annotated[str | None, _text("dmy|mdy", "For dates that read either way.")] = None,
    header: Annotated[
        bool | None, Option(help="Whether the first row holds names. By default inferred.")
    ] = None,
    grid: Annotated[
        str | None, _text("FILE.toml|thorough", "Axes; the options below override them.")
    ] = None,
    trials: Annotated[
        int | None, _text("N", "Sample N configurations. Axes may be ranges, as in 1e-4..1e-1.")
    ] = None,
    time_limit: Annotated[float | None, _text("SECONDS", "Plan for this much time.")] = None,
    blend: Annotated[
        bool | None,
        Option(help="Save a blend of configurations. By default on a table with no grid."),
    ] = None,
    reuse: Annotated[Path | None, _text("RUN", "Take over the networks that RUN trained.")] = None,
    race: Annotated[
        bool, Option("--race", help="Stop configurations that are clearly behind.")
    ] = False,
    seeds: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Networks per configuration: 10 in a grid, or else 5."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="What seeds and splits derive from.")] = 0,
    interval: Annotated[
        Literal["t", "normal"], Option(help="Print Student's t or 1.96 σ/√N.")
    ] = "t",
    scheduler: Annotated[str | None, _text("ADDRESS", "Train on this Dask cluster.")] = None,
    report: Annotated[bool, Option(help="Write report.pdf and figures/.")] = True,
    out: Annotated[Path | None, _text("DIR", "The run folder. By default runs/DATA-HASH.")] = None,
    **axes: str | None,
) -> None:
    """Train many MLPs, choose the best or a blend, and test it.

    With no grid option, a search suited to the data runs. With any, each axis not named takes one
    default value. The same command again continues an interrupted run, or reprints a finished one.
    """
    started = monotonic()
    from jaxmlp.config import grid as combinations
    from jaxmlp.data import read

    named = {axis: values for axis, values in axes.items() if values is not None}
    combinations(trials, seed, **named)  # a bad value is refused before the data is read
    import jax

    # Waking a GPU takes a second or two, which reading can share. Importing in a thread is unsafe.
    devices = ThreadPoolExecutor(1).submit(jax.local_devices)
    try:
        splits = read(
            data,
            target=target,
            task=task,
            validation=validation,
            test=test,
            missing=missing or (),
            group=group,
            time=time,
            keep=keep or (),
            drop=drop or (),
            encoding=encoding,
            separator=separator,
            sheet=sheet,
            decimal=decimal,
            dates=dates,
            header=header,
            seed=seed,
        )
        say("\n".join(splits.notes) + "\n")
        devices.result()
        from jaxmlp.api.run import run_with
        from jaxmlp.selection.spec import SearchOptions

        options = SearchOptions(
            grid,
            axes=named,
            metric=metric,
            positive=positive,
            seeds=seeds,
            seed=seed,
            race=race,
            trials=trials,
            time_limit=time_limit,
            blend=blend,
        )
        command = shlex.join(["jaxmlp", *sys.argv[1:]])
        result = run_with(
            splits,
            options,
            started,
            out=out,
            reuse=reuse,
            scheduler=scheduler,
            report=report,
            progress=True,
            command=command,
        )
    except KeyboardInterrupt:
        announce("Interrupted. The work so far is kept: run the same command again to continue.")
        raise typer.Exit(INTERRUPTED) from None
    from rich.console import Console

    from jaxmlp.report.terminal import show

    show(result, Console(), interval)
    say(f"Results are in {result.folder}")
    if result.model is None:
        raise typer.Exit(1)
