"""The one look at the test rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from jaxmlp.data import Dataset, Splits, as_dataset
from jaxmlp.metrics import Metric
from jaxmlp.models.baselines import Baseline
from jaxmlp.models.ensemble import Ensemble
from jaxmlp.models.evaluation import independent_units, sample_of, scores_of
from jaxmlp.models.importance import permutation_importance
from jaxmlp.models.predictions import Prediction
from jaxmlp.selection.results import Results
from jaxmlp.selection.search import Found
from jaxmlp.stats import Estimate, difference

MOST_PROBABILITIES = 100  # classes that get a column each in test_predictions.csv


class Assessment(NamedTuple):
    results: Results
    predictions: dict[str, Any] | None  # the columns of test_predictions.csv


def assess(
    found: Found, metric: Metric, splits: Splits, baselines: Mapping[str, Baseline]
) -> Assessment:
    results, model = found.results, found.results.model
    data = results.data | {
        "name": splits.name,
        "rows": results.data["rows"] | {"test": len(splits.test)},
        "dropped": splits.dropped | results.data["dropped"],
        "notes": list(splits.notes),
    }
    if model is None:
        return Assessment(replace(results, data=data), None)

    rows = as_dataset(splits.test, like=model.encoding)
    test, prediction = model.judge(rows, metric)
    single = None
    if found.single is not None and results.blend:
        single = test if found.single is model else found.single.judge(rows, metric)[0]
    importance = permutation_importance(
        lambda x: model.predict_typed(x).scored, rows, model.encoding.schema, metric.smooth
    )

    sample = sample_of(rows)
    own = sample.estimate(model.calibration.for_metric(prediction.scored, metric), metric)
    own = own._replace(seed_variance=test.seed_errors[metric.name] ** 2, seeds=len(test.scores))
    verdicts = {
        name: _verdict(own, sample.estimate(calibration.for_metric(predictions, metric), metric))
        for name, (predictions, calibration) in baselines.items()
    }
    results = replace(
        results,
        data=data,
        test=test,
        best_single=single and replace(single, detail={}),
        importance=importance,
        baselines={name: scores_of(*rival, rows, metric) for name, rival in baselines.items()},
        verdicts=verdicts if np.isfinite(own.value) else {},
    )
    return Assessment(results, _table(model, prediction, rows))


def _verdict(own: Estimate, rival: Estimate) -> dict[str, Any]:
    gap = difference(own, rival)
    return {"difference": gap.value, "interval": gap.interval(), "p_value": gap.p_value}


def _table(model: Ensemble, prediction: Prediction, rows: Dataset) -> dict[str, Any]:
    """All that `compare` needs, and that another method needs to be scored on the same rows."""
    classes = model.encoding.classes
    table = prediction.columns(classes if len(classes or ()) <= MOST_PROBABILITIES else None)
    taken = rows.target in (*table, "row", "weight", "cluster", "")
    index = np.arange(len(rows)) if rows.index is None else rows.index
    table = {"row": index, f"true_{rows.target}" if taken else rows.target: rows.y} | table
    if rows.weights is not None:
        table["weight"] = rows.weights
    if len(np.unique(units := independent_units(rows))) < len(rows):
        table["cluster"] = units
    return table
