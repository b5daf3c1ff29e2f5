"""The estimator beside scikit-learn's, and Python beside the command, as whole processes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import WARM, Bench, Contender
from benchmarks.searches import options

ROUNDS = 5
GRID = {"hidden": "64", "learning_rate": "0.001,0.004", "epochs": "10"}
API_SEARCH = f"""
import sys, jaxmlp
print(jaxmlp.run(sys.argv[1], {GRID}, out="run", report=False))
"""
FIT_AND_PREDICT = """
import sys, numpy
{}
rows = numpy.load(sys.argv[1])
model.fit(rows["x"], rows["y"]).predict(rows["x"])
"""
# Networks of the same size, for the same steps.
OUR_ESTIMATOR = """
from jaxmlp.sklearn import MLPClassifier
model = MLPClassifier(64, epochs=20, batch_size=128, dropout=0, input_noise=0, seeds={})
"""
THEIR_ESTIMATOR = """
from sklearn.neural_network import MLPClassifier
model = MLPClassifier([64], max_iter=20, batch_size=128, n_iter_no_change=20)
"""
SEEDS = {"small": 1, "large": 10}  # scikit-learn always trains one network


def estimators(bench: Bench) -> None:
    for size, rows in sizes(bench).items():
        data = inputs.save_arrays(bench.scratch / size, *inputs.numbers(rows))
        ours = ["-c", FIT_AND_PREDICT.format(OUR_ESTIMATOR.format(SEEDS[size])), data]
        theirs = ["-c", FIT_AND_PREDICT.format(THEIR_ESTIMATOR), data]
        contenders = {name: timed(bench, ours, path) for name, path in bench.checkouts.items()}
        names = [*(name + WARM for name in contenders), "scikit-learn"]
        contenders["scikit-learn"] = timed(bench, theirs)
        bench.alternate("estimators", size, contenders, names, ROUNDS)


def api(bench: Bench) -> None:
    for size, rows in sizes(bench).items():
        table = inputs.save_table(bench.scratch / size, *inputs.numbers(rows))
        command = ["-m", "jaxmlp", "search", table, *options(GRID), "--no-report"]
        contenders = {
            "command": timed(bench, command),
            "python": timed(bench, ["-c", API_SEARCH, table]),
        }
        bench.alternate("api", size, contenders, [name + WARM for name in contenders], ROUNDS)


def sizes(bench: Bench) -> dict[str, int]:
    return inputs.TINY_SIZES if bench.tiny else inputs.SIZES


def timed(bench: Bench, arguments: Sequence, checkout: Path | None = None) -> Contender:
    """Python with these arguments, in a new folder each time."""
    run = partial(bench.python, *arguments, checkout=checkout)
    return lambda cache: run(cache=cache).measured()
