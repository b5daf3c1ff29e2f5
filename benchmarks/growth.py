"""Time and memory at ten times the rows, the columns and the classes of an ordinary table."""

from benchmarks import inputs
from benchmarks.bench import Bench
from benchmarks.searches import options

USUAL = {"rows": 20_000, "columns": 20, "classes": 10}
TINY = {"rows": 300, "columns": 5, "classes": 2}
# The same network and steps for each row, so that only the table grows.
GRID = {"hidden": "64", "learning_rate": "0.001,0.004", "epochs": "5", "batch_size": "128"}


def measure(bench: Bench) -> None:
    usual = TINY if bench.tiny else USUAL
    shapes = {"usual": usual} | {
        f"{name} × 10": usual | {name: 10 * n} for name, n in usual.items()
    }
    tables = {
        name: inputs.save_table(bench.new_folder() / "table", *inputs.numbers(**shape), messy=True)
        for name, shape in shapes.items()
    }
    for _ in bench.rounds(1):
        for name, table in tables.items():
            run = bench.new_folder()
            commands: dict[str, list] = {
                "search": [table, *options(GRID), "--no-report", f"--out={run}"],
                "report": [run],
                "predict": [run, table, "--out=predictions.csv"],
            }
            for command, arguments in commands.items():
                finished = bench.python("-m", "jaxmlp", command, *arguments)
                bench.record("growth", command, name, finished.measured() | shapes[name])
