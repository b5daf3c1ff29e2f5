"""Where the saved model errs on the test rows, and which columns it relies on."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from jaxmlp.metrics import METRICS
from jaxmlp.report.fonts import families
from jaxmlp.report.labels import LABEL_SIZE, distinct, legible, widest
from jaxmlp.report.style import BLUE, GREY, WIDTH, Chart, plot_style

MOST_COUNTED = 15  # classes whose cells still have room for a number
MOST_NAMED = 30
MOST_COLUMNS = 12
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1.8}
DOTS: dict[str, Any] = {"color": BLUE, "alpha": 0.5, "markeredgewidth": 0, "markersize": 5}


@plot_style()
def confusion_chart(labels: list[Any], counts: list[list[int]]) -> Chart:
    """True against predicted classes, shaded by the share of each true class."""
    table, size = np.array(counts), len(labels)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    places = range(0, size, math.ceil(size / MOST_NAMED))
    names = distinct(labels, 20)[:: places.step]
    side, room = min(max(0.25 * size, 1.3), 3.4), widest(names)
    upright = room > 0.9 * side / len(names)
    below = 0.4 + (room if upright else 0.1)
    chart = Chart(side + below + 0.1, layout=None)
    left = max((WIDTH - side) / 2, room + 0.4)
    axes = chart.panel(left, below, side, side)
    # The square root keeps a small share of mistakes visible beside the diagonal.
    image = axes.imshow(shares, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
    axes.set_xticks(
        places, names, size=LABEL_SIZE, family=families(names), rotation=90 if upright else 0
    )
    axes.set_yticks(places, names, size=LABEL_SIZE, family=families(names))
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
def probabilities_chart(curves: list[dict[str, Any]], reliability: dict[str, Any]) -> Chart:
    """ROC and precision-recall curves with the model's own decisions marked, and reliability."""
    chart = Chart(2.55, layout=None)
    roc, precision, reliable = (chart.panel(0.5 + 2.22 * i, 0.42, 1.65, 1.65) for i in range(3))
    names = distinct([curve["label"] for curve in curves], 20)
    lines = []
    for curve in curves:
        chosen, recall = curve["chosen"], [0, *curve["recall"]]
        lines += roc.plot([0, *curve["false_positive_rate"]], recall)
        dot: dict[str, Any] = {"color": lines[-1].get_color(), "markeredgecolor": "white", "ms": 5}
        roc.plot(chosen["false_positive_rate"], chosen["recall"], "o", **dot)
        heights = curve["precision"][:1] + curve["precision"]
        precision.step(recall, heights, color=dot["color"], where="pre")
        if chosen["recall"]:
            precision.plot(chosen["recall"], chosen["precision"], "o", **dot)
    if len(curves) == 1:
        precision.axhline(curves[0]["precision"][-1], **GUIDE)
    if curves:
        columns = 6 if widest(names) < 0.5 else 3
        font = {"family": families(names), "size": LABEL_SIZE}
        chart.legend(lines, names, loc="upper left", ncols=columns, prop=font)

    reliable.vlines(reliability["predicted"], reliability["low"], reliability["high"], "k", lw=0.7)
    reliable.plot(reliability["predicted"], reliability["observed"], "ko-", ms=3, lw=0.8)
    for axes in (roc, reliable):
        axes.plot([0, 1], [0, 1], **GUIDE)
    _unit_square(roc, "False positive rate", "Recall")
    _unit_square(precision, "Recall", "Precision")
    if reliability["label"] is None:
        _unit_square(reliable, "Highest probability", "Share correct")
    else:
        _unit_square(reliable, "Predicted probability", "Observed share")
    return chart


@plot_style()
def scatter_chart(target: str, true: list[float], predicted: list[float]) -> Chart:
    """Predicted against true values, and the residuals against the prediction."""
    chart, name = Chart(2.9, layout=None), legible(target, 24)
    values, residuals = (chart.panel(0.8 + i * WIDTH / 2, 0.45, 2.25, 2.25) for i in range(2))
    ends = min(*true, *predicted), max(*true, *predicted)
    values.plot(ends, ends, **GUIDE)
    values.plot(true, predicted, ".", **DOTS)
    residuals.axhline(0, **GUIDE)
    residuals.plot(predicted, np.subtract(true, predicted), ".", **DOTS)
    for axes, across, up in (
        (values, f"True {name}", f"Predicted {name}"),
        (residuals, f"Predicted {name}", "Residual: true less predicted"),
    ):
        axes.set_xlabel(across, family=families([name]))
        axes.set_ylabel(up, family=families([name]))
        axes.locator_params(nbins=4)
    return chart


@plot_style()
def importance_chart(importance: dict[str, Any]) -> Chart:
    """The columns whose shuffling costs most, each with its interval."""
    columns = importance["columns"][:MOST_COLUMNS]
    names = distinct([column["name"] for column in columns], 30)
    rises, places = [column["rise"] for column in columns], range(len(columns))
    lows, highs = np.transpose([column["interval"] or [column["rise"]] * 2 for column in columns])
    height = max(0.15 * len(columns), 0.6)
    chart = Chart(height + 0.5, layout=None)
    axes = chart.panel(max(widest(names) + 0.45, 1.2), 0.42, height=height)
    axes.axvline(0, **GUIDE)
    axes.hlines(places, lows, highs, BLUE, lw=1.1)
    axes.plot(rises, places, "o", color=BLUE, ms=3.5)
    axes.set_yticks(places, names, size=LABEL_SIZE, family=families(names))
    loss = METRICS[importance["metric"]].label
    axes.set(ylim=(len(columns) - 0.4, -0.6), ylabel="Column")
    axes.set_xlabel(f"Rise in {loss} when the column is shuffled")
    return chart


def _unit_square(axes: Axes, across: str, up: str) -> None:
    limits, ticks = (-0.03, 1.03), [0, 0.5, 1]
    axes.set(xlabel=across, ylabel=up, xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
