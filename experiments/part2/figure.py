"""The loss-history plot."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import PercentFormatter

from jaxmlp.report.style import Chart, log_scale, plot_style, seed_band

MOST_POINTS = 500  # as many as a panel can show
SETS = {"train": "Training", "validation": "Validation"}


@plot_style()
def loss_history(curves: Mapping[str, np.ndarray]) -> Chart:
    """Training against validation, from curves such as `train_loss`, each (seeds, steps + 1)."""
    classifies = "train_accuracy" in curves
    labels = {"loss": "Mean squared error"}
    if classifies:
        labels = {"loss": "Mean cross-entropy", "accuracy": "Accuracy"}
    seeds, points = curves["train_loss"].shape
    steps = np.unique(np.linspace(0, points - 1, MOST_POINTS + 1).round().astype(int))

    chart = Chart(height=2.9)
    panels = chart.subplots(1, len(labels), squeeze=False)[0]
    for axes, (quantity, label) in zip(panels, labels.items(), strict=True):
        for name, legend in SETS.items():
            seed_band(axes, steps, curves[f"{name}_{quantity}"][:, steps], label=legend)
        axes.set(xlabel="Gradient-descent step", ylabel=label, xlim=(0, points - 1))
        axes.locator_params(axis="x", nbins=5)
    log_scale(panels[0])
    panels[0].legend(loc="upper right")
    if classifies:
        panels[1].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if seeds > 1:
        chart.suptitle(f"Mean of {seeds} seeds, shaded from the lowest to the highest", size=8.5)
    return chart
