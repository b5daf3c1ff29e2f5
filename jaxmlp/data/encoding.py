"""The fitted step between a user's values and a network's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmlp.data import stored
from jaxmlp.data.array_encoder import ArrayEncoder
from jaxmlp.data.dataset import Dataset, Label, Task
from jaxmlp.data.schema import Schema
from jaxmlp.errors import InputError

if TYPE_CHECKING:
    from jaxmlp.data.tables.encoder import TableEncoder


@dataclass(frozen=True, repr=False)
class Encoding:
    """Turns features and targets into what a network takes. It is saved with the model."""

    encoder: "ArrayEncoder | TableEncoder"
    target: str
    classes: tuple[Label, ...] | None
    target_centre: float = 0.0
    target_spread: float = 1.0

    @classmethod
    def fit(cls, dataset: Dataset, scale: bool = True) -> "Encoding":
        """Learn the encoding from training rows. Without `scale`, numbers stay as they are."""
        if dataset.weights is not None and not dataset.weights.all():
            dataset = dataset.take(dataset.present())
        if not len(dataset):
            raise InputError("There are no training rows.")
        encoder: ArrayEncoder | TableEncoder
        if dataset.schema is None:
            kind = "raw" if not scale else "pixels" if dataset.images else "numbers"
            encoder = ArrayEncoder.fit(dataset.x, kind)
        else:
            from jaxmlp.data.tables import encoder as tables

            encoder = tables.TableEncoder.fit(dataset.x, dataset.schema, scale)
        if not encoder.width:
            raise InputError(f"No feature varies in the {len(dataset):,} training rows.")
        if dataset.classes is not None or not scale:
            return cls(encoder, dataset.target, dataset.classes)
        # Plain moments: the loss then stays proportional to the squared error in the user's units.
        spread = float(dataset.y.std()) if np.ptp(dataset.y) else 1.0
        if not 0 < spread < np.inf:
            raise InputError(f"The target {dataset.target!r} is too large or small to square.")
        return cls(encoder, dataset.target, None, float(dataset.y.mean()), spread)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def width(self) -> int:
        """How many numbers `features` makes of a row."""
        return self.encoder.width

    @property
    def inputs(self) -> int:
        """How many columns an array given to `features` must have."""
        return self.encoder.inputs

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns in use."""
        return self.encoder.columns

    @property
    def dropped(self) -> dict[str, str]:
        """The columns not in use, each with the reason."""
        return self.encoder.dropped

    @property
    def schema(self) -> Schema | None:
        return None if isinstance(self.encoder, ArrayEncoder) else self.encoder.schema

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the columns that training had, if it knew them."""
        return (
            self.encoder.names
            if isinstance(self.encoder, ArrayEncoder)
            else self.encoder.schema.names
        )

    @property
    def images(self) -> bool:
        return isinstance(self.encoder, ArrayEncoder) and self.encoder.kind == "pixels"

    def __repr__(self) -> str:
        return f"<Encoding: {len(self.columns):,} columns as {self.width:,} numbers, {self.task}>"

    def features(self, x: Any) -> np.ndarray:
        """Rows as float32 of shape (rows, width). A frame's columns are matched by name."""
        return self.encoder.encode(x)

    def targets(self, y: np.ndarray) -> np.ndarray:
        """A Dataset's `y` as int32 class indices, or as standardised float32."""
        if self.classes is not None:
            return np.asarray(y, np.int32)
        offsets = np.asarray(y, np.float64) - self.target_centre
        return (offsets / self.target_spread).astype(np.float32)

    def restore(self, outputs: Any) -> np.ndarray:
        """A regression network's outputs in the user's units, as float64."""
        return np.asarray(outputs, np.float64) * self.target_spread + self.target_centre

    def to_dict(self) -> dict[str, Any]:
        """The encoding as strict JSON."""
        target: dict[str, Any] = {"name": self.target}
        if self.classes is None:
            target |= {"centre": self.target_centre, "spread": self.target_spread}
        else:
            target |= {"classes": list(self.classes)}
        return {"features": self.encoder.to_dict(), "target": target}

    @classmethod
    def from_dict(cls, saved: Any) -> "Encoding":
        """The encoding that `to_dict` described."""
        try:
            features, target = (stored.typed(saved[key], dict) for key in ("features", "target"))
            encoder: ArrayEncoder | TableEncoder
            if features["kind"] == "table":
                from jaxmlp.data.tables import encoder as tables

                encoder = tables.TableEncoder.from_dict(features)
            else:
                encoder = ArrayEncoder.from_dict(features)
            name = stored.text(target["name"])
            if "classes" not in target:
                centre, spread = stored.number(target["centre"]), stored.positive(target["spread"])
                return cls(encoder, name, None, centre, spread)
            classes = stored.each(target["classes"], _label)
            stored.require(0 < len(classes) == len(set(classes)), "the classes are not distinct")
            return cls(encoder, name, classes)
        except KeyError as error:
            raise InputError(f"The saved encoding is damaged: it lacks {error}.") from error
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"The saved encoding is damaged: {error}.") from error


def _label(value: Any) -> Label:
    return stored.typed(value, str, int, float, bool)
