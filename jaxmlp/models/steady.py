"""Fitting many similar matrices, as cross-validation does, with one compiled program.

A program is compiled for the shape of the encoded rows, and that follows their values: constant
columns are dropped, and often missing ones gain a flag. Here every column keeps its place.
"""

from dataclasses import replace

import numpy as np

from jaxmlp.config import Config
from jaxmlp.data import Dataset, Encoding
from jaxmlp.data.array_encoder import ArrayEncoder
from jaxmlp.models.ensemble import Ensemble
from jaxmlp.models.fitting import fit

ROW_STEP = 256  # folds that differ by a row are padded to the same size


def fit_steadily(
    rows: Dataset, config: Config, seeds: int, seed: int, names: tuple[str, ...]
) -> Ensemble:
    """`fit` for a matrix of numbers. The inputs that it would drop get weights of zero instead."""
    encoding = Encoding.fit(rows)
    assert isinstance(encoding.encoder, ArrayEncoder)
    encoder, live = _at_full_width(encoding.encoder)
    encoding = replace(encoding, encoder=replace(encoder, names=names))

    padding = 0, -len(rows) % ROW_STEP  # rows of weight zero, which are never trained on
    encoded = replace(
        rows,
        x=np.pad(encoding.features(rows.x) * live, (padding, (0, 0))),
        y=np.pad(encoding.targets(rows.y).astype(rows.y.dtype), padding),
        weights=np.pad(np.ones(len(rows)) if rows.weights is None else rows.weights, padding),
    )
    model = fit(encoded, config, seeds=seeds, seed=seed, scale=False)
    params = model.params | {"weight_0": model.params["weight_0"] * live}
    return replace(model, params=params, encoding=encoding)


def _at_full_width(encoder: ArrayEncoder) -> tuple[ArrayEncoder, np.ndarray]:
    """An encoder of every column, with flags for all or none; and which of its outputs count."""
    columns = np.arange(encoder.inputs)
    used = ~np.isin(columns, encoder.unused)
    centres, spreads = np.zeros(len(columns)), np.ones(len(columns))
    centres[used], spreads[used] = encoder.centres, encoder.spreads
    flagged = columns if encoder.flagged else columns[:0]
    wide = replace(
        encoder,
        unused=(),
        centres=tuple(centres.tolist()),
        spreads=tuple(spreads.tolist()),
        flagged=tuple(flagged.tolist()),
    )
    return wide, np.append(used, np.isin(flagged, encoder.flagged))
