"""The saved results as Markdown tables and a chart, all relative to the reference method."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.methods import METHODS, OURS, REFERENCE
from benchmarks.tables import number, pipe_table

Results = dict[str, dict[str, dict]]  # by method, then by table
MEASURES = ["loss", "error_rate", "seconds", "cpu_seconds"]


def compare(results: Results) -> pd.DataFrame:
    """A row for each method, over the tables that both it and the reference finished."""
    reference, rows = _finished(results, REFERENCE), {}
    for method in METHODS:
        own, theirs = _finished(results, method).align(reference, join="inner")
        if len(own):
            ratios = own.loss / theirs.loss
            rows[method] = {
                "tables": len(own),
                "geometric_mean": np.exp(np.log(ratios).mean()),
                "median": ratios.median(),
                "worst": ratios.max(),
                "won": (ratios < 1).sum(),
                "error_rate": own.error_rate.mean(),
                "seconds": own.seconds.sum(),
                "cpu_seconds": own.cpu_seconds.sum(),
                "time_ratio": own.seconds.sum() / theirs.seconds.sum(),
            }
    return pd.DataFrame.from_dict(rows, orient="index")


def markdown(results: Results) -> str:
    overall = [
        {
            "Method": str(method),
            "Tables": f"{row.tables:.0f}",
            "Loss ratio, geometric mean": f"{row.geometric_mean:.3f}",
            "Median": f"{row['median']:.3f}",
            "Worst": f"{row.worst:.3f}",
            "Tables won": "" if method == REFERENCE else f"{row.won:.0f}",
            "Mean error rate": "" if np.isnan(row.error_rate) else f"{row.error_rate:.2%}",
            "Wall s": number(row.seconds),
            "CPU s": number(row.cpu_seconds),
        }
        for method, row in compare(results).iterrows()
    ]
    finished = {method: _finished(results, method) for method in METHODS}
    reference = finished.pop(REFERENCE)
    by_table = [
        {"Table": str(table), f"{REFERENCE}'s loss": f"{loss:,.{_decimals(loss)}f}"}
        | {m: f"{own.loss[table] / loss:.3f}" for m, own in finished.items() if table in own.index}
        for table, loss in reference.loss.items()
    ]
    failures = [
        f"{method} failed on {table}: {result['failure']}"
        for method, tables in results.items()
        for table, result in tables.items()
        if "failure" in result
    ]
    if not overall:
        return "\n\n".join([f"Run {REFERENCE} too: every ratio is to its loss.", *failures])
    return "\n\n".join([pipe_table(overall), pipe_table(by_table), *failures])


def draw(results: Results, path: Path) -> None:
    """Loss against time. A method that ran on only some tables is hollow."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    compared = compare(results)
    figure = Figure(figsize=(7.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.axhline(1, color="0.6", linewidth=0.8)
    for method, row in compared.iterrows():
        point, whole = (row.time_ratio, row.geometric_mean), row.tables == compared.tables.max()
        colour = "tab:blue" if method in OURS else "0.3"
        axes.plot(*point, "o", color=colour, fillstyle="full" if whole else "none")
        label = str(method) if whole else f"{method}, on {row.tables:.0f} of the tables"
        offset = 0, -14 if method == "jaxmlp" else 7  # its time-limited twin lies just above
        axes.annotate(label, point, offset, textcoords="offset points", ha="center", color=colour)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.17, 0.12)
    axes.set_xlabel(f"Total wall time, relative to {REFERENCE}")
    axes.set_ylabel(f"Test loss relative to {REFERENCE}, geometric mean")
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=150)


def _finished(results: Results, method: str) -> pd.DataFrame:
    runs = {table: run for table, run in results.get(method, {}).items() if "failure" not in run}
    return pd.DataFrame(list(runs.values()), list(runs), MEASURES, dtype=float).sort_index()


def _decimals(value: float) -> int:
    """For four significant digits."""
    return max(0, 3 - int(np.floor(np.log10(value or 1))))
