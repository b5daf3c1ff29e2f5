"""Microseconds per member per Adam step: the difference between a long warm run and a short one.

That leaves out compiling and setting up, and keeps in all that an epoch needs, shuffling included.
As a program, this times one contender: `python -m benchmarks.steps NAME DEVICE FILE...`.
"""

import inspect
import json
import math
import sys
import timeit
import traceback
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from benchmarks.bench import Bench
from benchmarks.peers import PEERS, TUNED_JAX
from benchmarks.peers.work import Stage, stacks_of
from benchmarks.peers.workers import Workers
from benchmarks.searches import xla_options
from benchmarks.shapes import FASHION, ON_GPU, SHAPES, SMALL, Shape

GPU_PEERS = [TUNED_JAX, "torch-vmap", "torch-compile"]
LEAST_DIFFERENCE = 0.25  # seconds
SHORT_RUN = 4  # epochs; up to here, a search evaluates after every one


def measure(bench: Bench) -> None:
    on_gpu = bench.device == "cuda"
    usual = [SMALL] if bench.tiny else ON_GPU if on_gpu else SHAPES.values()
    files: dict[Shape, Path] = {}
    for shape in SHAPES.values() if bench.cases else usual:
        if bench.wants(shape.name) and (FASHION.exists() or not shape.fashion):
            files[shape] = bench.scratch / f"shape-{len(files)}"
            joblib.dump((shape, shape.stage(), xla_options(bench.device)), files[shape])
    names = bench.only or [*bench.checkouts, *(GPU_PEERS if on_gpu else [TUNED_JAX])]
    for _ in bench.rounds(3):
        for name in (name for name in names if name in PEERS or name in bench.checkouts):
            shapes = [shape for shape in files if _takes_part(name, shape)]
            command = "-m", "benchmarks.steps", name, bench.device, *map(files.get, shapes)
            finished = bench.python(*command, checkout=bench.checkouts.get(name))
            results = finished.printed()
            results += [{"failure": finished.failure}] * (len(shapes) - len(results))
            for shape, result in zip(shapes, results, strict=True):
                bench.record("steps", shape.name, name, result)


def _takes_part(name: str, shape: Shape) -> bool:
    return name not in PEERS or (shape.compared and (name != "scikit-learn" or not shape.dropout))


def epoch_seconds(train: Callable[[int], object], may_compile_each_length: bool) -> float:
    """What one more epoch costs."""

    def seconds(epochs: int) -> float:
        return timeit.timeit(partial(train, epochs), number=1)

    train(SHORT_RUN)
    short = seconds(SHORT_RUN)
    extra = SHORT_RUN
    while True:
        if may_compile_each_length:
            train(SHORT_RUN + extra)
        difference = seconds(SHORT_RUN + extra) - short
        if difference >= LEAST_DIFFERENCE:
            return (difference + short - min(short, seconds(SHORT_RUN))) / extra
        extra = math.ceil(extra * 1.4 * LEAST_DIFFERENCE / max(difference, LEAST_DIFFERENCE / 8))


def time_peer(name: str, shape: Shape, stage: Stage, device: str, options: dict) -> float:
    with Workers(PEERS[name], {"step": stage}, device, options) as workers:
        seeds = shape.seeds
        if not workers.peer.stacked:  # members take turns, so enough to fill the cores will do
            seeds = min(seeds, math.ceil(workers.count / len(shape.rates)))

        def train(epochs: int) -> None:
            workers.score("step", stacks_of(shape.configs(epochs), range(seeds), False))

        return epoch_seconds(train, False) / (seeds * len(shape.rates))


def time_jaxmlp(shape: Shape, stage: Stage) -> float:
    """Through public names alone, so that any checkout can be timed.

    One rate is a fit. Several are a search, whose learning curves and refit are then timed too.
    """
    import jaxmlp

    fitted = stage.x[: stage.fitted], stage.y[: stage.fitted]
    held = stage.x[stage.fitted :], stage.y[stage.fitted :]
    common: dict[str, Any] = {"task": "classification", "seeds": shape.seeds, "scale": False}
    blends = "blend" in inspect.signature(jaxmlp.search).parameters
    searching: dict[str, Any] = {"progress": False} | ({"blend": False} if blends else {})

    def train(epochs: int) -> None:
        configs = [jaxmlp.Config(**asdict(config)) for config in shape.configs(epochs)]
        if len(configs) == 1:
            jaxmlp.fit(fitted, configs[0], evaluate_every=epochs, **common)
        else:
            jaxmlp.search(fitted, configs, validation=held, **common, **searching)

    if len(shape.rates) == 1:
        return epoch_seconds(train, True) / shape.seeds
    refit = math.ceil(len(stage.y) / shape.batch) / math.ceil(stage.fitted / shape.batch)
    return epoch_seconds(train, True) / (shape.seeds * (len(shape.rates) + refit))


def main(name: str, device: str, *paths: str) -> None:
    for path in paths:
        shape, stage, options = joblib.load(Path(path), mmap_mode="c")
        try:
            if name in PEERS:
                seconds = time_peer(name, shape, stage, device, options)
            else:
                seconds = time_jaxmlp(shape, stage)
            result: dict = {"microseconds": 1e6 * seconds * shape.batch / shape.rows}
        except Exception:
            result = {"failure": traceback.format_exc()[-3000:]}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
