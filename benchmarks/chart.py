"""One chart of the saved runs: how many times as long as jaxmlp each peer takes."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure

from benchmarks.bench import OURS
from benchmarks.peers import PEERS
from benchmarks.shapes import SHAPES
from benchmarks.tables import Timing, timings

COLOURS = dict(zip(PEERS, map(colormaps["tab10"], range(len(PEERS))), strict=True))
MARKERS = dict(zip(PEERS, "o*sD^vPX", strict=True))


def draw(runs: list[dict], path: Path) -> None:
    rows = _rows(runs)
    figure = Figure(figsize=(9, 1.9 + 0.32 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for name in PEERS:
        for place, (ours, found) in enumerate(rows.values()):
            if timing := found.get(name):
                axes.plot(
                    timing.median / ours.median,
                    place,
                    MARKERS[name],
                    color=COLOURS[name],
                    fillstyle="none" if timing.mark else "full",
                )
        if any(name in found for _, found in rows.values()):
            axes.plot([], [], MARKERS[name], color=COLOURS[name], label=name)
    axes.axvline(1, color="black", linewidth=1, label="jaxmlp")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel("Time relative to jaxmlp. Hollow: estimated.")
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=150)


def _rows(runs: list[dict]) -> dict[str, tuple[Timing, dict[str, Timing]]]:
    """For each label, jaxmlp's timing and everyone's."""
    rows = {}
    for device in dict.fromkeys(run["device"] for run in runs):
        where = "GPU: " if device == "cuda" else ""
        for case, found in timings(runs, device, "search").items():
            if ours := found.get(OURS):
                rows[f"{where}Whole search, {case}, empty cache"] = ours, found
        steps = timings(runs, device, "steps")
        for case, shape in SHAPES.items():
            if shape.compared and (ours := steps.get(case, {}).get(OURS)):
                rows[f"{where}Step, {case}"] = ours, steps[case]
    return rows
