"""Small runs that bear on the assignment's questions. They never see a test row."""

import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

import jaxmlp
from jaxmlp import Config
from jaxmlp.data import Dataset
from jaxmlp.models.ensemble import History
from jaxmlp.progress import announce

ROWS = 10_000  # the first training rows; a tenth of them to provoke overfitting
BASE = Config(hidden=(64,), learning_rate=0.003, epochs=4, batch_size=128, schedule="constant")
PLAIN_SGD = replace(BASE, optimizer="sgd", momentum=0, learning_rate=0.1)

LONG, PATIENCE = 96, 5  # epochs
GUARDS: dict[str, dict[str, Any]] = {
    "none": {},
    "weight decay 0.05": {"weight_decay": 0.05},
    "label smoothing 0.1": {"label_smoothing": 0.1},
    "dropout 0.2": {"dropout": 0.2},
    "input noise 0.25": {"input_noise": 0.25},
    "early stopping": {"patience": PATIENCE},
}
BUDGETS = (2, 8, 32)
RATES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)
ACTIVATIONS = ("relu", "tanh", "sigmoid")
BATCHES, SGD_RATES = (1, 16, 256, "full"), (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
SLOWDOWNS = (1, 16, 255)  # of the rate, to give unscaled pixels a fair chance


@dataclass(frozen=True)
class Run:
    """One configuration's seeds. If any diverged, it has no scores and no history."""

    config: Config
    scores: list[float] | None  # each seed's accuracy on all validation rows
    history: History | None = None
    seconds: float = 0.0

    @property
    def mean(self) -> float:
        """The mean accuracy; a diverged run ranks below every other."""
        return float(np.mean(self.scores)) if self.scores else -np.inf


@dataclass(frozen=True)
class Evidence:
    rows: int
    few_rows: int
    guards: dict[str, Run]  # on the few rows
    budgets: list[Run]
    stopped_early: Run
    sweep: list[Run]  # rates × activations
    batches: list[Run]  # each at its best rate
    scaling: dict[str, list[Run]]  # by optimiser: scaled pixels, then raw ones at each rate

    def record(self) -> dict[str, Any]:
        """Everything, for a JSON file; a history's parts keep their names."""

        def named(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {key: v._asdict() if isinstance(v, History) else v for key, v in fields}

        return asdict(self, dict_factory=named)


def gather(train: Dataset, validation: Dataset, seeds: int) -> Evidence:
    """Train every run, on the first of the training rows."""
    rows = train.take(slice(ROWS))
    few = rows.take(slice(max(len(rows) // 10, 50)))
    watched = {"validation": validation.take(slice(2000))}

    def run(base: Config, on: Dataset = rows, scale: bool = True, **changes: Any) -> Run:
        config, started = replace(base, **changes), time.perf_counter()
        try:
            model = jaxmlp.fit(on, config, seeds=seeds, monitor=watched, scale=scale)
        except jaxmlp.DivergedError:
            return Run(config, None)
        seconds = time.perf_counter() - started
        if model.diverged:
            return Run(config, None)
        guesses = model.predict_members(validation.x).argmax(axis=-1)
        return Run(
            config, (guesses == validation.codes).mean(axis=1).tolist(), model.history, seconds
        )

    def at_best_rate(batch_size: int | str) -> Run:
        runs = [run(PLAIN_SGD, batch_size=batch_size, learning_rate=r, epochs=1) for r in SGD_RATES]
        quickest = min((r.seconds for r in runs if r.scores), default=0)  # one that did not compile
        return replace(max(runs, key=lambda r: r.mean), seconds=quickest)

    def scalings(base: Config) -> list[Run]:
        rates = (base.learning_rate / slowdown for slowdown in SLOWDOWNS)
        return [run(base), *(run(base, scale=False, learning_rate=rate) for rate in rates)]

    announce("Gathering evidence for the questions: overfitting, epochs, rates, batches, scaling.")
    return Evidence(
        rows=len(rows),
        few_rows=len(few),
        guards={name: run(BASE, few, epochs=LONG, **guard) for name, guard in GUARDS.items()},
        budgets=[run(BASE, epochs=epochs) for epochs in BUDGETS],
        stopped_early=run(BASE, epochs=LONG, patience=PATIENCE),
        sweep=[run(BASE, activation=a, learning_rate=rate) for a in ACTIVATIONS for rate in RATES],
        batches=[at_best_rate(size) for size in BATCHES],
        scaling={"Adam": scalings(BASE), "plain SGD": scalings(PLAIN_SGD)},
    )
