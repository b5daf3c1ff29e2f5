"""How often the statistical claims hold, by seeded simulation.

python -m benchmarks.coverage intervals nulls ties answers
"""

import sys
from collections.abc import Callable

import numpy as np

import jaxmlp
from jaxmlp.metrics import METRICS, Metric, find_metric
from jaxmlp.stats import Sample, difference, score_interval

Generator = np.random.Generator
Draw = Callable[[Generator, int], tuple[np.ndarray, np.ndarray]]  # predictions and truth
TRIALS, SEARCHES, FRESH = 1000, 12, 10_000


def lognormal(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full(rows, np.exp(0.5)), rng.lognormal(size=rows)


def lognormal_with_signal(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    level = rng.lognormal(size=rows)
    return level * np.exp(0.125), level * rng.lognormal(0, 0.5, rows)


def normal(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    signal = rng.normal(size=rows)
    return signal, signal + rng.normal(size=rows)


def one_in_twenty(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
    truth = (np.arange(rows) % 20 == 0).astype(int)
    chance = 1 / (1 + np.exp(-2 * (rng.normal(size=rows) + 2 * truth) + 5))
    return np.column_stack([1 - chance, chance]), truth


def _cases() -> list[tuple[Metric, Draw]]:
    classes = [find_metric(n, m.task, 1) for n, m in METRICS.items() if m.task == "classification"]
    numbers = [("rmse", d) for d in (normal, lognormal, lognormal_with_signal)]
    numbers += [("mae", lognormal), ("r2", normal), ("r2", lognormal_with_signal)]
    return [(METRICS[n], draw) for n, draw in numbers] + [(m, one_in_twenty) for m in classes]


def intervals() -> None:
    """Of the intervals that are given, how many hold the score on a million rows."""
    rng = np.random.default_rng(0)
    for metric, draw in _cases():
        truth = metric.score(*draw(rng, 1_000_000))
        for rows in (60, 200):
            found = []
            for _ in range(TRIALS):
                predictions, labels = draw(rng, rows)
                sample = Sample(labels)
                found.append(score_interval(sample.estimate(predictions, metric), sample, metric))
            held = [low <= truth <= high for low, high in filter(None, found)]
            given = f"{len(held) / TRIALS:.1%} given"
            print(f"{metric.name}, {draw.__name__}, {rows} rows: {np.mean(held):.1%} of {given}")


def nulls() -> None:
    """How often two equally good models are called different."""
    rng = np.random.default_rng(0)

    def p_value(metric: Metric, draw: Draw, rows: int) -> float:
        (first, truth), (second, _) = draw(rng, rows), draw(rng, rows)
        if metric.task == "regression":
            first, second = first + rng.normal(0, 0.3, (2, rows))
        sample = Sample(truth)
        return difference(sample.estimate(first, metric), sample.estimate(second, metric)).p_value

    for metric, draw in _cases():
        for rows in (60, 200, 1000):
            rejected = np.mean([p_value(metric, draw, rows) < 0.05 for _ in range(TRIALS)])
            print(f"{metric.name}, {draw.__name__}, {rows} rows: {rejected:.1%} rejected")


def ties() -> None:
    """Whether a search's tied set holds the configuration that is best on fresh rows."""
    grid = jaxmlp.grid(hidden=32, activation="relu,tanh", dropout=[0, 0.2], epochs=[10, 30, 90])
    grid += jaxmlp.grid(hidden=32, learning_rate=1e-5, epochs=10)  # clearly worse

    def table(rng: Generator, rows: int) -> tuple[np.ndarray, np.ndarray]:
        x = rng.normal(size=(rows, 8))
        return x, x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + rng.normal(size=rows) > 0

    for rows in (300, 1300):
        kept = hopeless = size = 0
        for seed in range(SEARCHES):
            rng = np.random.default_rng(seed)
            train, fresh = table(rng, rows), table(rng, FRESH)
            trials = jaxmlp.search(train, grid, seeds=5, progress=False).configurations
            best = jaxmlp.search(train, grid, validation=fresh, seeds=5, progress=False).best
            kept += trials[best or 0].tied_with_best
            hopeless += trials[-1].tied_with_best
            size += sum(trial.tied_with_best for trial in trials)
        print(
            f"{rows} rows: the best is tied in {kept} of {SEARCHES}, the hopeless in {hopeless}, "
            f"and {size / SEARCHES:.1f} of {len(grid)} on average"
        )


def answers() -> None:
    """Default searches of 8,000 rows, judged on 50,000 fresh ones."""
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(58_000, 6)), rng.normal(size=58_000)

    def searched(y: np.ndarray, metric: str) -> tuple[jaxmlp.Ensemble, np.ndarray, np.ndarray]:
        model = jaxmlp.search((x[:8000], y[:8000]), metric=metric, progress=False).ensemble
        return model, x[8000:], y[8000:]

    lead = 2.2 * x[:, 0] + 1.5 * x[:, 1] * x[:, 2] - 6.4 + rng.logistic(size=len(x))
    model, new, y = searched((lead > 0).astype(int), "balanced_accuracy")
    order = np.argsort(-model.predict_proba(new)[:, 1])
    best = np.max(1 + y[order].cumsum() / y.sum() - (1 - y[order]).cumsum() / (1 - y).sum()) / 2
    score = model.evaluate((new, y), "balanced_accuracy").ensemble
    print(f"{y.mean():.1%} positives: balanced accuracy {score:.1%}, at best {best:.1%}")

    median = np.exp(0.5 * x[:, 0] + 0.3 * x[:, 1])
    model, new, y = searched(median * np.exp(noise), "mae")
    ratio = np.abs(model.predict(new) - y).mean() / np.abs(median[8000:] - y).mean()
    print(f"Lognormal target: MAE is {ratio:.3f} times the true median's")

    spread = 10 ** (np.argsort(np.argsort(x[:, 1])) / len(x))
    model, new, y = searched(10 * x[:, 0] + spread * noise, "rmse")
    low, high = model.predict_interval(new, 0.9)
    fifths = ((low <= y) & (y <= high))[np.argsort(spread[8000:])].reshape(5, -1).mean(axis=1)
    print("Tenfold noise: 90% intervals cover", ", ".join(f"{share:.1%}" for share in fifths))


if __name__ == "__main__":
    simulations = {each.__name__: each for each in (intervals, nulls, ties, answers)}
    for name in sys.argv[1:] or simulations:
        simulations[name]()
