"""The paired test of a run against other runs, or against any method's predictions."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.comparison.results import Comparison, Comparisons
from jaxmlp.comparison.sheets import Sheet
from jaxmlp.data import read_cells
from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.metrics import Metric, MetricFunction, find_metric
from jaxmlp.models.predictions import PROBABILITY
from jaxmlp.selection.results import TEST_PREDICTIONS, Results, read_results
from jaxmlp.stats import LEVEL, Estimate, difference

COLUMNS = "row", "prediction", "disagreement"


def compare(
    run: Results | str | PathLike[str],
    *others: Any,
    metric: str | MetricFunction | Metric | None = None,
) -> Comparisons:
    """Test whether a run's saved model beats each of `others` on the run's test rows.

    Args:
        run: What `jaxmlp.run` returned, or its folder.
        others: Runs with the same test rows, or predictions for those rows: a file or a DataFrame
            with columns as in test_predictions.csv, or an array in that file's order.
        metric: By default the run's.
    """
    if not others:
        raise InputError("Name at least one run, or table of predictions, to compare with.")
    run, sources = _as_run(run), [_as_run(o) if _is_folder(o) else o for o in others]
    table, classes = _test_table(run), run.data["classes"]
    sheet, scoring = Sheet(table, classes), run.scoring
    if metric is None and not scoring.is_built_in:
        raise InputError(
            f"The run's metric, {scoring.name}, is your own function, and a run keeps no code. "
            "Name a metric, or in Python pass the function again."
        )
    if metric is not None:
        scoring = find_metric(metric, scoring.task, scoring.positive, len(classes or ()))

    def estimate(source: Any, name: str) -> Estimate:
        try:
            return _estimate(source, sheet, scoring, classes)
        except InputError as error:
            raise InputError(f"Cannot compare {name}: {str(error).rstrip('.')}.") from error

    own, comparisons, tests = estimate(run, str(run.folder)), [], len(others)
    for number, other in enumerate(sources, start=1):
        name = _name(other, number)
        theirs = estimate(other, name)
        gap = difference(own, theirs)
        # Bonferroni's correction, under which an interval excludes 0 just when p is below 5%.
        interval, p_value = gap.interval(1 - (1 - LEVEL) / tests), min(gap.p_value * tests, 1)
        comparisons.append(Comparison(name, theirs.value, gap.value, interval, p_value))
    one_seed = any(isinstance(s, Results) and s.run["seeds"] == 1 for s in (run, *sources))
    return Comparisons(str(run.folder), scoring, own.value, len(table), comparisons, one_seed)


def _estimate(source: Any, sheet: Sheet, metric: Metric, classes: list[Any] | None) -> Estimate:
    if not isinstance(source, Results):
        predictions = sheet.predictions(_as_table(source, classes), metric, sheet.target)
        return _defined(sheet.sample.estimate(predictions, metric), metric)
    if source.data["task"] != metric.task:
        raise InputError(f"its task is {source.data['task']}, and the run's {metric.task}")
    table = sheet.renumbered(_test_table(source))
    predictions = sheet.predictions(table, metric, table.columns[1])
    assert source.test is not None
    return _defined(sheet.sample.estimate(predictions, metric), metric)._replace(
        seed_variance=(source.test.seed_errors.get(metric.name) or 0) ** 2,
        seeds=len(source.test.scores),
    )


def _defined(estimate: Estimate, metric: Metric) -> Estimate:
    if not np.isfinite([estimate.value, *estimate.influence]).all():
        raise InputError(f"{metric.label} has no value on these rows. Choose another metric")
    return estimate


def _is_folder(source: Any) -> bool:
    return isinstance(source, str | PathLike) and user_path(source).is_dir()


def _as_run(run: Any) -> Results:
    if not isinstance(run, Results | str | PathLike):
        raise InputError(
            f"A run is a folder or what jaxmlp.run returned, not {type(run).__name__}."
        )
    return run if isinstance(run, Results) else read_results(user_path(run))


def _test_table(run: Results) -> pd.DataFrame:
    if run.folder is None or run.test is None:
        raise InputError("Only a run that was tested can be compared, as `jaxmlp.run` gives.")
    if not (run.folder / TEST_PREDICTIONS).exists():
        raise InputError(
            f"{run.folder} has no {TEST_PREDICTIONS}. If jaxmlp 0.1.0 made it, search again, or "
            "compare with what `jaxmlp predict` gives for the test rows."
        )
    table = read_cells(run.folder / TEST_PREDICTIONS, COLUMNS)
    if (
        len(table.columns) < 3
        or table.columns[0] != "row"
        or len(table) != run.data["rows"]["test"]
    ):
        raise InputError(f"{run.folder / TEST_PREDICTIONS} is not as the run wrote it.")
    return table


def _as_table(source: Any, classes: list[Any] | None) -> pd.DataFrame:
    if isinstance(source, str | PathLike):
        probabilities = (f"{PROBABILITY}{label}" for label in classes or ())
        return read_cells(user_path(source), (*COLUMNS, *probabilities))
    if isinstance(source, pd.Series):
        return source.to_frame("prediction")
    if isinstance(source, pd.DataFrame):
        return source.rename(columns=str)
    values = np.asarray(source)
    if values.ndim == 1 or values.shape[1:] == (1,):
        return pd.DataFrame({"prediction": values.ravel()})
    if classes is None or values.shape[1:] != (len(classes),):
        raise InputError(
            f"an array needs a prediction, or each class's probability, for each row, and its "
            f"shape is {values.shape}"
        )
    return pd.DataFrame(values, columns=[f"{PROBABILITY}{label}" for label in classes])


def _name(other: Any, number: int) -> str:
    if isinstance(other, Results):
        return str(other.folder or f"run {number}")
    return str(other) if isinstance(other, str | PathLike) else f"predictions {number}"
