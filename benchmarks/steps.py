"""Microseconds per member per Adam step: the difference between a long warm run and a short one.

That leaves out compiling and setting up, and keeps in all that an epoch needs, shuffling included.
As a program, this times one contender: `python -m benchmarks.steps NAME DEVICE RATE FILE...`.
"""

import json
import math
import sys
import timeit
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import joblib

from benchmarks.bench import Bench
from benchmarks.peers import PEERS
from benchmarks.peers.work import Stage, stacks_of
from benchmarks.shapes import FASHION, ON_GPU, SHAPES, Shape

CONTENDERS = ["jaxmlp", *(name for name, peer in PEERS.items() if not peer.shares_budgets)]
GPU_CONTENDERS = ["jaxmlp", "torch-vmap", "torch-loop"]
LEAST_DIFFERENCE = 0.25  # seconds
QUICKEST_STEP = 4e-5  # seconds; only to guess how many epochs are enough


def measure(bench: Bench) -> None:
    on_gpu = bench.device == "cuda"
    files: dict[Shape, Path] = {}
    for shape in ON_GPU if on_gpu and not bench.cases else SHAPES.values():
        if bench.wants(shape.name) and (FASHION.exists() or not shape.fashion):
            files[shape] = bench.scratch / f"shape-{len(files)}"
            joblib.dump((shape, shape.stage()), files[shape])
    for _ in range(bench.repeats):
        rate = bench.measure_machine() or 1e11
        for name in bench.contenders(CONTENDERS, GPU_CONTENDERS if on_gpu else CONTENDERS):
            shapes = [shape for shape in files if _takes_part(name, shape)]
            paths = [files[shape] for shape in shapes]
            finished = bench.python("-m", "benchmarks.steps", name, bench.device, rate, *paths)
            results = finished.printed()
            results += [{"failure": finished.failure}] * (len(shapes) - len(results))
            for shape, result in zip(shapes, results, strict=True):
                bench.record("steps", shape.name, name, result)


def _takes_part(name: str, shape: Shape) -> bool:
    return name == "jaxmlp" or (shape.compared and (name != "scikit-learn" or not shape.dropout))


def epoch_seconds(train: Callable[[int], object], extra: int, compiles_each_length: bool) -> float:
    """What one more epoch costs, from a run that is at least `extra` epochs longer."""

    def seconds(epochs: int) -> float:
        return timeit.timeit(partial(train, epochs), number=1)

    train(1)
    short = seconds(1)
    while True:
        if compiles_each_length:
            train(1 + extra)
        difference = seconds(1 + extra) - short
        if difference >= LEAST_DIFFERENCE:
            return (difference + short - min(short, seconds(1))) / extra
        extra = math.ceil(extra * 1.4 * LEAST_DIFFERENCE / max(difference, LEAST_DIFFERENCE / 8))


def time_peer(name: str, shape: Shape, stage: Stage, device: str) -> float:
    peer, seeds = PEERS[name], shape.seeds
    if not peer.stacked:  # members take turns, so enough to fill the cores cost the same each
        seeds = min(seeds, math.ceil(peer.workers / len(shape.rates)))

    def train(epochs: int) -> None:
        peer.score(stage, stacks_of(shape.configs(epochs), range(seeds), False), device)

    return epoch_seconds(train, 1, False) / (seeds * len(shape.rates))


def time_jaxmlp(shape: Shape, stage: Stage, rate: float) -> float:
    from jaxmlp.data import as_dataset
    from jaxmlp.training.corpus import corpus_to_fit
    from jaxmlp.training.trainer import open_trainer

    rows = as_dataset((stage.x[: stage.fitted], stage.y[: stage.fitted]), task="classification")
    corpus = corpus_to_fit(rows, {}, scale=False, stops_early=False, seed=0)
    members = shape.seeds * len(shape.rates)
    epoch = max(QUICKEST_STEP, members * shape.operations / rate) * shape.rows / shape.batch
    extra = 2 ** max(0, math.ceil(math.log2(LEAST_DIFFERENCE / epoch)))  # repeats hit the cache
    with open_trainer(None, 0, None, False) as trainer:

        def train(epochs: int) -> None:  # evaluating at its two ends only
            trainer.train("", corpus, shape.configs(epochs), range(shape.seeds), epochs)

        return epoch_seconds(train, extra, True) / members


def main(name: str, device: str, rate: str, *paths: str) -> None:
    for path in paths:
        shape, stage = joblib.load(Path(path), mmap_mode="c")
        try:
            if name == "jaxmlp":
                seconds = time_jaxmlp(shape, stage, float(rate))
            else:
                seconds = time_peer(name, shape, stage, device)
            result: dict = {"microseconds": 1e6 * seconds * shape.batch / shape.rows}
        except Exception:
            result = {"failure": traceback.format_exc()[-3000:]}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
