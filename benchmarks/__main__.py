"""Time jaxmlp beside its peers. Runs are saved in DIR/results.json as they finish."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import features, growth, interfaces, race, searches, steps
from benchmarks.bench import OTHER, OURS, WARM, Bench, read_runs
from benchmarks.peers import PEERS
from benchmarks.tables import markdown

HEADLINE_PARTS = {
    "digits": searches.digits,
    "mnist": searches.mnist,
    "estimators": interfaces.estimators,
    "api": interfaces.api,
    "race": race.measure,
}
PARTS = HEADLINE_PARTS | {
    "features": features.measure,
    "growth": growth.measure,
    "steps": steps.measure,
}
GPU_PARTS = ["digits", "mnist", "steps"]
CONTENDERS = [OURS, OTHER, *PEERS, "command", "python", "estimator", "full", "race"]


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "parts",
        nargs="*",
        help=f"of {', '.join(PARTS)}; by default the first five, which give the headline ratios; "
        "`tables` only shows the saved runs again, and `chart` draws them",
    )
    add("--out", type=Path, default=Path("runs/benchmarks"), metavar="DIR")
    add(
        "--gpu",
        action="store_const",
        dest="device",
        const="cuda",
        default="cpu",
        help=f"run on a GPU; by default {', '.join(GPU_PARTS)}",
    )
    add("--repeats", type=int, metavar="N", help="rounds; by default fewer for longer cases")
    add(
        "--only",
        type=lambda text: text.split(","),
        metavar="NAME,...",
        help=f"of {', '.join(CONTENDERS)}; NAME{WARM} starts with a filled compilation cache",
    )
    add(
        "--case",
        action="append",
        dest="cases",
        metavar="TEXT",
        help="only the cases with this in their name; repeatable",
    )
    add(
        "--against",
        type=Path,
        metavar="CHECKOUT",
        help=f"also time that checkout's jaxmlp, as `{OTHER}`, wherever `{OURS}` runs",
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
    add("--tiny", action="store_true", help="tiny inputs, only to see that everything runs")
    arguments = parser.parse_args()
    unknown = set(arguments.parts) - {*PARTS, "tables", "chart"}
    unknown |= {name.removesuffix(WARM) for name in arguments.only or ()} - set(CONTENDERS)
    if unknown:
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    if arguments.against and not (arguments.against / "jaxmlp").is_dir():
        parser.error(f"{arguments.against} holds no jaxmlp/")
    return arguments


def main() -> None:
    settings = vars(parse())
    asked = settings.pop("parts") or (GPU_PARTS if settings["device"] == "cuda" else HEADLINE_PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(scratch=Path(scratch), **settings)
        if parts := [PARTS[name] for name in asked if name in PARTS]:
            bench.compile_sources()
            bench.measure_machine()
        for measure in parts:
            measure(bench)
    if not (runs := read_runs(bench.out)):
        raise SystemExit(f"{bench.out} holds no runs.")
    print(tables := markdown(runs))
    (bench.out / "tables.md").write_text(tables, encoding="utf-8")
    if "chart" in asked:
        from benchmarks.chart import draw

        draw(runs, bench.out / "chart.png")


if __name__ == "__main__":
    main()
