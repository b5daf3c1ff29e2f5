"""Each feature as a whole process, through every interface that has it."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.interfaces import sizes, timed
from benchmarks.searches import options

GRID = {"hidden": "64,64x64", "learning_rate": "0.001,0.004", "epochs": "10"}
WIDTHS = {"small": (3, 4, 2), "large": (8, 16, 16, 16, 4)}  # of the checked network
# Every `jaxmlp search` computes it too. This loads a model and the rows, and does nothing else.
IMPORTANCE = """
from jaxmlp.metrics import METRICS
from jaxmlp.models.importance import permutation_importance
model, test = jaxmlp.load(run), jaxmlp.read(table).test
predict = lambda x: model.predict_typed(x).scored
assert permutation_importance(predict, test, model.encoding.schema, METRICS["rmse"])
"""

Ways = dict[str, Sequence]  # Python's arguments, for each interface


def measure(bench: Bench) -> None:
    for size, rows in sizes(bench).items():
        table = inputs.save_table(
            bench.scratch / size, *inputs.numbers(rows, classes=0), messy=True
        )
        run, other = bench.new_folder(), bench.new_folder()
        search = _command("search", table, *options(GRID), "--no-report")
        cases = _table_cases(table, search, run, other, bench.tiny)
        if any(bench.wants(f"{case}, {size}") for case in cases):
            bench.python(*search, "--seeds=8", f"--out={run}")
            bench.python(*search, "--seeds=8", "--activation=tanh", f"--out={other}")
        network, rules = _save_derivation(bench.new_folder(), WIDTHS[size])
        cases["check a network file"] = {"command": _command("check", rules, "--network", network)}
        for case, ways in cases.items():
            contenders = {name: timed(bench, arguments) for name, arguments in ways.items()}
            bench.alternate("features", f"{case}, {size}", contenders, contenders, rounds=1)


def _table_cases(table: Path, search: list, run: Path, other: Path, tiny: bool) -> dict[str, Ways]:
    """`run` and `other` hold finished searches of `table`, with 8 seeds."""

    def python(code: str) -> list:
        return [
            "-c",
            f"import sys, jaxmlp; table, run, other = sys.argv[1:]\n{code}",
            table,
            run,
            other,
        ]

    trials = "trials=2" if tiny else ""
    return {
        "default search": {
            "command": _command("search", table, "--no-report", *([f"--{trials}"] if tiny else [])),
            "python": python(f"jaxmlp.run(table, report=False, {trials})"),
            "estimator": python(
                "import pandas, jaxmlp.sklearn; x = pandas.read_csv(table); y = x.pop('y'); "
                f"jaxmlp.sklearn.SearchRegressor({trials}).fit(x, y)"
            ),
        },
        "10 seeds afresh": {"command": search},
        "10 seeds, reusing 8": {
            "command": [*search, f"--reuse={run}"],
            "python": python(f"jaxmlp.run(table, {GRID}, reuse=run, report=False)"),
        },
        "report": {"command": _command("report", run, "--out=report")},
        "compare": {
            "command": _command("compare", run, other),
            "python": python("print(jaxmlp.compare(run, other))"),
        },
        "predict with intervals": {
            "command": _command("predict", run, table, "--coverage=0.9", "--out=new.csv"),
            "python": python("jaxmlp.load(run).predict_table(table, coverage=0.9)"),
        },
        "importance": {"python": python(IMPORTANCE)},
    }


def _command(*arguments: object) -> list:
    return ["-m", "jaxmlp", *arguments]


def _save_derivation(folder: Path, widths: Sequence[int]) -> tuple[Path, Path]:
    """A network of tanh layers with a softmax, and its right update rules."""
    last = len(widths) - 1
    network = [f"input h0[{widths[0]}]", f"target t[{widths[-1]}] one-hot"]
    rules = [f"d{last} = h{last} - t"]
    for n in range(1, last + 1):
        network.append(f"weights W{n}[{widths[n]},{widths[n - 1]}], b{n}[{widths[n]}]")
        network.append(f"h{n} = {'softmax' if n == last else 'tanh'}(W{n} @ h{n - 1} + b{n})")
    network.append(f"loss = -sum(t * log(h{last}))")
    for n in range(last - 1, 0, -1):
        rules.append(f"d{n} = (W{n + 1}.T @ d{n + 1}) * (1 - h{n}^2)")
    for n in range(1, last + 1):
        rules += [f"W{n} -= alpha * outer(d{n}, h{n - 1})", f"b{n} -= alpha * d{n}"]
    (folder / "network.txt").write_text("\n".join(network))
    (folder / "rules.txt").write_text("\n".join(rules))
    return folder / "network.txt", folder / "rules.txt"
