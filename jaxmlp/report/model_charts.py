"""Charts of the chosen model: how it learnt, and where it errs on the test rows."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator, PercentFormatter

from jaxmlp.report.labels import LABEL_SIZE, distinct, legible, widest
from jaxmlp.report.style import BLUE, GREY, ORANGE, WIDTH, Chart, band, log_scale, plot_style

MOST_COUNTED = 15  # classes whose cells still have room for a number
MOST_NAMED = 30
QUANTITIES = {
    "classification": {"loss": "Cross-entropy", "error": "Share misclassified"},
    "regression": {"loss": "Squared error", "error": "Absolute error"},
}
ROWS = {"train": ("training", BLUE, "--"), "validation": ("validation", ORANGE, "-")}


@plot_style()
def curves_chart(curves: dict[str, Any], task: str) -> Chart:
    """A Trial's loss and error by epoch, on training and on validation rows."""
    chart = Chart(2.1, layout=None)
    for column, (quantity, title) in enumerate(QUANTITIES[task].items()):
        axes = chart.panel(0.7 + column * WIDTH / 2, 0.45, 2.55, 1.55)
        for rows, (label, colour, dashes) in ROWS.items():
            seeds = curves[rows][quantity]
            band(axes, curves["epochs"], **seeds, label=label, color=colour, ls=dashes, marker=".")
        if 0 < 10 * axes.dataLim.ymin < axes.dataLim.ymax:
            log_scale(axes)
        axes.set(xlabel="Epoch", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.legend(loc="upper right")
    return chart


@plot_style()
def confusion_chart(labels: list[Any], counts: list[list[int]]) -> Chart:
    """True against predicted classes, shaded by the share of each true class."""
    table, size = np.array(counts), len(labels)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    places = range(0, size, math.ceil(size / MOST_NAMED))
    names = distinct(labels, 20)[:: places.step]
    side, room = min(max(0.28 * size, 1.5), 3.7), widest(names)
    upright = room > 0.9 * side / len(names)
    below = 0.4 + (room if upright else 0.1)
    chart = Chart(side + below + 0.1, layout=None)
    left = max((WIDTH - side) / 2, room + 0.4)
    axes = chart.panel(left, below, side, side)
    # The square root keeps a small share of mistakes visible beside the diagonal.
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
    axes.set_xticks(places, names, size=LABEL_SIZE, rotation=90 if upright else 0)
    axes.set_yticks(places, names, size=LABEL_SIZE)
    some = f" (one in {places.step} is named)" if places.step > 1 else ""
    axes.set(xlabel="Predicted class", ylabel=f"True class{some}")
    axes.grid(False)
    axes.spines[:].set_visible(True)
    if size > MOST_COUNTED:
        bar = chart.panel(left + side + 0.08, below, 0.1, side)
        chart.colorbar(image, bar, format=PercentFormatter(1, 0), label="Share of the true class")
        return chart
    points = min(LABEL_SIZE, 100 * side / size / len(str(table.max())))
    for true, predicted in np.argwhere(table):
        colour = "white" if shares[true, predicted] > 0.4 else "black"
        number = str(table[true, predicted])
        axes.text(predicted, true, number, ha="center", va="center", size=points, color=colour)
    return chart


@plot_style()
def scatter_chart(target: str, true: list[float], predicted: list[float]) -> Chart:
    """Predicted against true values, with the line of perfect prediction."""
    chart = Chart(3.5, layout=None)
    axes = chart.panel((WIDTH - 2.85) / 2, 0.45, 2.85, 2.85)
    ends = min(*true, *predicted), max(*true, *predicted)
    axes.plot(ends, ends, color=GREY, linewidth=0.8, linestyle="--", label="perfect")
    axes.plot(true, predicted, ".", color=BLUE, alpha=0.5, markeredgewidth=0, markersize=6)
    axes.set(xlabel=f"True {legible(target, 24)}", ylabel=f"Predicted {legible(target, 24)}")
    axes.locator_params(nbins=5)
    axes.legend(loc="upper left")
    return chart
