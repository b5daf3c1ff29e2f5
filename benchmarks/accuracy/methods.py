"""Running one method on one table, as a whole process with an empty compilation cache."""

import os
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.accuracy.peers import PEERS
from benchmarks.accuracy.tasks import Task
from benchmarks.process import run_python

OURS = {
    "jaxmlp": [],
    "jaxmlp-10s": ["--time-limit", "10"],
    "jaxmlp-thorough": ["--grid", "thorough"],
}
METHODS = [*OURS, *PEERS]
REFERENCE = "CatBoost"


def measure(method: str, task: Task, timeout: float | None = None) -> dict:
    """The method's test scores, its wall and CPU seconds and its peak memory; or its failure."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data, test, predictions = (folder / f"{n}.csv" for n in ("data", "test", "predictions"))
        task.data.to_csv(data, index=False)
        task.test.to_csv(test, index=False)
        kind = "classification" if task.classifies else "regression"
        if method in OURS:
            predictions = folder / "run" / "test_predictions.csv"
            arguments = ["-m", "jaxmlp", "search", data, "--test", test, "--task", kind]
            arguments += ["--out", predictions.parent, *OURS[method]]
        else:
            arguments = ["-m", "benchmarks.accuracy.peers", method, kind, data, test, predictions]

        before = _children_cpu_seconds()
        finished = run_python(arguments, "cpu", folder / "cache", folder, timeout)
        if finished.failure:
            return finished.measured()
        cpu_seconds = _children_cpu_seconds() - before
        predicted = pd.read_csv(predictions)
    if len(predicted) != len(task.test):
        return {"failure": f"It predicted {len(predicted):,} of {len(task.test):,} test rows."}
    return task.score(predicted) | finished.measured() | {"cpu_seconds": cpu_seconds}


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
