"""Members' predictions for the rows that they did not train on."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec import structs

from jaxmlp.config import Config
from jaxmlp.metrics import Metric
from jaxmlp.models.calibration import Calibration, fit_offsets
from jaxmlp.training.conclusion import predictions_of
from jaxmlp.training.folds import Folds
from jaxmlp.training.members import Member, Outcome, Outcomes, Replica


class HeldOut:
    """The healthy `configs` on the same `replicas`, over the rows that all of them kept."""

    def __init__(
        self,
        folds: Folds,
        outcomes: Outcomes,
        configs: Sequence[Config],
        replicas: Sequence[Replica],
    ) -> None:
        numbers = sorted({replica.fold for replica in replicas})
        by_fold = [[replica for replica in replicas if replica.fold == n] for n in numbers]
        self._outcomes = {c: [outcomes[Member(c, r)] for r in replicas] for c in configs}
        self._arrays = {  # by configuration, fold and seed
            config: [[outcomes[Member(config, r)].held_out for r in fold] for fold in by_fold]
            for config in configs
            if not any(outcomes[Member(config, replica)].diverged for replica in replicas)
        }
        self._kept = [
            min((len(a) for own in self._arrays.values() for a in own[place]), default=0)  # type: ignore[arg-type]
            for place in range(len(numbers))
        ]
        kept = zip(numbers, self._kept, strict=True)
        self._offsets: dict[Config, tuple[float, ...] | None] = {}
        self.configs = list(self._arrays)
        self.rows = np.concatenate([folds.held_out[number][:count] for number, count in kept])
        self.truth = folds.data.codes[self.rows]
        self.weights = None if folds.data.weights is None else folds.data.weights[self.rows]

    def predictions(self, config: Config) -> np.ndarray:
        """(seeds, rows, classes) or (seeds, rows)."""
        folds = zip(self._arrays[config], self._kept, strict=True)
        parts = [np.stack([array[:count] for array in seeds]) for seeds, count in folds]  # type: ignore[index]
        return predictions_of(np.concatenate(parts, axis=1))

    def for_metric(self, config: Config, metric: Metric) -> np.ndarray:
        """`predictions`, under the threshold or the offsets that suit this configuration best."""
        predictions = self.predictions(config)
        if not metric.thresholded:
            return predictions
        if config not in self._offsets:
            mean = predictions.mean(axis=0)
            self._offsets[config] = fit_offsets(mean, self.truth, self.weights, metric)
        return Calibration(offsets=self._offsets[config]).tilt(predictions)

    def outcomes(self, config: Config, metric: Metric) -> list[Outcome]:
        """Its members' outcomes in order of fold, scored at any threshold that it would have."""
        own = self._outcomes[config]
        if not metric.thresholded or config not in self._arrays:
            return own
        predictions, edges = self.for_metric(config, metric), np.cumsum([0, *self._kept])
        weights = np.ones(len(self.rows)) if self.weights is None else self.weights
        folds = [slice(start, end) for start, end in pairwise(edges)]
        scores = np.ravel(
            [metric.score(predictions[:, f], self.truth[f], weights[f]) for f in folds]
        )
        return [structs.replace(o, score=float(s)) for o, s in zip(own, scores, strict=True)]

    def blended(self, weights: Mapping[Config, float]) -> np.ndarray:
        """(rows, classes) or (rows,)."""
        parts = (
            weight * self.predictions(config).mean(axis=0) for config, weight in weights.items()
        )
        return np.asarray(sum(parts)) / sum(weights.values())
