"""The figures of the evidence runs."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from experiments.part3.evidence import ACTIVATIONS, Evidence, Run
from jaxmlp.report.style import Chart, log_scale, plot_style, seed_band


@plot_style()
def charts(evidence: Evidence) -> dict[str, Chart]:
    overfitting, rates = Chart(2.2), Chart(2.3)
    sweep = {
        f"rate {run.config.learning_rate:g}": run
        for run in evidence.sweep
        if run.config.activation == ACTIVATIONS[0]
    }
    guards = {name: run for name, run in evidence.guards.items() if not run.config.patience}
    for chart, runs in ((overfitting, guards), (rates, sweep)):
        train, validation = chart.subplots(1, 2)
        _losses(train, runs, "train", "Training cross-entropy")
        _losses(validation, runs, "validation", "Validation cross-entropy")
        chart.legend(handles=train.get_lines(), loc="outside right center")
    return {"overfitting": overfitting, "rates": rates}


def _losses(axes: Axes, runs: dict[str, Run], rows: str, title: str) -> None:
    for marker, (label, run) in zip("osD^vx", runs.items(), strict=False):
        if history := run.history:
            seed_band(axes, history.epochs, history.loss[rows], label=label, marker=marker, ms=2.5)
    axes.set(xlabel="Epoch", ylabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    log_scale(axes)
