"""A search's arguments, checked and with nothing left to defaults."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from itertools import cycle, product
from os import PathLike
from typing import Any

import numpy as np

from jaxmlp.config import Config, grid, positive, read_axes, whole_number
from jaxmlp.data import Dataset, as_dataset, folds, require_trainable
from jaxmlp.data.schema.labels import meaning
from jaxmlp.data.splits import Split
from jaxmlp.errors import InputError, unknown
from jaxmlp.files import user_path
from jaxmlp.metrics import Metric, find_metric, rarer_class
from jaxmlp.models.sizing import require_effective, require_suitable, suited
from jaxmlp.selection.grids import default_axes, thorough_axes
from jaxmlp.selection.portfolio import portfolio_for, table_folds
from jaxmlp.training.members import Replica

GridLike = Iterable[Config] | Config | Mapping[str, Any] | str | PathLike[str] | None

GRID_SEEDS, PORTFOLIO_SEEDS = 10, 5
TIMED_TRIALS = 500  # the most that a time limit can buy
# These change every configuration of the default search. Any other axis replaces that search.
MODIFIERS = {"patience", "loss"}


@dataclass(frozen=True)
class SearchOptions:
    """What the user asked for; see `jaxmlp.search`."""

    grid: GridLike = None
    _: KW_ONLY
    axes: Mapping[str, Any] | None = None  # these override a named grid's
    metric: Any = None
    positive: Any = None
    seeds: int | None = None
    seed: int = 0
    race: bool = False
    trials: int | None = None
    time_limit: float | None = None
    blend: bool | None = None
    network: Any = None
    scale: bool = True


@dataclass(frozen=True)
class SearchSpec:
    rows: Dataset  # training and validation together
    splits: list[Split]
    configs: list[Config]
    metric: Metric
    seeds: int  # on each fold
    seed: int
    race: bool
    blend: bool
    time_limit: float | None
    scale: bool
    finishers: int | None  # of a portfolio, whose other configurations are only screened
    refits: bool  # or else the model is the networks that were trained on the folds

    @property
    def replicas(self) -> list[Replica]:
        folds, numbers = range(len(self.splits)), range(self.seeds)
        return [Replica(fold, self.seed, number) for fold in folds for number in numbers]

    @property
    def members(self) -> dict[Config, list[Replica]]:
        return dict.fromkeys(self.configs, self.replicas)

    @property
    def scores_each(self) -> int:
        """A grid's score is a seed's mean over the folds, and a portfolio's is one network's."""
        return len(self.replicas) if self.finishers else self.seeds

    @property
    def metric_identity(self) -> str:
        """Its name; and for a user's own, its score of fixed guesses, which an edit changes."""
        if self.metric.is_built_in:
            return self.metric.name
        rng, truth = np.random.default_rng(0), self.rows.codes[self.splits[0][1]]
        classes = np.ones(len(self.rows.classes or ()))
        guesses = rng.dirichlet(classes, len(truth)) if len(classes) else rng.permutation(truth)
        return f"{self.metric.name} {self.metric.sign * self.metric.score(guesses, truth):.6g}"


def resolve(train: Dataset, validation: Any, options: SearchOptions) -> SearchSpec:
    seed = whole_number("seed", options.seed, least=0)
    time_limit = None if options.time_limit is None else positive("time_limit", options.time_limit)
    trials = None if options.trials is None else whole_number("trials", options.trials)
    given, thorough = _given(options)
    default = isinstance(given, Mapping) and set(given) <= MODIFIERS
    uses_portfolio = (default or thorough) and not train.images and options.network is None

    rows, splits = _split(train, validation, seed, uses_portfolio)
    size, finishers = max(len(fitted) for fitted, _ in splits), None
    if uses_portfolio:
        count = trials or (TIMED_TRIALS if time_limit else None)
        portfolio = portfolio_for(rows, size, seed, thorough, count)
        configs = _overridden(portfolio.configs, given, seed, sampled=thorough)
        finishers = portfolio.finishers
    elif isinstance(given, Mapping):
        usual_axes = default_axes(rows, size, options.network is None) if default else {}
        built_in = thorough_axes(rows) if thorough else usual_axes
        network = {} if options.network is None else {"network": options.network}
        configs = grid(trials, seed, **{**built_in, **given, **network})
        if not default:
            require_effective(configs)
    else:
        configs = _listed(given, options)

    metric = _metric(rows, options)
    if metric.loss not in ("squared", "cross_entropy"):
        configs = [replace(config, loss=config.loss or metric.loss) for config in configs]
    configs = list(dict.fromkeys(suited(config, size) for config in configs))
    require_suitable(configs, rows)

    usual = PORTFOLIO_SEEDS if uses_portfolio else GRID_SEEDS
    seeds = whole_number("seeds", usual if options.seeds is None else options.seeds)
    if options.race and seeds < 2:
        raise InputError("A race compares seeds in pairs, so it needs at least 2 seeds.")
    return SearchSpec(
        rows,
        splits,
        configs,
        metric,
        seeds=math.ceil(seeds / len(splits)) if uses_portfolio else seeds,
        seed=seed,
        race=options.race,
        blend=uses_portfolio if options.blend is None else options.blend,
        time_limit=time_limit,
        scale=options.scale,
        finishers=finishers,
        # Folds' networks would miss given validation rows, and in time order the latest ones.
        refits=not uses_portfolio or validation is not None or rows.times is not None,
    )


def _given(options: SearchOptions) -> tuple[Any, bool]:
    """The axes or the Configs that were named, and whether they add to the thorough grid."""
    given, axes = options.grid, dict(options.axes or {})
    if isinstance(given, str) and given == "thorough":
        return axes, True
    if isinstance(given, str | PathLike):
        given = read_axes(user_path(given))
    return ({**(given or {}), **axes} if isinstance(given, Mapping | None) else given), False


def _overridden(
    configs: list[Config], axes: Mapping[str, Any], seed: int, sampled: bool
) -> list[Config]:
    """Each configuration with every combination of these axes' values, or with a sample of one."""
    values = grid(len(configs) if sampled else None, seed, **axes)
    pairs = zip(configs, cycle(values)) if sampled else product(configs, values)
    return [replace(c, **{name: getattr(own, name) for name in axes}) for c, own in pairs]


def _listed(given: Any, options: SearchOptions) -> list[Config]:
    configs = list(given) if isinstance(given, Iterable) else [given]
    if not configs or not all(isinstance(config, Config) for config in configs):
        raise InputError("A grid is a list of Configs, a dict of axes, a TOML file or 'thorough'.")
    if options.trials is not None:
        raise InputError("trials samples a dict of axes. For Configs, use grid(trials=...).")
    if options.network is not None:
        networks = [config.network for config in grid(network=options.network)]
        configs = [replace(config, network=network) for network in networks for config in configs]
    require_effective(configs)
    named = {(axis, getattr(c, axis)) for c in configs for axis in ("network", "optimizer")}
    if len({(axis, str(value)) for axis, value in named}) < len(named):
        raise InputError(
            "Two networks or optimisers have the same name. Name them, as in "
            "grid(optimizer={'slow': optax.lion(1e-4), 'fast': optax.lion(1e-3)})."
        )
    return configs


def _split(
    train: Dataset, validation: Any, seed: int, uses_portfolio: bool
) -> tuple[Dataset, list[Split]]:
    if validation is None:
        return train, table_folds(train, seed) if uses_portfolio else folds(train, seed)
    require_trainable(train, 2)
    rows = train.concat(as_dataset(validation, like=train))
    present = rows.present()
    return rows, [(present[present < len(train)], present[present >= len(train)])]


def _metric(rows: Dataset, options: SearchOptions) -> Metric:
    labels, index = [str(label) for label in rows.classes or ()], None
    if options.positive is not None:
        # A file may spell the class True as `true`, and 1 as `1.0`.
        named = str(options.positive)
        alike = [label for label in labels if meaning(label) == meaning(named)]
        if labels and not alike:
            raise unknown("positive class", options.positive, labels)
        index = labels.index(named if named in labels else alike[0]) if labels else 0
    elif len(labels) == 2:
        index = getattr(options.metric, "positive", None)
        index = rarer_class(rows.codes, rows.weights) if index is None else index
    return find_metric(options.metric, rows.task, index, len(labels))
