"""How the chosen configuration learnt."""

from typing import Any

from matplotlib.ticker import MaxNLocator

from jaxmlp.report.style import BLUE, ORANGE, WIDTH, Chart, band, log_scale, plot_style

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
