"""Charts of a whole grid: the ranking, and what each axis changes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, PercentFormatter

from jaxmlp.config import AXES, Custom
from jaxmlp.metrics import Metric
from jaxmlp.report.labels import LABEL_SIZE, legible, widest
from jaxmlp.report.style import BLUE, GREY, ORANGE, Chart, plot_style
from jaxmlp.report.words import compared_axes, setting, shown_axes, status, tabulated_axes
from jaxmlp.selection.results import Results
from jaxmlp.selection.trials import Trial

MOST_LABELLED, TOP = 32, 20  # beyond the first, only the top few get a row of their own
ROW, PANEL_ROW = 0.135, 2.4  # inches
RANGES = 4  # that a sampled axis is cut into
BEYOND = "off the scale"
MARKS = {
    "best": ("best", ORANGE, "D"),
    "tied": ("tied with the best", BLUE, "s"),
    "": ("others", GREY, "o"),
}


@plot_style()
def ranking_chart(result: Results) -> Chart:
    """Each configuration's mean validation score and 95% interval, best first."""
    metric, ranked, names = result.scoring, result.ranked, tabulated_axes(result)
    rows = ranked if len(ranked) <= MOST_LABELLED else ranked[:TOP]
    labels = [
        " · ".join(legible(setting(trial.config, name), 20) for name in names) for trial in rows
    ]
    finished = sum(trial.mean is not None for trial in ranked)
    overview = 2.0 if finished > len(rows) else 0
    left, height = 0.4 + min(widest(labels), 5), max(ROW * len(rows), 0.75)
    chart = Chart(overview + height + 0.7, layout=None)

    axes = chart.panel(left, overview + 0.45, height=height)
    _intervals(axes, rows, metric, across=True)
    axes.set_ylim(len(rows) + 0.7, 0.3)
    axes.set_yticks([])
    axes.set_ylabel("Configuration" if rows is ranked else f"The first {TOP} of {len(ranked):,}")
    axes.yaxis.set_label_coords((0.2 - left) / (chart.get_figwidth() - left), 0.5)
    # Text and one set of lines draw in half the time that a tick for each row would take.
    beside = axes.get_yaxis_transform()
    axes.hlines(range(1, len(rows) + 1), 0, 1, "#EEEEEE", transform=beside, lw=0.5, zorder=0)
    small: dict[str, Any] = {"transform": beside, "va": "center_baseline", "size": LABEL_SIZE}
    for rank, (trial, label) in enumerate(zip(rows, labels, strict=True), start=1):
        axes.text(-0.015, rank, label, ha="right", **small)
        if trial.mean is None:
            axes.text(0.015, rank, status(trial, ranked[0]), color=GREY, **small)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0, fontsize=7)
    if overview:
        axes = chart.panel(0.8, 0.45, height=1.4)
        _intervals(axes, ranked, metric, across=False)
        axes.set_xlabel(f"Rank among the {finished:,} finished configurations")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return chart


@plot_style()
def effects_chart(result: Results) -> Chart:
    """For each axis, the finished configurations' scores at each of its values."""
    metric, names = result.scoring, compared_axes(result)
    finished = [trial for trial in result.ranked if trial.mean is not None]
    rows = math.ceil(len(names) / 4)
    columns = math.ceil(len(names) / rows)
    chart = Chart(PANEL_ROW * rows + 0.05, layout=None)
    width = (chart.get_figwidth() - 0.8) / columns
    low, high = _reach(finished, metric, intervals=False)
    for index, name in enumerate(names):
        row, column = divmod(index, columns)
        bottom = 0.9 + PANEL_ROW * (rows - 1 - row)
        axes = chart.panel(0.8 + column * width, bottom, width - 0.15, 1.25)
        scores = scores_by_value(result, name)
        places = np.repeat(np.arange(len(scores)), [len(s) for s in scores.values()])
        means = np.concatenate(list(scores.values()))
        medians = [np.median(s) if s else np.nan for s in scores.values()]
        size = 4 if len(scores) < 15 else 2
        axes.plot(places, means, ".", color=GREY, alpha=0.5, ms=size, label="a configuration")
        axes.plot(medians, "o-", color=BLUE, ms=size, label="their median")
        if (beyond := (means < low) | (means > high)).any():
            edge, arrow = (low, "v") if metric.higher_is_better else (high, "^")
            axes.plot(places[beyond], [edge] * beyond.sum(), arrow, color=GREY, label=BEYOND)
        _name_values(axes, list(scores), width)
        axes.set_xlabel(name.replace("_", " ").capitalize())
        axes.xaxis.grid(False)
        _score_axis(axes.yaxis, metric, low, high)
        if column:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    chart.legend(handles=axes.get_lines(), loc="upper right", ncols=3, borderaxespad=0, fontsize=7)
    return chart


def scores_by_value(result: Results, name: str) -> dict[str, list[float]]:
    """For each value of an axis, in order, the means of the finished configurations with it."""

    def order(trial: Trial) -> tuple[Any, ...]:
        value = getattr(trial.config, name)
        comparable = value.name if isinstance(value, Custom) else value
        return type(value).__name__, len(value) if name == "hidden" else 0, comparable

    scores: dict[str, list[float]] = {}
    for trial in sorted(result.configurations, key=order):
        if AXES[name].applies(trial.config):
            means = scores.setdefault(setting(trial.config, name), [])
            means += [] if trial.mean is None else [trial.mean]
    is_sampled = len(scores) > max(2 * RANGES, len(result.configurations) / 2)
    if not is_sampled or len(shown_axes(result)) == 1:
        return scores
    # A value that one configuration has would show all the other axes' effects as its own.
    ranges = np.array_split(list(scores), RANGES)
    return {f"{own[0]}–{own[-1]}": [s for value in own for s in scores[value]] for own in ranges}


def _intervals(axes: Axes, ranked: Sequence[Trial], metric: Metric, across: bool) -> None:
    """Scores against rank, with the scores across the page or up it."""
    axis = axes.xaxis if across else axes.yaxis
    finished = [trial for trial in ranked if trial.mean is not None]
    low, high = _reach(finished, metric, intervals=across)
    ranks, (means, lows, highs) = np.arange(1, len(finished) + 1), _spans(finished)
    kinds = np.array([status(trial, ranked[0]) for trial in finished])
    within = (low <= means) & (means <= high)
    arrow = ("<>" if across else "v^")[not metric.higher_is_better]
    groups = [(within & (kinds == kind), *mark) for kind, mark in MARKS.items()]
    for layer, (chosen, label, colour, marker) in enumerate(
        [*groups, (~within, BEYOND, GREY, arrow)]
    ):
        if chosen.any():
            style: dict[str, Any] = {"color": colour, "zorder": 6 - layer}
            bars = chosen & within
            if across:
                axes.hlines(ranks[bars], lows[bars], highs[bars], colour, lw=1.1)
            else:
                axes.vlines(ranks[bars], lows[bars], highs[bars], colour, lw=0.4, alpha=0.3)
            point = np.clip(means[chosen], low, high), ranks[chosen]
            size = 3.2 if across or not layer else 1.6
            axes.plot(*point[:: 1 if across else -1], marker, ms=size, label=label, **style)
    _score_axis(axis, metric, low, high)


def _spans(finished: Sequence[Trial]) -> np.ndarray:
    """The means, the intervals' low ends and their high ends."""
    return np.array([(t.mean, *(t.interval or (t.mean, t.mean))) for t in finished], float).T


def _reach(finished: Sequence[Trial], metric: Metric, intervals: bool) -> tuple[float, float]:
    """The range to show: one hopeless configuration must not squeeze the rest into a line."""
    means, lows, highs = _spans(finished)
    gaps = np.abs(means - means[0])
    scale = max(np.quantile(gaps, 0.75, method="higher"), highs[0] - lows[0], 0.01 * abs(means[0]))
    near = gaps <= 5 * (scale or np.inf)
    shown = np.append(lows[near], highs[near]) if intervals else means[near]
    low, high = shown.min(), shown.max()
    room = 0.0 if near.all() else 0.08 * (high - low or scale)
    if metric.is_proportion:
        return max(low - room, 0), min(high, 1)
    return (low - room, high) if metric.higher_is_better else (max(low, 0), high + room)


def _score_axis(axis: Axis, metric: Metric, low: float, high: float) -> None:
    margin = 0.04 * (high - low) or 0.01 * abs(high) or 0.01
    set_limits = axis.axes.set_xlim if axis is axis.axes.xaxis else axis.axes.set_ylim
    set_limits(low - margin, high + margin)
    axis.set_label_text(f"Validation {metric.label}")
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if metric.is_proportion:
        axis.set_major_formatter(PercentFormatter(1))


def _name_values(axes: Axes, values: list[str], width: float) -> None:
    """Label the values, slanted if they are long, and only every few if they are many."""
    places = range(0, len(values), math.ceil(len(values) / (width * 4.5)))
    labels = [legible(values[place], 16) for place in places]
    crowded = len(labels) * (widest(labels) + 0.05) > width - 0.15
    slant: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(places, labels, size=LABEL_SIZE, **(slant if crowded else {}))
    axes.set_xlim(-0.5, len(values) - 0.5)
