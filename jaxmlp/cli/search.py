"""`jaxmlp search`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

INTERRUPTED = 130


def _text(metavar: str, description: str) -> Any:
    return Option(metavar=metavar, help=description, show_default=False)


def _axis(example: str, description: str) -> Any:
    return _text(example, f"Grid axis: {description}")


def search(
    context: typer.Context,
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
        str | None, _text("NAME", "accuracy, balanced_accuracy, log_loss; rmse, mae, r2.")
    ] = None,
    validation: Annotated[Path | None, _text("FILE", "By default split from DATA.")] = None,
    test: Annotated[Path | None, _text("FILE", "By default split from DATA.")] = None,
    group: Annotated[
        str | None, _text("COLUMN", "Keep each group on one side of every split.")
    ] = None,
    time: Annotated[str | None, _text("COLUMN|none", "Test on the latest rows.")] = None,
    missing: Annotated[list[str] | None, _text("MARKER", "Also means missing. Repeatable.")] = None,
    keep: Annotated[
        list[str] | None, _text("COLUMN", "Use it, whatever it looks like. Repeatable.")
    ] = None,
    drop: Annotated[list[str] | None, _text("COLUMN", "Leave it out. Repeatable.")] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of a text file.")] = "utf-8",
    decimal: Annotated[str | None, _text(".|,", "For numbers that read either way.")] = None,
    dates: Annotated[str | None, _text("dmy|mdy", "For dates that read either way.")] = None,
    header: Annotated[
        bool | None, Option(help="Whether the first row holds names. By default inferred.")
    ] = None,
    hidden: Annotated[str | None, _axis("64,128x128", "the hidden layers' widths.")] = None,
    activation: Annotated[str | None, _axis("relu,tanh", "also sigmoid, leaky_relu, gelu.")] = None,
    learning_rate: Annotated[str | None, _axis("1e-3,1e-2", "the peak rate.")] = None,
    epochs: Annotated[
        str | None, _axis("10,20", "shorter budgets reuse longer ones' work.")
    ] = None,
    batch_size: Annotated[str | None, _axis("128,full", "rows in a step.")] = None,
    optimizer: Annotated[str | None, _axis("adam,sgd", "AdamW, or SGD with momentum.")] = None,
    momentum: Annotated[str | None, _axis("0,0.9", "also Adam's first decay rate.")] = None,
    schedule: Annotated[str | None, _axis("linear,cosine", "of the rate; also constant.")] = None,
    weight_decay: Annotated[str | None, _axis("0,0.05", "on weights, not biases.")] = None,
    dropout: Annotated[str | None, _axis("0,0.2", "on hidden units.")] = None,
    input_noise: Annotated[str | None, _axis("0,0.25", "its deviation, on scaled inputs.")] = None,
    label_smoothing: Annotated[str | None, _axis("0,0.1", "for classification.")] = None,
    patience: Annotated[str | None, _axis("none,5", "stop after N epochs without gain.")] = None,
    grid: Annotated[
        str | None, _text("FILE.toml|thorough", "Axes; the options above override them.")
    ] = None,
    race: Annotated[
        bool, Option("--race", help="Stop configurations that are clearly behind.")
    ] = False,
    seeds: Annotated[int, Option(metavar="N", min=1, help="Networks per configuration.")] = 10,
    seed: Annotated[int, Option(metavar="N", min=0, help="What seeds and splits derive from.")] = 0,
    interval: Annotated[
        Literal["t", "normal"], Option(help="Print Student's t or 1.96 σ/√N.")
    ] = "t",
    scheduler: Annotated[str | None, _text("ADDRESS", "Train on this Dask cluster.")] = None,
    report: Annotated[bool, Option(help="Write report.pdf and figures/.")] = True,
    out: Annotated[Path | None, _text("DIR", "The run folder. By default runs/DATA-HASH.")] = None,
) -> None:
    """Train a grid of MLPs, choose the best, and test it.

    With no grid option, a grid suited to the data runs. With any, each axis not named takes one
    default value. The same command again continues an interrupted run, or reprints a finished one.
    """
    from rich.console import Console

    import jaxmlp
    from jaxmlp.config import AXES
    from jaxmlp.progress import announce
    from jaxmlp.report.terminal import show
    from jaxmlp.selection.grids import named_axes

    named = {axis: context.params[axis] for axis in AXES if context.params[axis] is not None}
    axes = ({} if grid is None else named_axes(grid)) | named
    jaxmlp.grid(**axes)  # a bad value is refused before the data is read
    try:
        splits = jaxmlp.read(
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
            decimal=decimal,
            dates=dates,
            header=header,
            seed=seed,
        )
        typer.echo("\n".join(splits.notes) + "\n")
        result = jaxmlp.run(
            splits,
            axes,
            out=out,
            metric=metric,
            seeds=seeds,
            seed=seed,
            race=race,
            scheduler=scheduler,
            report=report,
            command=shlex.join(["jaxmlp", *sys.argv[1:]]),
        )
    except KeyboardInterrupt:
        announce("Interrupted. The work so far is kept: run the same command again to continue.")
        raise typer.Exit(INTERRUPTED) from None
    show(result, Console(), interval)
    typer.echo(f"Results are in {result.folder}")
    if result.model is None:
        raise typer.Exit(1)
