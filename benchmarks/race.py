"""What `--race` saves on a grid of 64, run in full and as a race from the same split and seeds.

`measure` times both. As a program, this counts operations, and how often the race picks a
configuration that is tied with the best.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer
from sklearn import datasets

import jaxmlp
from benchmarks import inputs, searches
from benchmarks.bench import Bench

DATA: dict[str, Callable[[], Any]] = {
    "digits": inputs.digits,
    "diabetes": partial(datasets.load_diabetes, return_X_y=True),
    "breast_cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "friedman": partial(datasets.make_friedman1, 4000, noise=1, random_state=0),
    "mnist_6000": partial(inputs.small_mnist, 6000),
}
TIMED: dict[str, Callable[[], Any]] = {
    "digits": inputs.digits,
    "mnist_60000": partial(inputs.small_mnist, 60_000),
}
STEPS = 1500  # in the longer budget


def axes_for(rows: int) -> dict[str, Any]:
    batch = max(32, 2 ** round(np.log2(rows) / 2))
    epochs = max(8, round(STEPS * batch / rows))
    return {
        "hidden": "16,64,32x32,64x64",
        "activation": "relu,tanh",
        "learning_rate": "3e-4,1e-3,3e-3,1e-2",
        "epochs": f"{epochs // 2},{epochs}",
        "batch_size": batch,
    }


def measure(bench: Bench) -> None:
    for case, load in TIMED.items():
        x, y = (part[:1500] for part in load()) if bench.tiny else load()
        axes = axes_for(len(y)) | (searches.TINY_AXES if bench.tiny else {})
        full = [inputs.save_arrays(bench.scratch / case, x, y), *searches.options(axes)]
        contenders = {
            "full": partial(searches.search, bench, full),
            "race": partial(searches.search, bench, [*full, "--race"]),
        }
        bench.alternate("race", case, contenders, contenders, rounds=1 if len(y) > 10_000 else 3)


def trial(data: Any, seed: int) -> tuple[float, bool]:
    """The race's share of the full search's operations, and whether its choice is tied."""
    search = partial(jaxmlp.search, data, axes_for(len(data[1])), seed=seed, progress=False)
    full, raced = search(), search(race=True)
    assert raced.best is not None
    share = raced.run["search_operations"] / full.run["search_operations"]
    return share, full.configurations[raced.best].tied_with_best


def main(
    trials: Annotated[int, typer.Option(min=1, help="On each data set.")] = 4,
    first_seed: int = 10,
    only: Annotated[str, typer.Option(metavar="digits,friedman")] = ",".join(DATA),
) -> None:
    print("| Data | Work, of the full search's | Choice tied with the best |\n| --- | --: | --: |")
    for name in only.split(","):
        data = DATA[name]()
        shares, tied = zip(*(trial(data, first_seed + n) for n in range(trials)), strict=True)
        work = f"{np.mean(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
        print(f"| {name} | {work} | {sum(tied)} of {trials} |", flush=True)


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(help=__doc__)(main)
    app()
