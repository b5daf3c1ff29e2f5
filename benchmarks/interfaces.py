"""Every way into jaxmlp as a whole process, with an empty cache folder and then a warm one."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench
from benchmarks.searches import options

ROWS = {"small": 500, "large": 50_000}
FEATURES = 20
GRID = {"hidden": "64", "learning_rate": "0.001,0.004", "epochs": "10"}
RULES = """
delta[n] = O2[n] - l[n]
a1[k,n] = a1[k,n] - alpha * delta[n] * O1[k]
back[k] = sum(delta[n] * a1[k,n] for n in outputs)
a0[i,k] = a0[i,k] - alpha * back[k] * O1[k] * (1 - O1[k]) * O0[i]
"""
API_SEARCH = f"""
import sys, jaxmlp
print(jaxmlp.run(sys.argv[1], {GRID}, out=sys.argv[2], report=False))
"""
API_PREDICT = """
import sys, jaxmlp, pandas
jaxmlp.load(sys.argv[1]).predict(pandas.read_csv(sys.argv[2]))
"""
ESTIMATOR = """
import sys, numpy
{}
rows = numpy.load(sys.argv[1])
model.fit(rows["x"], rows["y"]).predict(rows["x"])
"""
# One network each, of the same size, for the same steps.
ESTIMATORS = {
    "jaxmlp": "from jaxmlp.sklearn import MLPClassifier\n"
    "model = MLPClassifier(64, epochs=20, batch_size=128, dropout=0, input_noise=0, seeds=1)",
    "scikit-learn": "from sklearn.neural_network import MLPClassifier\n"
    "model = MLPClassifier([64], max_iter=20, batch_size=128, n_iter_no_change=20)",
}


def measure(bench: Bench) -> None:
    files = {size: _save_rows(bench.scratch / size, rows) for size, rows in ROWS.items()}
    rules = bench.scratch / "rules.txt"
    rules.write_text(RULES)
    for _ in range(bench.repeats):
        round_folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        cold, warm = (_commands(files, rules, round_folder / name) for name in ("cold", "warm"))
        for case in filter(bench.wants, cold):
            cache = Path(tempfile.mkdtemp(dir=round_folder))
            for name, commands in {"cold": cold, "warm": warm}.items():
                finished = bench.python(*commands[case], cache=cache)
                bench.record("interfaces", case, name, finished.measured())


def _commands(files: dict[str, Path], rules: Path, folder: Path) -> dict[str, list]:
    """Python's arguments for each case. Those after a search use its run folder."""
    jaxmlp = ["-m", "jaxmlp"]
    check = [*jaxmlp, "check", rules, "--network=classification"]
    commands: dict[str, list] = {"jaxmlp --help": [*jaxmlp, "--help"]}
    for size, stem in files.items():
        table, arrays, run = stem.with_suffix(".csv"), stem.with_suffix(".npz"), folder / size
        cases = {
            "jaxmlp search --no-report": [
                *jaxmlp, "search", table, *options(GRID), "--no-report", "--out", run
            ],
            "jaxmlp.run(report=False)": ["-c", API_SEARCH, table, folder / f"{size}-api"],
            "jaxmlp report": [*jaxmlp, "report", run],
            "jaxmlp predict": [*jaxmlp, "predict", run, table, "--out", folder / f"{size}.csv"],
            "jaxmlp.load().predict": ["-c", API_PREDICT, run, table],
        }  # fmt: skip
        for library, model in ESTIMATORS.items():
            cases[f"{library}'s MLPClassifier"] = ["-c", ESTIMATOR.format(model), arrays]
        commands |= {f"{case}, {size} ({ROWS[size]:,} rows)": cases[case] for case in cases}
    return commands | {
        "jaxmlp check, small (2,3,3)": check,
        "jaxmlp check, large (4,5,4)": [*check, "--sizes=4,5,4"],
    }


def _save_rows(stem: Path, rows: int) -> Path:
    """Random rows in three classes, as a table and as arrays."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, FEATURES), np.float32)
    y = np.tanh(x @ rng.standard_normal((FEATURES, 8))).dot(rng.standard_normal((8, 3))).argmax(1)
    np.savez(stem.with_suffix(".npz"), x=x, y=y)
    header = ",".join([*(f"x{column}" for column in range(FEATURES)), "label"])
    table = np.column_stack([x, y])
    np.savetxt(stem.with_suffix(".csv"), table, "%.5g", ",", header=header, comments="")
    return stem
