"""The fitted step between a user's values and a network's."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import msgspec
import numpy as np

from jaxmlp.data.audit.drift import Profile, require_pixels
from jaxmlp.data.dataset import Dataset
from jaxmlp.data.encode import format1
from jaxmlp.data.encode.categories import CategoryEncoder, Outcomes
from jaxmlp.data.encode.numbers import NumberEncoder, Positive
from jaxmlp.data.options import Task
from jaxmlp.data.schema.record import Kind, Label, Schema, as_numbers
from jaxmlp.data.schema.typed import as_typed
from jaxmlp.errors import InputError, unknown

Encoder = NumberEncoder | CategoryEncoder

_LEVELS = (8, 100)  # per column: the cap shrinks from 100 to 8 as a table outgrows the budget
_LEVEL_BUDGET = 150_000_000  # one-hot values in all the training rows
_MOST_STATISTICS = 10  # per column: one for each of the commonest classes
_CROSS_FITS = 10
_BLOCK = 1 << 23  # values encoded at a time


@dataclass(frozen=True, repr=False)
class Encoding:
    """Turns features and targets into what a network takes. It is saved with the model.

    The first `numeric` inputs are continuous; flags, waves and one-hot columns follow.
    """

    schema: Schema  # its kinds are the columns in use
    encoders: tuple[Encoder, ...]  # none for pixels, or for an array that is not scaled
    target: str
    classes: tuple[Label, ...] | None
    target_centre: float = 0.0
    target_spread: Positive = 1.0
    images: bool = False  # whether the inputs are pixels, divided by 255
    embeddable: bool = True

    @classmethod
    def fit(
        cls,
        dataset: Dataset,
        scale: bool = True,
        numbers: Literal["standard", "quantile"] = "standard",
        like: "Encoding | None" = None,
        fixed_width: bool = False,
    ) -> "Encoding":
        """Learn the encoding from training rows.

        Args:
            scale: If false, numbers and the target stay as they are.
            numbers: Whether numbers become standard scores or normal quantiles.
            like: Gives the columns, levels and width, so that folds share one shape.
            fixed_width: Keep every column of an array in its place, unused ones as zeros.
        """
        if numbers not in ("standard", "quantile"):
            raise unknown("scaling of numbers", numbers, ["standard", "quantile"])
        if dataset.weights is not None and not dataset.weights.all():
            dataset = dataset.take(dataset.present())
        if not len(dataset):
            raise InputError("There are no training rows.")
        schema = like.schema if like else dataset.schema or Schema.of_array(dataset.x.shape[1])
        images = like.images if like else dataset.images and scale
        found: dict[str, Encoder | str] = {}
        if like.encoders if like else not images and (scale or not schema.array):
            found = _fit_columns(dataset, schema, scale, numbers == "quantile", like)
        elif images and not (like or fixed_width):
            constant = np.flatnonzero(dataset.x.min(axis=0) == dataset.x.max(axis=0)).tolist()
            found = {schema.names[index]: "constant in the training rows" for index in constant}
        useless = {name: why for name, why in found.items() if isinstance(why, str)}
        if len(useless) == len(schema.kinds):
            raise InputError(f"No feature varies in the {len(dataset):,} training rows.")
        encoders = tuple(encoder for encoder in found.values() if not isinstance(encoder, str))
        if fixed_width and schema.array and encoders and not like:
            like = cls(schema, _in_place(schema, encoders), dataset.target, dataset.classes)
            return cls.fit(dataset, scale, numbers, like)
        kinds = {name: kind for name, kind in schema.kinds.items() if name not in useless}
        schema = replace(schema, kinds=kinds, dropped=schema.dropped | useless)
        centre, spread = _target_scale(dataset) if scale and not dataset.classes else (0.0, 1.0)
        return cls(schema, encoders, dataset.target, dataset.classes, centre, spread, images)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def width(self) -> int:
        """How many inputs `features` makes of a row."""
        return sum(encoder.width for encoder in self.encoders) or len(self.schema.kinds)

    @property
    def numeric(self) -> int:
        """How many of the first inputs are continuous, so that a model may embed them."""
        if not self.embeddable or self.images:
            return 0
        return sum(e.numeric for e in self.encoders) if self.encoders else self.width

    @property
    def sources(self) -> np.ndarray:
        """For each input, the index in `columns` of the column that it came from."""
        if not self.encoders:
            return np.arange(self.width)
        owners = np.repeat(np.arange(len(self.encoders)), [e.width for e in self.encoders])
        return owners[np.argsort(self._places())]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns in use."""
        return tuple(self.schema.kinds)

    @property
    def dropped(self) -> dict[str, str]:
        """The columns not in use, each with the reason."""
        return dict(self.schema.dropped)

    @property
    def profiles(self) -> dict[str, Profile]:
        """What each column was like in the training rows."""
        return {e.name: e.profile for e in self.encoders if not _is_trend(e.name, self.schema)}

    def for_reading(self, folds: Iterable["Encoding"]) -> "Encoding":
        """One that has seen every category that the folds have. It reads rows, and encodes none."""

        def merged(own: Encoder, *others: Any) -> Encoder:
            if not isinstance(own, CategoryEncoder):
                return own
            rare = sorted(set(own.rare).union(*(other.rare for other in others)))
            return msgspec.structs.replace(own, rare=tuple(rare), effects=())

        columns = zip(self.encoders, *(fold.encoders for fold in folds), strict=True)
        return replace(self, encoders=tuple(merged(*column) for column in columns))

    def __repr__(self) -> str:
        return f"<Encoding: {len(self.columns):,} columns as {self.width:,} numbers, {self.task}>"

    def features(self, x: Any, out: np.ndarray | None = None) -> np.ndarray:
        """Rows as float32 of shape (rows, width). A frame's columns are matched by name."""
        x = as_typed(x, self.schema)
        out = np.empty((len(x), self.width), np.float32) if out is None else out
        return self._encode(self.schema.columns(x), out) if self.encoders else self._copy(x, out)

    def training_features(self, dataset: Dataset, out: np.ndarray | None = None) -> np.ndarray:
        """`features` for the rows that were fitted. No row's target statistics have seen its own
        target, nor that of any row in its cluster."""
        features, edge = self.features(dataset.x, out), 0
        if not any(isinstance(e, CategoryEncoder) and e.effects for e in self.encoders):
            return features
        clusters, outcomes = dataset.clusters(), _outcomes(dataset)
        folds = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % _CROSS_FITS
        for encoder in self.encoders:
            if isinstance(encoder, CategoryEncoder) and encoder.effects:
                statistics = encoder.cross_fitted(dataset.x[encoder.name].values, outcomes, folds)
                features[:, edge : edge + encoder.numeric] = statistics
            edge += encoder.numeric
        return features

    def targets(self, codes: np.ndarray) -> np.ndarray:
        """A Dataset's `codes` as int32 class indices, or as standardised float32."""
        if self.classes is not None:
            return np.asarray(codes, np.int32)
        offsets = np.asarray(codes, np.float64) - self.target_centre
        return (offsets / self.target_spread).astype(np.float32)

    def restore(self, outputs: Any) -> np.ndarray:
        """A regression network's outputs in the user's units, as float64."""
        return np.asarray(outputs, np.float64) * self.target_spread + self.target_centre

    def to_dict(self) -> dict[str, Any]:
        """The encoding as strict JSON."""
        return msgspec.json.decode(msgspec.json.encode(self))

    @classmethod
    def from_dict(cls, saved: Any, format: int = 2) -> "Encoding":
        """The encoding that `to_dict` described, in a model file of the given format."""
        try:
            text = json.dumps(format1.migrate(saved) if format == 1 else saved, allow_nan=False)
            encoding = msgspec.json.decode(text, type=cls)
            encoding._check()
        except KeyError as error:
            raise InputError(f"The saved encoding is damaged: it lacks {error}.") from error
        except (TypeError, ValueError, IndexError, AttributeError, msgspec.DecodeError) as error:
            raise InputError(f"The saved encoding is damaged: {error}.") from error
        return encoding

    def _check(self) -> None:
        kinds = [(name, kind == "category") for name, kind in self.schema.kinds.items()]
        encoded = [(e.name, isinstance(e, CategoryEncoder)) for e in self.encoders]
        named = kinds and self.schema.kinds.keys() <= set(self.schema.inputs)
        if not named or (encoded != kinds and (encoded or not self.schema.array)):
            raise ValueError("the columns do not add up")
        if self.classes is not None and not 0 < len(self.classes) == len(set(self.classes)):
            raise ValueError("the classes are not distinct")

    def _places(self) -> np.ndarray:
        """Where each encoder's inputs go, taken in turn: the continuous ones move to the front."""
        later = [index >= e.numeric for e in self.encoders for index in range(e.width)]
        return np.argsort(np.argsort(later, kind="stable"))

    def _encode(self, columns: dict[str, Any], encoded: np.ndarray) -> np.ndarray:
        for encoder in self.encoders:
            name = encoder.name
            if isinstance(encoder, CategoryEncoder):
                columns[name] = encoder.places(columns[name])
            elif not (encoder.limits or encoder.squashed) and np.isnan(columns[name]).any():
                raise InputError(f"{name!r} has missing values; only scaled features are imputed.")
        places = self._places()
        step = max(_BLOCK // len(places), 1_000)
        for start in range(0, len(encoded), step):
            # Input by input, a block is quicker to fill in column order and then to transpose.
            part = slice(start, start + step)
            block = np.empty_like(encoded[part], order="F")
            inputs = (one for e in self.encoders for one in e.encode(columns[e.name][part]))
            for place, values in zip(places, inputs, strict=True):
                block[:, place] = values
            encoded[part] = block
        return encoded

    def _copy(self, matrix: np.ndarray, out: np.ndarray) -> np.ndarray:
        positions = self.schema.positions()
        matrix = matrix.take(positions, axis=1)
        if matrix.dtype.kind == "f" and np.isnan(matrix).any():
            row, column = np.argwhere(np.isnan(matrix))[0]
            raise InputError(
                f"x is missing (NaN) in row {row + 1}, column {positions[column] + 1}; "
                "only scaled features are imputed."
            )
        if self.images:
            require_pixels(matrix)
        return np.divide(matrix, 255 if self.images else 1, out, dtype=np.float32)


def _fit_columns(
    dataset: Dataset, schema: Schema, scale: bool, quantile: bool, like: Encoding | None
) -> dict[str, Encoder | str]:
    """Each column's encoder, or the reason why it gets none."""
    designs: dict[str, Any] = {e.name: e for e in like.encoders} if like else {}
    categories = max(1, list(schema.kinds.values()).count("category"))
    most = int(np.clip(_LEVEL_BUDGET // (len(dataset) * categories), *_LEVELS))
    outcomes = _outcomes(dataset)

    def fitted(name: str, kind: Kind, column: Any) -> Encoder | str:
        design = designs.get(name)
        if kind == "category":
            design = design or CategoryEncoder.design(name, column, most, len(outcomes.values))
            return design if isinstance(design, str) else design.fit(column, outcomes)
        if not scale and kind in ("number", "boolean"):
            return NumberEncoder(name, continuous=False)
        ordered = as_numbers(np.sort(column))
        design = design or NumberEncoder.design(name, kind, ordered, schema.sentinels.get(name, ()))
        trend = _is_trend(name, schema)
        return design if isinstance(design, str) else design.fit(ordered, quantile, trend)

    columns = schema.columns(dataset.x)
    return {name: fitted(name, kind, columns[name]) for name, kind in schema.kinds.items()}


def _in_place(schema: Schema, encoders: tuple[Encoder, ...]) -> tuple[Encoder, ...]:
    """A design with an input for every column, and flags for all or for none."""
    flagged = {encoder.name for encoder in encoders if encoder.flag}
    padded = schema.kinds.keys() - flagged if flagged else set()
    return tuple(
        NumberEncoder(n, flag=n in flagged, padding=int(n in padded)) for n in schema.kinds
    )


def _is_trend(name: str, schema: Schema) -> bool:
    """New rows lie beyond the last one, where a network would extend any wiggle for ever."""
    return schema.kinds[name] == "date" or name in schema.time[:1]


def _outcomes(dataset: Dataset) -> Outcomes:
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    if dataset.classes is None or len(dataset.classes) <= 2:
        return Outcomes(dataset.codes[None], weights)
    sizes = np.bincount(dataset.codes, weights, len(dataset.classes))
    commonest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_STATISTICS])
    return Outcomes(dataset.codes == commonest[:, None], weights)


def _target_scale(dataset: Dataset) -> tuple[float, float]:
    """Plain moments: the loss then stays proportional to the squared error in the user's units."""
    spread = float(dataset.codes.std()) if np.ptp(dataset.codes) else 1.0
    if not 0 < spread < np.inf:
        raise InputError(f"The target {dataset.target!r} is too large or small to square.")
    return float(dataset.codes.mean()), spread
