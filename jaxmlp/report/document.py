"""A search's report.pdf and figures/."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jaxmlp.progress import announce
from jaxmlp.report.account import account
from jaxmlp.report.error_charts import (
    confusion_chart,
    importance_chart,
    probabilities_chart,
    scatter_chart,
)
from jaxmlp.report.grid_charts import effects_chart, ranking_chart
from jaxmlp.report.model_charts import curves_chart
from jaxmlp.report.style import Chart, save_figures, typeset
from jaxmlp.report.words import compared_axes
from jaxmlp.selection.results import REPORT, Results

TEMPLATE = Path(__file__).with_name("search.typ")


def write_report(result: Results, folder: Path) -> Path | None:
    """Write the figures, and the PDF if typst is installed. Returns the PDF's path."""
    content, files = report_parts(result, folder)
    if find_spec("typst") is None:
        announce(
            f"No {REPORT}, as typst is not installed. The figures are in {folder / 'figures'}."
        )
        return None
    typeset(TEMPLATE, content, folder / REPORT, files)
    return folder / REPORT


def report_parts(result: Results, folder: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Save the figures, and give the content and the files that the template needs."""
    charts = {name: draw() for name, draw in chart_makers(result).items()}
    return account(result) | {"charts": list(charts)}, save_figures(charts, folder)


def chart_makers(result: Results) -> dict[str, Callable[[], Chart]]:
    """The charts that this result has something to show in, by name."""
    makers: dict[str, Callable[[], Chart]] = {}
    finished = sum(trial.mean is not None for trial in result.configurations)
    if finished:
        makers["ranking"] = partial(ranking_chart, result)
    if compared_axes(result):
        makers["effects"] = partial(effects_chart, result)
    first = result.ranked[0]
    makers["curves"] = partial(curves_chart, first.curves, result.data["task"], first.config.loss)
    detail = result.test.detail if result.test else {}
    if "confusion" in detail:
        makers["confusion"] = partial(confusion_chart, **detail["confusion"])
    if "scatter" in detail:
        makers["predictions"] = partial(scatter_chart, result.data["target"], **detail["scatter"])
    if "curves" in detail:
        makers["probabilities"] = partial(
            probabilities_chart, detail["curves"], detail["reliability"]
        )
    if result.importance:
        makers["importance"] = partial(importance_chart, result.importance)
    return makers
