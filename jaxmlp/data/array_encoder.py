"""Encoding features that come as an array."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxmlp.data import stored
from jaxmlp.data.matrix import as_matrix
from jaxmlp.data.scaling import fit_scale, needs_flag, standardise, why_useless
from jaxmlp.data.schema import column_name
from jaxmlp.errors import InputError

_BLOCK = 1 << 17  # values encoded at a time, so that there is no float64 copy of the whole


@dataclass(frozen=True)
class ArrayEncoder:
    """The columns in use, scaled, then a 0/1 flag for each one that is often missing."""

    kind: str  # "numbers" are standardised, "pixels" divided by 255, "raw" left alone
    inputs: int
    unused: tuple[int, ...] = ()
    centres: tuple[float, ...] = ()
    spreads: tuple[float, ...] = ()
    flagged: tuple[int, ...] = ()
    names: tuple[str, ...] = ()  # of the inputs, if they came from a frame

    @classmethod
    def fit(cls, x: np.ndarray, kind: str) -> "ArrayEncoder":
        if kind == "raw":
            return cls(kind, x.shape[1])
        if kind == "pixels":
            constant = np.flatnonzero(x.min(axis=0) == x.max(axis=0))
            return cls(kind, x.shape[1], tuple(constant.tolist()))
        unused, centres, spreads, flagged = [], [], [], []
        for index in range(x.shape[1]):
            column = x[:, index].astype(np.float64)
            if why_useless(column):
                unused.append(index)
                continue
            centre, spread = fit_scale(column)
            centres.append(centre)
            spreads.append(spread)
            if needs_flag(np.isnan(column)):
                flagged.append(index)
        return cls(kind, x.shape[1], tuple(unused), tuple(centres), tuple(spreads), tuple(flagged))

    @property
    def width(self) -> int:
        return self.inputs - len(self.unused) + len(self.flagged)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(map(self._name, self._used().tolist()))

    @property
    def dropped(self) -> dict[str, str]:
        return {self._name(index): "constant in the training rows" for index in self.unused}

    def encode(self, x: Any) -> np.ndarray:
        matrix = as_matrix(x, self.inputs, self.names)
        if self.kind != "numbers" and matrix.dtype.kind == "f" and np.isnan(matrix).any():
            row, column = np.argwhere(np.isnan(matrix))[0] + 1
            raise InputError(
                f"x is missing (NaN) in row {row}, column {column}; "
                "only standardised features are imputed."
            )
        used, flagged = self._used(), list(self.flagged)
        centres, spreads = np.array(self.centres), np.array(self.spreads)
        encoded = np.empty((len(matrix), self.width), np.float32)
        step = _BLOCK // self.inputs + 1
        for start in range(0, len(matrix), step):
            rows, out = matrix[start : start + step], encoded[start : start + step]
            if self.kind == "numbers":
                out[:, : len(used)] = standardise(rows.take(used, axis=1), centres, spreads)
                out[:, len(used) :] = np.isnan(rows[:, flagged])
            elif self.kind == "pixels":
                np.divide(rows.take(used, axis=1), 255, out=out, dtype=np.float32)
            else:
                out[:] = rows
        return encoded

    def to_dict(self) -> dict[str, Any]:
        lists = {name: list(v) for name, v in vars(self).items() if isinstance(v, tuple)}
        return {"kind": self.kind, "inputs": self.inputs, **lists}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "ArrayEncoder":
        kind = stored.choice(saved["kind"], "numbers", "pixels", "raw")
        inputs = stored.typed(saved["inputs"], int)

        def place(index: Any) -> int:
            stored.require(0 <= stored.typed(index, int) < inputs, f"there is no column {index}")
            return int(index)

        unused, flagged = stored.each(saved["unused"], place), stored.each(saved["flagged"], place)
        centres = stored.each(saved["centres"], stored.number)
        spreads = stored.each(saved["spreads"], stored.positive)
        scaled = inputs - len(unused) if kind == "numbers" else 0
        stored.require(len(set(unused)) == len(unused) < inputs, "the columns do not add up")
        stored.require(len(centres) == len(spreads) == scaled, "the scales do not fit the columns")
        stored.require(kind == "numbers" or not flagged, "unscaled columns have no flags")
        stored.require(kind != "raw" or not unused, "raw columns are all used")
        names = stored.each(saved.get("names", []), stored.text)
        stored.require(len(set(names)) == len(names) in (0, inputs), "the names do not add up")
        return cls(kind, inputs, unused, centres, spreads, flagged, names)

    def _name(self, index: int) -> str:
        return self.names[index] if self.names else column_name(index)

    def _used(self) -> np.ndarray:
        return np.delete(np.arange(self.inputs), list(self.unused))
