"""Permutation importance: how much a model's loss rises when one column is shuffled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jaxmlp.data import Dataset, Schema
from jaxmlp.metrics import Metric
from jaxmlp.models.evaluation import sample_of
from jaxmlp.stats import difference

PREDICTED_ROWS = 6000  # over all columns, unless that leaves each fewer than FEWEST_ROWS
FEWEST_ROWS, MOST_ROWS = 100, 1000
MOST_COLUMNS, MOST_CLASSES = 200, 100


def permutation_importance(
    predict: Callable[[Any], np.ndarray], rows: Dataset, schema: Schema, metric: Metric
) -> dict[str, Any] | None:
    """Each column's rise in `metric`, a loss, with its paired 95% interval; the largest first.

    `predict` takes rows like `rows.x`. None for images, and past the limits on size.
    """
    columns = list(schema.kinds)
    if rows.images or len(columns) > MOST_COLUMNS or len(rows.classes or ()) > MOST_CLASSES:
        return None
    rng = np.random.default_rng(0)
    count = np.clip(PREDICTED_ROWS // len(columns), FEWEST_ROWS, MOST_ROWS)
    rows = rows.take(np.sort(rng.permutation(rows.present())[:count]))
    # One copy of the rows as they are, then one for each column, so that one call predicts all.
    own, shuffled, copies = np.arange(len(rows)), rng.permutation(len(rows)), len(columns) + 1
    x = rows.take(np.tile(own, copies)).x.copy()  # or pandas 2 warns of writing to a view
    for copy, name in enumerate(columns, start=1):
        donors = np.where(np.arange(copies)[:, None] == copy, shuffled, own).ravel()
        if rows.is_array:
            position = schema.inputs.index(name)
            x[:, position] = rows.x[donors, position]
        else:
            x[name] = rows.x[name].array.take(donors)
    sample = sample_of(rows)
    intact, *spoilt = (sample.estimate(p, metric) for p in np.split(predict(x), copies))
    rises = zip(columns, (difference(estimate, intact) for estimate in spoilt), strict=True)
    ranked = sorted(rises, key=lambda pair: -pair[1].value)
    return {
        "metric": metric.name,
        "rows": len(rows),
        "columns": [{"name": n, "rise": r.value, "interval": r.interval()} for n, r in ranked],
    }
