"""Whole searches as whole processes: the `jaxmlp search` command, and each peer on its grid."""

import json
import tempfile
from pathlib import Path

import joblib
import numpy as np

from benchmarks.bench import Bench
from benchmarks.peers import PEERS
from benchmarks.peers.work import Stage
from jaxmlp.config import Config

DIGITS_GRID = {
    "hidden": "32,64,32x32,64x64",
    "activation": "relu,tanh,sigmoid",
    "learning_rate": "0.001,0.004",
    "epochs": "25,50",
    "batch_size": "32",
}
SEEDS = 10
# Cold runs come first, as each leaves the compilation cache that a warm one needs.
OURS = ["jaxmlp-cold", "jaxmlp-warm", "jaxmlp-report-cold", "jaxmlp-report-warm"]
GPU_CONTENDERS = ["jaxmlp-cold", "jaxmlp-warm", "torch-vmap", "torch-vmap-shared", "torch-loop"]


def save_digits(folder: Path) -> Path:
    from sklearn.datasets import load_digits

    x, y = load_digits(return_X_y=True)
    np.savez(folder / "digits.npz", x=x, y=y)
    return folder / "digits.npz"


def options(axes: dict[str, str]) -> list[str]:
    return [f"--{axis.replace('_', '-')}={values}" for axis, values in axes.items()]


def digits(bench: Bench) -> None:
    compare(bench, "digits", save_digits(bench.scratch), DIGITS_GRID)


def mnist(bench: Bench) -> None:
    compare(bench, "mnist", None, {})


def compare(
    bench: Bench, case: str, data: Path | None, axes: dict[str, str], seeds: int = SEEDS
) -> None:
    known = [*OURS, *PEERS]
    names = bench.contenders(known, GPU_CONTENDERS if bench.device == "cuda" else known)
    problem = bench.scratch / f"{case}.problem"
    if set(names) & set(PEERS):
        joblib.dump(pose_for_peers(data, axes, seeds), problem)
    command = ["-m", "jaxmlp", "search", *filter(None, [data]), *options(axes), f"--seeds={seeds}"]
    caches: dict[bool, Path] = {}

    def ours(report: bool, warm: bool) -> dict:
        if warm and report not in caches:
            ours(report, warm=False)
        folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        if not warm:
            caches[report] = folder / "cache"
        wishes = "--report" if report else "--no-report", f"--out={folder / 'run'}"
        finished = bench.python(*command, *wishes, cache=caches[report])
        if finished.failure:
            return finished.measured()
        results = json.loads((folder / "run" / "results.json").read_text())
        return finished.measured() | {"accuracy": results["test"]["mean"]}

    def theirs(name: str) -> dict:
        finished = bench.python("-m", "benchmarks.peers", name, problem, bench.device, bench.sample)
        if finished.failure:
            return finished.measured()
        printed = finished.printed()[-1]
        result = finished.measured() | {"accuracy": printed["accuracy"]}
        if skipped := printed["skipped_seconds"]:
            result |= {"estimated": True, "sample": bench.sample, "seconds_run": finished.seconds}
            result["seconds"] += skipped
        return result

    for _ in range(bench.repeats):
        for name in names:
            result = theirs(name) if name in PEERS else ours("report" in name, "warm" in name)
            bench.record("search", case, name, result)


def pose_for_peers(data: Path | None, axes: dict[str, str], seeds: int) -> dict:
    """The grid, splits, scaling and schedules that the command arrives at."""
    from jaxmlp.data import Dataset, Encoding, read
    from jaxmlp.selection.search import pose
    from jaxmlp.training.timetable import Timetable

    splits = read(data)
    question = pose(splits.train, splits.validation, axes, None, seeds, 0, False)
    rows, configs = question.rows, question.configs
    if len(question.splits) > 1 or any(c.optimizer != "adam" or c.patience for c in configs):
        raise ValueError("The peers train with Adam on one split, without early stopping.")

    def schedule(config: Config, steps: int) -> np.ndarray:
        epochs = config.epochs or 0
        timetable = Timetable((epochs,), steps, config.schedule, None)
        factors = timetable.rate_factors(epochs, np.arange(epochs * steps))
        return factors.astype(np.float32).reshape(epochs, steps)

    def stage(fitted: Dataset, scored: Dataset) -> Stage:
        encoding = Encoding.fit(fitted)
        x = np.concatenate([encoding.features(part.x) for part in (fitted, scored)])
        y = np.concatenate([fitted.codes, scored.codes]).astype(np.int64)
        made = Stage(x, y, len(fitted), len(rows.classes or ()))
        made.schedules.update({c: schedule(c, made.steps_per_epoch(c)) for c in configs})
        return made

    return {
        "search": stage(*map(rows.take, question.splits[0])),
        "refit": stage(rows, splits.test),
        "configs": configs,
        "seeds": seeds,
    }
