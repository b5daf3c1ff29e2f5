"""`python -m experiments.ensemble_error`"""

from dataclasses import asdict

from experiments.command import SEEDS, Out, Rows, Seeds, launch, run_folder
from experiments.ensemble_error import theory
from experiments.ensemble_error.measured import voting
from experiments.ensemble_error.writeup import write_report
from jaxmlp import fit, grid
from jaxmlp.data import load_mnist
from jaxmlp.files import write_json

CONFIGS = grid(hidden=[16, 64], epochs=5, batch_size=128, learning_rate=0.01)


def run(seeds: Seeds = SEEDS, rows: Rows = 60_000, out: Out = None) -> None:
    """Compute a majority vote's error in theory, and measure it for real ensembles on MNIST."""
    settings = {"seeds": seeds, "rows": rows}
    with run_folder("ensemble_error", out, settings | {"configs": repr(CONFIGS)}) as folder:
        images, labels, test_images, test_labels = load_mnist()
        train, ensembles = (images[:rows], labels[:rows]), []
        for config in CONFIGS:
            model = fit(train, config, task="classification", seeds=seeds, progress=True)
            predicted = model.classes[model.predict_members(test_images).argmax(axis=-1)]
            ensembles.append({"config": asdict(config)} | voting(predicted, test_labels))
        results = {"format": 1} | settings | theory.answers() | {"ensembles": ensembles}
        write_json(folder / "results.json", results)
        print(write_report(folder))


if __name__ == "__main__":
    launch(run)
