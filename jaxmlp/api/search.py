"""`jaxmlp.search`."""

import math
import time
from typing import Any

from jaxmlp.api.result import SearchResult
from jaxmlp.data import Task, as_dataset
from jaxmlp.models.fitting import tell_notes
from jaxmlp.selection.search import folds_of, run_search
from jaxmlp.selection.spec import GridLike, SearchOptions, resolve
from jaxmlp.training.trainer import open_trainer

TRAINING_SHARE = 0.96  # of a time limit; choosing takes the rest


def search(
    data: Any,
    grid: GridLike = None,
    *,
    validation: Any = None,
    task: Task | None = None,
    metric: Any = None,
    positive: Any = None,
    seeds: int | None = None,
    seed: int = 0,
    race: bool = False,
    trials: int | None = None,
    time_limit: float | None = None,
    blend: bool | None = None,
    network: Any = None,
    scale: bool = True,
    scheduler: Any = None,
    progress: bool = True,
) -> SearchResult:
    """Train configurations from several seeds, and make a model of the best, or a blend.

    Args:
        data: The training rows: a Dataset or an (x, y) pair.
        grid: Configs, a dict of axes, a TOML file or "thorough". By default one suited to the data.
        validation: Rows to choose on. By default they are split off, or five folds are used.
        metric: What to choose by: a name, or a function of (predictions, truth, weights). By
            default accuracy or RMSE.
        positive: The class that F1, ROC-AUC and average precision are about; by default the rarer.
        seeds: Networks for each configuration: 10 in a grid, and 5 in the default for tables.
        race: Whether to stop a grid's configurations that fall clearly behind.
        trials: How many configurations to sample.
        time_limit: Seconds to plan for.
        blend: Whether the model is a weighted blend of configurations. It is by default for a
            table with no grid.
        network: Your own Flax module or `Network`; or a list or dict of them, to compare.

    The other arguments are as in `fit`. Test afterwards, with `result.ensemble.evaluate(test)`.
    """
    started = time.monotonic()
    options = SearchOptions(
        grid,
        metric=metric,
        positive=positive,
        seeds=seeds,
        seed=seed,
        race=race,
        trials=trials,
        time_limit=time_limit,
        blend=blend,
        network=network,
        scale=scale,
    )
    train = as_dataset(data, task=task)
    tell_notes(data, train)
    held = None if validation is None else as_dataset(validation, like=train)
    if held is not None:
        tell_notes(validation, held)
    spec = resolve(train, held, options)
    deadline = started + TRAINING_SHARE * (spec.time_limit or math.inf)
    with open_trainer(scheduler, progress) as trainer:
        return SearchResult.of(run_search(spec, folds_of(spec), trainer, deadline).results)
