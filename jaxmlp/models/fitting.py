"""Training all the seeds of one configuration."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxmlp.config import Config, whole_number
from jaxmlp.data import Dataset, Task, as_dataset
from jaxmlp.errors import DivergedError, InputError
from jaxmlp.models.ensemble import Ensemble, History
from jaxmlp.models.sizing import suited
from jaxmlp.nets.network import Network
from jaxmlp.training.corpus import corpus_to_fit
from jaxmlp.training.trainer import Trainer, open_trainer


def fit(
    data: Any,
    config: Config | None = None,
    *,
    task: Task | None = None,
    seeds: int = 10,
    seed: int = 0,
    monitor: Mapping[str, Any] | None = None,
    evaluate_every: float | None = None,
    network: Network | None = None,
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
        network: Other functions than the Flax MLP's to train.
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
    rows = as_dataset(data, task=task)
    config = suited(config or Config(), len(rows.present()))
    require_suitable([config], rows)
    if evaluate_every is not None and not 0 < evaluate_every < np.inf:
        raise InputError(f"evaluate_every must be a number above 0, not {evaluate_every!r}.")
    if config.patience and evaluate_every not in (None, 1):
        raise InputError("Early stopping evaluates every epoch, so evaluate_every must be 1.")
    if "stopping" in (monitor or {}):
        raise InputError("The monitor name 'stopping' is taken by early stopping's rows.")
    monitored = {name: as_dataset(other, like=rows) for name, other in (monitor or {}).items()}
    numbers = range(whole_number("seeds", seeds))
    with open_trainer(network, seed, scheduler, progress) as trainer:
        return fit_with(
            trainer, "Training", rows, config, numbers, scale, monitored, evaluate_every
        )


def fit_with(
    trainer: Trainer,
    title: str,
    rows: Dataset,
    config: Config,
    seeds: range,
    scale: bool,
    monitored: Mapping[str, Dataset] | None = None,
    evaluate_every: float | None = None,
) -> Ensemble:
    """`fit`, on checked arguments and a trainer that is already open."""
    corpus = corpus_to_fit(rows, monitored or {}, scale, bool(config.patience), trainer.seed)
    outcome = trainer.train(title, corpus, [config], seeds, evaluate_every)[config]
    healthy = ~outcome.diverged
    if not healthy.any():
        raise DivergedError("Training diverged from every seed. Try a lower learning rate.")
    loss, error = (
        dict(zip(outcome.monitors, np.moveaxis(curves, -1, 0), strict=True))
        for curves in np.moveaxis(outcome.readings[healthy], -1, 0)
    )
    return Ensemble(
        config,
        {
            name: array if healthy.all() else array[healthy]
            for name, array in outcome.params.items()
        },
        corpus.folds[0].encoding,
        trainer.network,
        int(outcome.diverged.sum()),
        History(outcome.epochs, loss, error),
    )


def require_suitable(configs: Iterable[Config], rows: Dataset) -> None:
    if rows.task == "regression" and any(config.label_smoothing for config in configs):
        raise InputError("label_smoothing is for classification. Set it to 0 for regression.")
