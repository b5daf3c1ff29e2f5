"""Fitting many similar matrices, as cross-validation does, with one compiled program.

A program is compiled for the shape of the encoded rows, and that follows their values: constant
columns are dropped, and often missing ones gain a flag. Here every column keeps its place.
"""

from dataclasses import replace

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Dataset, Encoding, Schema
from jaxmlp.models.ensemble import Ensemble
from jaxmlp.models.fitting import fit

ROW_STEP = 256  # folds that differ by a row are padded to the same size


def fit_steadily(
    rows: Dataset, config: Config, seeds: int, seed: int, names: tuple[str, ...]
) -> Ensemble:
    """`fit` for a matrix of numbers. The inputs that it would drop get weights of zero instead."""
    schema = Schema.of_array(rows.x.shape[1], names)
    encoding = Encoding.fit(replace(rows, schema=schema), fixed_width=True)

    padding = 0, -len(rows) % ROW_STEP  # rows of weight zero, which are never trained on
    encoded = replace(
        rows,
        x=np.pad(encoding.features(rows.x), (padding, (0, 0))),
        codes=np.pad(encoding.targets(rows.codes).astype(rows.codes.dtype), padding),
        weights=np.pad(np.ones(len(rows)) if rows.weights is None else rows.weights, padding),
    )
    model = fit(encoded, config, seeds=seeds, seed=seed, scale=False)
    return replace(model, encoding=encoding)
