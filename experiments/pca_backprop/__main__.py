"""`python -m experiments.pca_backprop`"""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from experiments.command import SEEDS, Out, Rows, Seeds, launch, run_folder
from experiments.ensemble_error import theory
from experiments.pca_backprop import networks
from experiments.pca_backprop.experiment import CHOOSING_SEEDS, choose, train_final
from experiments.pca_backprop.projection import FILES, project, through_files
from experiments.pca_backprop.writeup import write_report
from jaxmlp.data import load_mnist
from jaxmlp.files import write_json
from jaxmlp.progress import announce

Epochs = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Train every network this long, for a trial.")
]


def run(seeds: Seeds = SEEDS, rows: Rows = 60_000, epochs: Epochs = None, out: Out = None) -> None:
    """Train five sigmoid networks and a ReLU one on PCA-50 MNIST, and write up the assignment."""
    start = {
        "hidden_gain": networks.HIDDEN_GAIN,
        "output_gain": networks.OUTPUT_GAIN,
        "output_bias": networks.OUTPUT_BIAS,
    }
    settings = {"seeds": seeds, "epochs": epochs, "initialisation": start}
    candidates = repr((networks.SIGMOID_CANDIDATES, networks.RELU_CANDIDATES))
    identity = settings | {"rows": rows, "candidates": candidates}
    with run_folder("pca_backprop", out, identity, FILES) as folder:
        if (folder / "results.json").exists():
            announce(f"{folder} holds this run, finished. Nothing is trained again.")
        else:
            results = _results(folder, seeds, rows, epochs)
            write_json(folder / "results.json", {"format": 1} | settings | results)
        print(write_report(folder))


def _results(folder: Path, seeds: int, rows: int, epochs: int | None) -> dict[str, Any]:
    started = time.perf_counter()
    images, labels, test_images, test_labels = load_mnist()
    x_train, x_test = through_files(project(images[:rows], test_images), folder)
    train, test = (x_train, labels[:rows]), (x_test, test_labels)
    chosen, selection = choose(train, min(seeds, CHOOSING_SEEDS), epochs)
    return {
        "rows": {"train": len(x_train), "test": len(x_test)},
        "selection": selection,
        "networks": [train_final(candidate, train, test, seeds) for candidate in chosen],
        "voting": theory.answers(),
        "seconds": time.perf_counter() - started,
    }


if __name__ == "__main__":
    launch(run)
