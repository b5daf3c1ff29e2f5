"""Time jaxmlp beside its peers. Runs are added to DIR/results.json as they finish."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks import interfaces, searches, steps
from benchmarks.bench import Bench, read_runs
from benchmarks.peers import PEERS
from benchmarks.tables import markdown

SUITES = {
    "steps": steps.measure,
    "digits": searches.digits,
    "mnist": searches.mnist,
    "interfaces": interfaces.measure,
}
ON_GPU = ["steps", "digits", "mnist"]
CONTENDERS = ["jaxmlp", *searches.OURS, *PEERS]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        default=list(SUITES),
        help=f"{', '.join(SUITES)} (by default all four); gpu, which is {', '.join(ON_GPU)} on a "
        "GPU, or those named with it; tables or chart, to show the saved runs again",
    )
    add("--out", type=Path, default=Path("runs/benchmarks"), metavar="DIR")
    add("--repeats", type=int, default=3, metavar="N", help="rounds of all contenders (3)")
    add("--only", type=lambda text: text.split(","), help=f"of {', '.join(CONTENDERS)}")
    add(
        "--case",
        action="append",
        dest="cases",
        metavar="TEXT",
        help="only the shapes or interfaces with this in their name; repeatable",
    )
    add(
        "--sample",
        type=int,
        default=0,
        metavar="N",
        help="peers that train one member at a time train N of those that differ only in rate and "
        "seed, and their time is estimated from that",
    )
    add("--timeout", type=float, metavar="SECONDS", help="a longer run counts as a failure")
    add("--replace", action="store_true", help="forget the earlier runs of what is measured now")
    arguments = parser.parse_args()
    known = {*SUITES, "gpu", "tables", "chart"}
    if unknown := (set(arguments.suites) - known) | (set(arguments.only or ()) - set(CONTENDERS)):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    return arguments


def main() -> None:
    settings = vars(parse())
    asked = settings.pop("suites")
    suites = [name for name in asked if name in SUITES]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(scratch=Path(scratch), **settings)
        if "gpu" in asked:
            bench, suites = replace(bench, device="cuda"), suites or ON_GPU
        if suites and "steps" not in suites:  # which measures it in every round
            bench.measure_machine()
        for name in suites:
            SUITES[name](bench)
    if not (runs := read_runs(bench.out)):
        raise SystemExit(f"{bench.out} holds no runs.")
    print(tables := markdown(runs))
    (bench.out / "tables.md").write_text(tables, encoding="utf-8")
    if "chart" in asked or asked == list(SUITES):
        from benchmarks.chart import draw

        draw(runs, bench.out / "chart.png")


if __name__ == "__main__":
    main()
