"""Training all the seeds of one configuration, and making a model of trained members."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from jaxmlp.config import Config, whole_number
from jaxmlp.data import Dataset, Task, as_dataset
from jaxmlp.errors import DivergedError, InputError
from jaxmlp.models.ensemble import Ensemble, History
from jaxmlp.models.part import Part
from jaxmlp.models.sizing import require_effective, require_suitable, suited
from jaxmlp.nets.architecture import architecture_of
from jaxmlp.nets.parameters import stacked
from jaxmlp.progress import announce
from jaxmlp.training.folds import Folds, Variant
from jaxmlp.training.members import Outcomes, Replica
from jaxmlp.training.packing import Request
from jaxmlp.training.trainer import open_trainer


def fit(
    data: Any,
    config: Config | None = None,
    *,
    task: Task | None = None,
    seeds: int = 10,
    seed: int = 0,
    monitor: Mapping[str, Any] | None = None,
    evaluate_every: float | None = None,
    network: Any = None,
    scale: bool = True,
    scheduler: Any = None,
    progress: bool = False,
) -> Ensemble:
    """Train one configuration from several seeds at once.

    Args:
        data: A Dataset or an (x, y) pair.
        config: By default `Config()`.
        task: By default, inferred from y.
        seeds: How many networks to train.
        seed: What their seeds derive from.
        monitor: Named sets of rows for `history` to follow; they affect nothing. "train" is a
            sample of 1,000 training rows unless it is given here.
        evaluate_every: Epochs between points of `history`, such as 0.5. By default they thin out.
        network: A Flax Linen module, or a `Network`, to train in place of the built-in MLP.
        scale: False leaves numbers as they are.
        scheduler: A Dask scheduler's address, or a client.
        progress: Whether to show a bar.

    Raises:
        DivergedError: If every seed diverged. Fewer are left out, and counted in `diverged`.

    >>> x = np.linspace(-1, 1, 200)[:, None]
    >>> model = fit((x, x[:, 0] ** 2), Config(hidden=16, epochs=50, learning_rate=0.01), seeds=3)
    >>> model.predict([[0.7]]).round(1)
    array([0.5])
    """
    if not isinstance(config, Config | None):
        raise InputError(f"config must be one Config, not a {type(config).__name__}.")
    if not isinstance(monitor, Mapping | None):
        raise InputError('monitor must name its sets of rows, as in {"test": (x, y)}.')
    config = config or Config()
    config = config if network is None else replace(config, network=network)
    require_effective([config])
    if evaluate_every is not None and not 0 < evaluate_every < np.inf:
        raise InputError(f"evaluate_every must be a number above 0, not {evaluate_every!r}.")
    if config.patience and evaluate_every not in (None, 1):
        raise InputError("Early stopping evaluates every epoch, so evaluate_every must be 1.")
    if "stopping" in (monitor or {}):
        raise InputError("The monitor name 'stopping' is taken by early stopping's rows.")
    rows = as_dataset(data, task=task)
    monitored = {name: as_dataset(other, like=rows) for name, other in (monitor or {}).items()}
    tell_notes(data, rows)
    for name, other in monitored.items():
        tell_notes((monitor or {})[name], other)
    folds = Folds(rows, scale=scale, monitored=monitored)
    return fit_folds(folds, config, seeds, seed, evaluate_every, scheduler, progress)


def tell_notes(given: Any, rows: Dataset) -> None:
    """Say how the rows were read and what the audit found, unless `read` has them already."""
    if not isinstance(given, Dataset) and rows.notes:
        announce("\n".join(rows.notes))


def fit_folds(
    folds: Folds,
    config: Config,
    seeds: int,
    seed: int,
    evaluate_every: float | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> Ensemble:
    """`fit`, on rows that are ready."""
    seeds, seed = whole_number("seeds", seeds), whole_number("seed", seed, least=0)
    config = suited(config, len(folds.data.present()))
    require_suitable([config], folds.data)
    folds = replace(folds, stopping_seed=seed if config.patience else None)
    wanted = {config: [Replica(0, seed, number) for number in range(seeds)]}
    with open_trainer(scheduler, progress) as trainer:
        request = Request(evaluate_every, keeps_weights=True)
        outcomes = trainer.train("Training", folds, wanted, request)
    return assemble(folds, outcomes, {config: 1.0})


def assemble(folds: Folds, outcomes: Outcomes, weights: Mapping[Config, float]) -> Ensemble:
    """The model in which each configuration's healthy members share its weight."""
    members = sorted((m for m in outcomes if m.config in weights), key=lambda m: m.replica)
    healthy = defaultdict(list)
    for member in members:
        if not outcomes[member].diverged:
            healthy[member.config].append(member)
    if not healthy:
        raise DivergedError("Training diverged from every seed. Try a lower learning rate.")
    configs = sorted(healthy, key=lambda config: (-weights[config], config.order()))
    total, parts = sum(weights[config] for config in configs), []
    for config in configs:
        layout = jax.tree.structure(architecture_of(config, folds.dimensions).shapes)
        for number, fold in enumerate(folds.encoded(Variant.of(config)).folds):
            if own := [outcomes[m].weights for m in healthy[config] if m.replica.fold == number]:
                share = weights[config] / total * len(own) / len(healthy[config])
                variables = jax.tree.unflatten(layout, stacked(own))
                parts.append(Part(config, fold.encoding, variables, share))

    heaviest = [outcomes[member] for member in healthy[configs[0]]]
    watched = folds.encoded(Variant.of(configs[0])).folds[0].watched(bool(configs[0].patience))
    loss = {n: np.array([o.curves.loss[:, i] for o in heaviest]) for i, n in enumerate(watched)}
    error = {n: np.array([o.curves.error[:, i] for o in heaviest]) for i, n in enumerate(watched)}
    diverged = len(members) - sum(map(len, healthy.values()))
    return Ensemble(
        tuple(parts), diverged=diverged, history=History(heaviest[0].epochs, loss, error)
    )
