"""From a user's files, frames and arrays to the numbers a network trains on, by one path:

sources  anything as a table of cells, or as arrays
schema   what each column holds, and its values as that type
audit    IDs, leaks, groups, time order, sentinels and drift, as notes or errors
splits   test rows and folds
encode   an `Encoding`, fitted to training rows, which turns any rows into float32
"""

from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode.encoding import Encoding
from jaxmlp.data.idx import load_mnist, read_idx, write_idx
from jaxmlp.data.loading import as_dataset, read_rows
from jaxmlp.data.options import Task
from jaxmlp.data.reading import Splits, read
from jaxmlp.data.schema.record import Label, Schema
from jaxmlp.data.schema.typed import as_typed
from jaxmlp.data.sources.opening import read_cells
from jaxmlp.data.splits import cross_folds, folds, holdout, require_trainable

__all__ = [
    "Dataset",
    "Encoding",
    "Label",
    "Schema",
    "Splits",
    "Task",
    "as_dataset",
    "as_typed",
    "cross_folds",
    "folds",
    "holdout",
    "load_mnist",
    "read",
    "read_cells",
    "read_idx",
    "read_rows",
    "require_trainable",
    "write_idx",
]
