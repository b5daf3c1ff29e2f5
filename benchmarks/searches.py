"""Whole searches as whole processes: the `jaxmlp search` command, and each peer on its grid."""

import json
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from benchmarks import inputs
from benchmarks.bench import OURS, WARM, Bench, Contender
from benchmarks.peers import FLOAT32_JAX, PEERS, TUNED_JAX
from benchmarks.peers.work import Config, Stage

DIGITS_GRID = {
    "hidden": "32,64,32x32,64x64",
    "activation": "relu,tanh,sigmoid",
    "learning_rate": "0.001,0.004",
    "epochs": "25,50",
    "batch_size": "32",
}
MNIST_GRID = {  # the default in release 0.1.0
    "hidden": "32,128,32x32,128x128",
    "activation": "relu,tanh",
    "learning_rate": "0.001,0.004",
    "epochs": "4,8",
    "batch_size": "256",
    "weight_decay": "0.05",
    "label_smoothing": "0.1",
}
TINY_AXES = {"hidden": "8", "activation": "relu", "epochs": "1,2"}
SEEDS = 10
GPU_PEERS = [TUNED_JAX, TUNED_JAX + WARM, "torch-vmap", "torch-compile", "torch-compile" + WARM]


def digits(bench: Bench) -> None:
    data = inputs.save_arrays(bench.scratch / "digits", *inputs.digits())
    rivals = [OURS + WARM, TUNED_JAX, TUNED_JAX + WARM, "scikit-learn"]
    compare(bench, "digits", data, DIGITS_GRID, rivals, rounds=3)


def mnist(bench: Bench) -> None:
    compare(bench, "mnist", None, MNIST_GRID, [TUNED_JAX, FLOAT32_JAX], rounds=1)


def compare(
    bench: Bench, case: str, data: Path | None, axes: dict[str, str], rivals: list[str], rounds: int
) -> None:
    axes, seeds = (axes | TINY_AXES, 2) if bench.tiny else (axes, SEEDS)
    problem = bench.scratch / f"{case}.problem"
    joblib.dump(pose_for_peers(data, axes, seeds, bench.device), problem)
    arguments = [*filter(None, [data]), *options(axes), f"--seeds={seeds}"]
    contenders: dict[str, Contender] = {
        name: partial(search, bench, arguments, checkout=path)
        for name, path in bench.checkouts.items()
    }
    contenders |= {name: partial(_peer_search, bench, name, problem) for name in PEERS}
    rivals = [OURS + WARM, *GPU_PEERS] if bench.device == "cuda" else rivals
    bench.alternate("search", case, contenders, [*bench.checkouts, *rivals], rounds)


def options(axes: dict[str, Any]) -> list[str]:
    return [f"--{axis.replace('_', '-')}={values}" for axis, values in axes.items()]


def search(bench: Bench, arguments: list, cache: Path, checkout: Path | None = None) -> dict:
    """`jaxmlp search`, without a report."""
    run = bench.new_folder()
    command = "-m", "jaxmlp", "search", *arguments, "--no-report", f"--out={run}"
    finished = bench.python(*command, cache=cache, checkout=checkout)
    if finished.failure:
        return finished.measured()
    results = json.loads((run / "results.json").read_text())
    return finished.measured() | {"accuracy": results["test"]["mean"]}


def _peer_search(bench: Bench, name: str, problem: Path, cache: Path) -> dict:
    command = "-m", "benchmarks.peers", name, problem, bench.device, bench.sample
    finished = bench.python(*command, cache=cache)
    if finished.failure:
        return finished.measured()
    printed = finished.printed()[-1]
    result = finished.measured() | {"accuracy": printed["accuracy"]}
    if skipped := printed["skipped_seconds"]:
        result |= {"estimated": True, "sample": bench.sample, "seconds_run": finished.seconds}
        result["seconds"] += skipped
    return result


def pose_for_peers(data: Any, axes: dict[str, Any], seeds: int, device: str) -> dict:
    """The grid, splits and scaling that the command arrives at."""
    import jaxmlp
    from jaxmlp.data import Dataset, Encoding, folds
    from jaxmlp.nets.processor import multiplies_bfloat16
    from jaxmlp.training.program import BFLOAT16_INPUTS

    def stage(fitted: Dataset, scored: Dataset) -> Stage:
        encoding = Encoding.fit(fitted)
        x = np.concatenate([encoding.features(part.x) for part in (fitted, scored)])
        y = np.concatenate([fitted.codes, scored.codes]).astype(np.int64)
        return Stage(x, y, len(fitted), len(fitted.classes or ()))

    splits = jaxmlp.read(data)
    [split] = folds(splits.train, seed=0)
    shared = [field.name for field in fields(Config)]
    search = stage(*map(splits.train.take, split))
    is_wide = search.x.shape[1] >= BFLOAT16_INPUTS
    return {
        "search": search,
        "refit": stage(splits.train, splits.test),
        "configs": [Config(*(getattr(c, name) for name in shared)) for c in jaxmlp.grid(**axes)],
        "seeds": seeds,
        "xla_options": xla_options(device),
        "bfloat16": is_wide and device == "cpu" and multiplies_bfloat16(),
    }


def xla_options(device: str) -> dict[str, Any]:
    """jaxmlp's own, for the tuned peer."""
    from jaxmlp.nets.compiling import OPTIONS

    return OPTIONS["gpu" if device == "cuda" else device]
