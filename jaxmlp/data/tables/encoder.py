"""Encoding features that come as a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from jaxmlp.data import stored
from jaxmlp.data.schema import Conventions, Schema
from jaxmlp.data.tables.columns import ColumnEncoder
from jaxmlp.data.tables.features import type_like
from jaxmlp.errors import InputError

_LEVELS = (8, 100)  # per column: the cap shrinks from 100 to 8 as a table outgrows the budget
_LEVEL_BUDGET = 150_000_000  # one-hot values in all the training rows
_BLOCK = 1 << 23  # values encoded at a time


@dataclass(frozen=True)
class TableEncoder:
    """The columns in use, side by side, and how their table was read."""

    encoders: tuple[ColumnEncoder, ...]
    schema: Schema

    @classmethod
    def fit(cls, x: pd.DataFrame, schema: Schema, scale: bool) -> "TableEncoder":
        categories = max(1, list(schema.kinds.values()).count("category"))
        most = int(np.clip(_LEVEL_BUDGET // (len(x) * categories), *_LEVELS))
        encoders, dropped = [], dict(schema.dropped)
        for name, kind in schema.kinds.items():
            if kind == "category":
                encoder = ColumnEncoder.fit_categories(name, x[name], most)
            elif kind in ("number", "boolean") and not scale:
                encoder = ColumnEncoder(name, kind, raw=True)
            else:
                encoder = ColumnEncoder.fit_numbers(name, kind, x[name], name in schema.time[:1])
            if isinstance(encoder, str):
                dropped[name] = encoder
            else:
                encoders.append(encoder)
        kinds = {encoder.name: encoder.kind for encoder in encoders}
        untidy = tuple(name for name in schema.untidy if name in kinds)
        used = replace(schema, kinds=kinds, untidy=untidy, group=None, time=(), dropped=dropped)
        return cls(tuple(encoders), used)

    @property
    def width(self) -> int:
        return sum(encoder.width for encoder in self.encoders)

    @property
    def inputs(self) -> int:
        return len(self.schema.names) - (self.schema.target is not None)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.schema.kinds)

    @property
    def dropped(self) -> dict[str, str]:
        return dict(self.schema.dropped)

    def encode(self, x: Any) -> np.ndarray:
        frame = type_like(x, self.schema)
        for encoder in self.encoders:
            if encoder.raw and frame[encoder.name].hasnans:
                raise InputError(
                    f"{encoder.name!r} has missing values; only standardised features are imputed."
                )
        encoded = np.empty((len(frame), self.width), np.float32)
        step = _BLOCK // self.width + 1
        for start in range(0, len(frame), step):
            rows = frame.iloc[start : start + step]
            # Column by column, a block is quicker to fill in column order and then to transpose.
            block, edge = np.zeros((len(rows), self.width), np.float32, order="F"), 0
            for encoder in self.encoders:
                encoder.encode(rows[encoder.name], block[:, edge : edge + encoder.width])
                edge += encoder.width
            encoded[start : start + step] = block
        return encoded

    def to_dict(self) -> dict[str, Any]:
        schema = self.schema
        return {
            "kind": "table",
            "columns": [encoder.to_dict() for encoder in self.encoders],
            "names": list(schema.names),
            "target": schema.target,
            "dropped": self.dropped,
            "untidy": list(schema.untidy),
            "missing": list(schema.conventions.missing),
            "decimal": schema.conventions.decimal,
            "dates": schema.conventions.dates,
            "units": dict(schema.conventions.units),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "TableEncoder":
        encoders = stored.each(saved["columns"], ColumnEncoder.from_dict)
        kinds = {encoder.name: encoder.kind for encoder in encoders}
        names = stored.each(saved["names"], stored.text)
        sound = 0 < len(kinds) == len(encoders) and kinds.keys() <= set(names)
        stored.require(sound, "the columns do not add up")
        conventions = Conventions(
            stored.each(saved["missing"], stored.text),
            stored.choice(saved["decimal"], ".", ",", None),
            stored.choice(saved["dates"], "dmy", "mdy", None),
            stored.mapping(saved["units"]),
        )
        target = stored.choice(saved["target"], None, *names)
        untidy = stored.each(saved["untidy"], stored.text)
        dropped = stored.mapping(saved["dropped"])
        return cls(encoders, Schema(names, kinds, conventions, target, untidy, dropped=dropped))
