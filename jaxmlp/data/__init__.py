"""From a user's files and arrays to the numbers a network trains on.

`read` gives typed rows, already split; `holdout` and `folds` split them further; an `Encoding`,
fitted to training rows, turns any rows into float32.
"""

from jaxmlp.data.arrays import as_dataset
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode.encoding import Encoding
from jaxmlp.data.idx import load_mnist, read_idx, write_idx
from jaxmlp.data.reading import Splits, read
from jaxmlp.data.rows import read_rows
from jaxmlp.data.schema import Label, Schema, Task
from jaxmlp.data.splits import cross_folds, folds, holdout, require_trainable

__all__ = [
    "Dataset",
    "Encoding",
    "Label",
    "Schema",
    "Splits",
    "Task",
    "as_dataset",
    "cross_folds",
    "folds",
    "holdout",
    "load_mnist",
    "read",
    "read_idx",
    "read_rows",
    "require_trainable",
    "write_idx",
]
