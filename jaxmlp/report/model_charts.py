"""How the chosen configuration learnt."""

from typing import Any

from matplotlib.ticker import MaxNLocator

from jaxmlp.report.style import BLUE, ORANGE, WIDTH, Chart, band, log_scale, plot_style

LOSSES = {
    "cross_entropy": "Cross-entropy",
    "squared": "Squared error",
    "absolute": "Absolute error",
    "poisson": "Poisson loss",
}
ERRORS = {"classification": "Share misclassified", "regression": "Absolute error"}
ROWS = {"train": ("training", BLUE, "--"), "validation": ("validation", ORANGE, "-")}


@plot_style()
def curves_chart(curves: dict[str, Any], task: str, loss: str | None) -> Chart:
    """A Trial's loss and error by epoch, on training and on validation rows."""
    chart = Chart(2.1, layout=None)
    loss = loss or ("squared" if task == "regression" else "cross_entropy")
    titles = {"loss": LOSSES[loss], "error": ERRORS[task]}
    for column, (quantity, title) in enumerate(titles.items()):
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
