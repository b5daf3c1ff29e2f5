"""Full-batch gradient descent, watched at every step and tested once at the end."""

import io
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import jax
import numpy as np
import typer

from experiments.command import SEEDS, Out, Pair, Seeds, aligned, run_folder
from experiments.part2.figure import loss_history
from experiments.part2.network import forward, initialise
from jaxmlp import Config, Ensemble, InputError, Loss, Network, fit, read
from jaxmlp.data import Dataset, Task
from jaxmlp.files import write_atomically, write_json
from jaxmlp.report.style import save_figures
from jaxmlp.report.words import count

PARTS = "train", "validation", "test"
HISTORY = "history.npz"

File = Annotated[Path | None, typer.Option(metavar="FILE.npz", help="Your own arrays x and y.")]


@dataclass(frozen=True)
class Experiment:
    """One task of Part 2. `generate` gives its training, validation and test rows."""

    task: Task
    hidden: int
    learning_rate: float
    steps: int
    loss: Callable[[jax.Array, jax.Array], jax.Array]
    generate: Callable[[np.random.Generator], tuple[Pair, Pair, Pair]]

    def run(
        self,
        train: File = None,
        validation: File = None,
        test: File = None,
        seeds: Seeds = SEEDS,
        out: Out = None,
    ) -> None:
        """Train Part 2's network on your three files, or on data generated like the course's."""
        parts = self._read(train, validation, test)
        config = Config(
            hidden=(self.hidden,),
            activation="sigmoid",
            learning_rate=self.learning_rate,
            epochs=self.steps,
            batch_size="full",
            optimizer="sgd",
            momentum=0,
            schedule="constant",
        )
        settings = {"config": asdict(config), "seeds": seeds}
        data = [rows.fingerprint() for rows in parts.values()]
        with run_folder(f"part2_{self.task}", out, settings | {"data": data}, [HISTORY]) as folder:
            model = fit(
                parts["train"],
                config,
                seeds=seeds,
                network=Network(initialise, forward, Loss(self.loss)),
                scale=False,
                monitor={"train": parts["train"], "validation": parts["validation"]},
                evaluate_every=1,
            )
            curves = _curves(model)
            finals = {name: curve[:, -1] for name, curve in curves.items()}
            finals |= self._test(model, parts["test"])
            facts = {
                "data": "files" if train else "generated",
                "rows": {name: len(rows) for name, rows in parts.items()},
                "diverged": model.diverged,
            }
            write_json(folder / "results.json", {"format": 1} | settings | facts | finals)
            np.savez(archive := io.BytesIO(), **curves)
            write_atomically(folder / HISTORY, archive.getvalue())
            save_figures({"loss": loss_history(curves)}, folder)
            _show(finals, model)

    def _read(self, *files: Path | None) -> dict[str, Dataset]:
        if any(files) and not all(files):
            raise InputError("Give all of --train, --validation and --test, or none of them.")
        train, validation, test = files if any(files) else self.generate(np.random.default_rng(0))
        splits = read(train, task=self.task, validation=validation, test=test)
        parts = {name: getattr(splits, name) for name in PARTS}
        for name, rows in parts.items():
            if not rows.is_array or np.isnan(rows.x).any():
                raise InputError(f"The {name} rows must be an array of numbers, none of them NaN.")
            if rows.classes and not np.isin(rows.codes, splits.train.codes).all():
                raise InputError(f"The {name} rows have a class that the training rows lack.")
        return parts

    def _test(self, model: Ensemble, test: Dataset) -> dict[str, Any]:
        x = jax.device_put(test.x.T.astype(np.float32))
        y = np.eye(len(test.classes))[:, test.codes] if test.classes else test.codes[None]
        targets = jax.device_put(y)

        @jax.jit
        @jax.vmap
        def score(params: dict[str, jax.Array]) -> dict[str, jax.Array]:
            outputs = forward(params, x)
            scores = {"test_loss": self.loss(outputs, targets).mean()}
            if test.classes:
                scores["test_accuracy"] = (outputs.argmax(axis=0) == test.codes).mean()
            return scores

        return jax.device_get(score(model.params))


def _curves(model: Ensemble) -> dict[str, Any]:
    """Each as (seeds, steps + 1)."""
    assert model.history is not None
    curves = {f"{name}_loss": loss for name, loss in model.history.loss.items()}
    if model.encoding.classes:
        curves |= {f"{name}_accuracy": 1 - error for name, error in model.history.error.items()}
    return curves


def _show(finals: dict[str, np.ndarray], model: Ensemble) -> None:
    rows = [[f"Over {count(len(model), 'seed')}", "median", "lowest", "highest"]]
    for name in sorted(finals, key=lambda name: PARTS.index(name.split("_")[0])):
        style = "{:.2%}" if name.endswith("accuracy") else "{:#.4g}"
        spread = np.quantile(finals[name], [0.5, 0, 1])
        rows.append([name.replace("_", " "), *map(style.format, spread)])
    print(aligned(rows))
    if model.diverged:
        print(f"That leaves out {count(model.diverged, 'seed')} that diverged.")
