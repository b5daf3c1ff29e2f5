"""A model's predictions for a file or a frame, as a table."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from jaxmlp.data import read_rows
from jaxmlp.metrics import METRICS

if TYPE_CHECKING:
    from jaxmlp.models.ensemble import Ensemble


def tabulate(model: "Ensemble", source: Any, **spelling: Any) -> pd.DataFrame:
    """See `Ensemble.predict_table`."""
    x, labelled, notes, *_ = read_rows(source, model.encoding, **spelling)
    values, probabilities, disagreement = model.predict_all(x)
    columns = {"prediction": values}
    if probabilities is not None:
        names = (f"probability_{label}" for label in model.classes)
        columns |= dict(zip(names, probabilities.T, strict=True))
    index = source.index if isinstance(source, pd.DataFrame) and len(source) == len(x) else None
    table = pd.DataFrame(columns | {"disagreement": disagreement}, index)
    if notes:
        table.attrs["notes"] = list(notes)
    if labelled:
        rows, truth = labelled
        predicted = (values if probabilities is None else probabilities)[rows]
        table.attrs["scored_rows"] = len(rows)
        table.attrs["scores"] = {
            name: float(metric.score(predicted, truth.codes))
            for name, metric in METRICS.items()
            if metric.task == truth.task
        }
    return table
