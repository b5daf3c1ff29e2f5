"""scikit-learn estimators.

mlp      one configuration's seeds, on numbers
search   a whole search, on a raw table
"""

import os

from jaxmlp.collector import lasting_objects

with lasting_objects():
    from jaxmlp.sklearn.mlp import MLPClassifier, MLPRegressor
    from jaxmlp.sklearn.search import SearchClassifier, SearchRegressor

__all__ = ["MLPClassifier", "MLPRegressor", "SearchClassifier", "SearchRegressor"]

# JAX would take three quarters of a GPU's memory, and leave none for a second job.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
