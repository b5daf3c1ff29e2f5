"""How much work `--race` saves, and how often it picks a configuration that is tied with the best.

Each trial runs one grid of 64 configurations twice, in full and as a race, on the same split and
from the same seeds.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
import typer
from sklearn import datasets

import jaxmlp
from jaxmlp.data import load_mnist
from jaxmlp.models.sizing import suited


def _some_mnist() -> tuple[np.ndarray, np.ndarray]:
    images, labels, _, _ = load_mnist()
    return images[:6000, ::2, ::2], labels[:6000]


DATA: dict[str, Callable[[], Any]] = {
    "digits": partial(datasets.load_digits, return_X_y=True),
    "diabetes": partial(datasets.load_diabetes, return_X_y=True),
    "breast_cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "friedman": partial(datasets.make_friedman1, 4000, noise=1, random_state=0),
    "mnist_6000": _some_mnist,
}


def axes_for(rows: int) -> dict[str, Any]:
    epochs = suited(jaxmlp.Config(), rows).epochs or 1
    return {
        "hidden": "16,64,32x32,64x64",
        "activation": "relu,tanh",
        "learning_rate": "3e-4,1e-3,3e-3,1e-2",
        "epochs": [epochs // 2, epochs],
    }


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
