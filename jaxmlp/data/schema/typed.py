"""Rows whose columns have been typed, on their way to the audit."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jaxmlp.data.schema.record import Schema
from jaxmlp.data.schema.target import Target


@dataclass
class Typed:
    schema: Schema
    columns: dict[str, Any]  # NumPy arrays and pandas Categoricals
    target_name: str
    target: Target | None
    index: Any
    notes: list[str]
    matrix: np.ndarray | None = None  # of an array, whose columns are views of it
    images: bool = False
    defaulted: bool = False  # whether the target is the last column only for want of a choice
    strays: dict[str, str] = field(default_factory=dict)  # column: a note on its stray words

    def features(self, schema: Schema, rows: np.ndarray) -> Any:
        """A Dataset's x, for a mask of rows."""
        picked = slice(None) if rows.all() else rows
        if self.matrix is not None:
            return self.matrix[picked]
        import pandas as pd

        columns = {name: self.columns[name][picked] for name in schema.kinds}
        return pd.DataFrame(columns, self.index[picked], copy=False)
