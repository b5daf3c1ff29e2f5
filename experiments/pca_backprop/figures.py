"""The curves of 1.2 and 1.3, a panel for each network."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.layout_engine import ConstrainedLayoutEngine

from experiments.command import Record
from jaxmlp.report.style import Chart, band, log_scale, plot_style

READABLE_ERROR, LATEST_START = 0.07, 2 / 3
SETS = {"train": "Training", "test": "Test"}
UNITS = {"sigmoid": "sigmoid", "relu": "ReLU"}
COLUMNS, PANEL_HEIGHT = 3, 1.95


def name(network: Record) -> str:
    return f"{network['hidden']} {UNITS[network['activation']]}"


def first_shown(curves: Record) -> int:
    """1.3's rule: the first point with both errors below 7%, or two thirds in if that is sooner."""
    epochs = np.array(curves["epochs"])
    higher = np.maximum(*(curves[f"{part}_error"]["mean"] for part in SETS))
    return int(np.argmax((higher < READABLE_ERROR) | (epochs >= LATEST_START * epochs[-1])))


@plot_style()
def squared_loss(networks: Sequence[Record]) -> Chart:
    chart = _chart(networks)
    for axes, curves in _panels(chart, networks, "Squared loss"):
        _draw(axes, curves, "loss", first=0, factor=1)
    lows, highs = zip(*(axes.dataLim.intervaly for axes in chart.axes), strict=True)
    for axes in chart.axes:  # one scale, so that the networks can be compared
        axes.set_ylim(0.85 * min(lows), 1.15 * max(highs))
        log_scale(axes)
    return _with_legend(chart)


@plot_style()
def zero_one_loss(networks: Sequence[Record]) -> Chart:
    chart = _chart(networks)
    for axes, curves in _panels(chart, networks, "0/1 loss (%)"):
        _draw(axes, curves, "error", first_shown(curves), factor=100)
    return _with_legend(chart)


def _chart(networks: Sequence[Record]) -> Chart:
    height = PANEL_HEIGHT * math.ceil(len(networks) / COLUMNS) + 0.2
    return Chart(height, layout=ConstrainedLayoutEngine(hspace=0.06, wspace=0.06))


def _panels(chart: Chart, networks: Sequence[Record], label: str) -> Iterator[tuple[Axes, Record]]:
    for number, network in enumerate(networks, start=1):
        axes = chart.add_subplot(math.ceil(len(networks) / COLUMNS), COLUMNS, number)
        axes.set(title=f"{name(network)} units", xlabel="Epoch", ylabel=label)
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        yield axes, network["curves"]


def _draw(axes: Axes, curves: Record, quantity: str, first: int, factor: float) -> None:
    for part, label in SETS.items():
        ends = curves[f"{part}_{quantity}"]
        mean, low, high = (factor * np.array(ends[end][first:]) for end in ("mean", "low", "high"))
        band(axes, curves["epochs"][first:], mean, low, high, label=label, linewidth=1)


def _with_legend(chart: Chart) -> Chart:
    chart.legend(handles=chart.axes[0].get_lines(), loc="outside upper center", ncols=len(SETS))
    return chart
