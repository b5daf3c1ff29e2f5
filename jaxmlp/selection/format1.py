"""Recognising a run that jaxmlp 0.1 finished, so that its command prints it again."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jaxmlp.config import AXES, Config
from jaxmlp.data import Dataset, Splits
from jaxmlp.data.clusters import hash_rows
from jaxmlp.errors import InputError
from jaxmlp.models.storage import FILE_NAME
from jaxmlp.selection.folder import IDENTITY, digest
from jaxmlp.selection.results import RESULTS
from jaxmlp.selection.spec import SearchSpec

_AXES = tuple(AXES)[: tuple(AXES).index("patience") + 1]  # the axes that it had


def finished_run(
    out: Path | None, spec: SearchSpec, splits: Splits
) -> tuple[Path, dict[str, Any]] | None:
    """The format-1 folder that holds this very run, and its identity.

    It is `out`, or without that a default folder. A format-1 `out` with anything else is refused.
    """
    places: Iterable[Path] = [out] if out else Path("runs").glob(f"{splits.name}-*")
    held = {folder: identity for folder in places if (identity := _identity_in(folder))}
    ours = _identity(spec, splits) if held else {}
    for folder, theirs in held.items():
        finished = (folder / RESULTS).exists() and (folder / FILE_NAME).exists()
        changed = [key for key in ours if ours[key] != theirs.get(key, False)]
        if finished and not changed:
            return folder, theirs
        if out:
            fault = "that this version cannot continue"
            if finished:
                fault = (
                    f"that differs in {', '.join(changed)}. If the command is the same, this "
                    "version reads the data otherwise or has other defaults. `jaxmlp report` and "
                    "`jaxmlp predict` still open the folder"
                )
            raise InputError(
                f"{folder} holds a run of jaxmlp 0.1 {fault}. Nothing was changed. "
                "Choose another --out."
            )
    return None


def _identity_in(folder: Path) -> dict[str, Any] | None:
    try:
        identity = dict(json.loads((folder / IDENTITY).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return (
        identity if set(identity) == {"data", "grid", "metric", "seeds", "seed", "race"} else None
    )


def _identity(spec: SearchSpec, splits: Splits) -> dict[str, Any]:
    parts = splits.train, splits.validation, splits.test
    configs = sorted(spec.configs, key=Config.order)
    return {
        "data": digest([None if part is None else _fingerprint(part) for part in parts]),
        "grid": digest([{a: c.to_dict()[a] for a in {*_AXES, *c.changed()}} for c in configs]),
        "metric": spec.metric.name,
        "seeds": spec.scores_each,
        "seed": spec.seed,
        "race": spec.race,
        "blend": spec.blend,
        "time_limit": spec.time_limit is not None,
    }


def _fingerprint(rows: Dataset) -> str:
    form: Any
    if rows.is_array or not rows.schema:
        form, features = rows.x.shape[1], hash_rows(rows.x)
    else:
        import pandas as pd

        form = rows.schema.kinds
        features = pd.util.hash_pandas_object(rows.x, index=False).to_numpy()
    hashes = hash_rows(np.column_stack([features, hash_rows(rows.codes[:, None])]))
    extras = {"weights": rows.weights, "groups": rows.groups, "times": rows.times}
    arrays = {name: array for name, array in extras.items() if array is not None}
    facts = [(rows.task, form), rows.classes, rows.target, rows.images, list(arrays)]
    fingerprint = hashlib.sha256(json.dumps(facts).encode())
    for array in (hashes, *arrays.values()):
        fingerprint.update((array.astype(str) if array.dtype == object else array).tobytes())
    return fingerprint.hexdigest()
