"""A model's predictions, and the table that `jaxmlp predict` makes of them."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jaxmlp.data import Encoding
from jaxmlp.metrics import METRICS

if TYPE_CHECKING:
    import pandas as pd


class Prediction(NamedTuple):
    values: np.ndarray  # the user's labels, or numbers in the user's units
    probabilities: np.ndarray | None  # (rows, classes)
    disagreement: np.ndarray  # the share of networks that dissent, or their standard deviation


def tabulate(prediction: Prediction, rows: Any, encoding: Encoding, source: Any) -> "pd.DataFrame":
    """See `Ensemble.predict_table`. `rows` is what `read_rows` made of `source`."""
    import pandas as pd

    values, probabilities, disagreement = prediction
    columns = {"prediction": values}
    if probabilities is not None:
        names = (f"probability_{label}" for label in encoding.classes or ())
        columns |= dict(zip(names, probabilities.T, strict=True))
    same_rows = isinstance(source, pd.DataFrame) and len(source) == len(values)
    table = pd.DataFrame(
        columns | {"disagreement": disagreement}, source.index if same_rows else None
    )
    if rows.notes:
        table.attrs["notes"] = list(rows.notes)
    if rows.labelled:
        indices, truth = rows.labelled
        predicted = (values if probabilities is None else probabilities)[indices]
        table.attrs["scored_rows"] = len(indices)
        table.attrs["scores"] = {
            name: float(metric.score(predicted, truth.codes))
            for name, metric in METRICS.items()
            if metric.task == truth.task
        }
    return table
