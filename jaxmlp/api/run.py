"""`jaxmlp.run`: all of `jaxmlp search`. Search, test once, and keep it in a folder."""

import math
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from jaxmlp.api.result import SearchResult
from jaxmlp.blas import one_blas_thread
from jaxmlp.collector import relaxed_collector
from jaxmlp.config import Config, whole_number
from jaxmlp.data import Splits, read
from jaxmlp.files import user_path
from jaxmlp.models.baselines import predict_baselines
from jaxmlp.models.storage import FILE_NAME
from jaxmlp.progress import announce
from jaxmlp.selection import format1
from jaxmlp.selection.assessment import Assessment, assess
from jaxmlp.selection.folder import PACKS, claimed, digest
from jaxmlp.selection.results import REPORT, RESULTS, read_results, write_results
from jaxmlp.selection.reuse import Inheritance, bequeath, inherit
from jaxmlp.selection.search import folds_of, run_search
from jaxmlp.selection.spec import GridLike, SearchOptions, SearchSpec, resolve
from jaxmlp.training.folds import Folds
from jaxmlp.training.hardware import usable_cores, why_on_cpu
from jaxmlp.training.program import code_digest
from jaxmlp.training.store import Store
from jaxmlp.training.trainer import Trainer, open_trainer

# What a time limit leaves for choosing and testing, and for the report.
TESTING_SHARE, TESTING_SECONDS, REPORT_SECONDS = 0.03, 0.4, 0.6


@relaxed_collector()
def run(
    data: Any = None,
    grid: GridLike = None,
    *,
    out: str | PathLike[str] | None = None,
    reuse: str | PathLike[str] | None = None,
    metric: Any = None,
    positive: Any = None,
    seeds: int | None = None,
    seed: int = 0,
    race: bool = False,
    trials: int | None = None,
    time_limit: float | None = None,
    blend: bool | None = None,
    network: Any = None,
    scheduler: Any = None,
    report: bool = True,
    progress: bool = True,
    command: str | None = None,
) -> SearchResult:
    """Search, test, and write a run folder. Calling it again resumes, or just reloads.

    Args:
        data: What `read` returned, or anything it takes; by default MNIST.
        out: The run folder; by default `runs/NAME-HASH`, after the data and the settings.
        reuse: An earlier run on the same data, whose networks need not be trained again.
        report: Whether to write report.pdf and figures/.
        command: How to repeat this run, for the record.

    The other arguments are as in `search`.
    """
    started, seed = time.monotonic(), whole_number("seed", seed, least=0)
    splits = data if isinstance(data, Splits) else read(data, seed=seed)
    if splits is not data:
        announce("\n".join(splits.notes))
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
    )
    return run_with(
        splits,
        options,
        started,
        out=out,
        reuse=reuse,
        scheduler=scheduler,
        report=report,
        progress=progress,
        command=command,
    )


def run_with(
    splits: Splits,
    options: SearchOptions,
    started: float,
    *,
    out: str | PathLike[str] | None,
    reuse: str | PathLike[str] | None,
    scheduler: Any,
    report: bool,
    progress: bool,
    command: str | None,
) -> SearchResult:
    """`run`, with any time limit counted from the monotonic time `started`."""
    spec = resolve(splits.train, splits.validation, options)
    folds = folds_of(spec)
    identity = _identity(spec, folds, splits)
    named = None if out is None else user_path(out)
    folder = named or Path("runs", f"{splits.name}-{digest(identity)[:8]}")
    inheritance = Inheritance({}, 0) if reuse is None else inherit(user_path(reuse), identity)
    folder, identity = format1.finished_run(named, spec, splits) or (folder, identity)
    deadline = started + (1 - TESTING_SHARE) * (spec.time_limit or math.inf)
    deadline -= TESTING_SECONDS + report * REPORT_SECONDS
    say = announce if progress else lambda message: None

    with claimed(folder, identity):
        if _is_finished(folder):
            say(f"{folder} holds this run, finished. Nothing is trained again.")
            networks = [own.code for own in {config.network for config in spec.configs} if own]
            result = SearchResult.load(folder, networks or None)
        else:
            if (folder / PACKS).exists():
                say(f"Continuing the run in {folder}.")
            with open_trainer(scheduler, progress) as trainer:
                trainer.store, trainer.reusable = Store(folder / PACKS), inheritance.outcomes
                say(_opening(spec, trainer.device(folds, spec.members)))
                if scheduler is None and (why := why_on_cpu()):
                    say(why)
                results, predictions = _search_and_test(
                    spec, folds, splits, trainer, deadline, report
                )
            facts = {"command": command, "earlier_looks": inheritance.looks}
            result = SearchResult.of(replace(results, run=results.run | facts, folder=folder))
            if result.model:
                result.model.save(folder / FILE_NAME)
            bequeath(folder, inheritance.outcomes | trainer.known)
            (folder / REPORT).unlink(missing_ok=True)  # it would describe an earlier training
            write_results(result, folder, predictions)
        shutil.rmtree(folder / PACKS, ignore_errors=True)
        if report and not (folder / REPORT).exists():
            result.write_report()
    return result


@one_blas_thread()
def _search_and_test(
    spec: SearchSpec, folds: Folds, splits: Splits, trainer: Trainer, deadline: float, report: bool
) -> Assessment:
    # The baselines use a core that compiling leaves idle. If there is none they wait, because their
    # imports would hold up the tracing that comes first.
    pool, programs = ThreadPoolExecutor(1), trainer.programs(folds, spec.members)
    if len(set(programs.values())) >= usable_cores():
        pool.submit(trainer.under_way.wait)
    baselines = pool.submit(predict_baselines, spec.rows, spec.splits, splits.test, spec.metric)
    if report:  # Matplotlib takes longer to import than to draw
        pool.submit(import_module, "jaxmlp.report.document")
    pool.shutdown(wait=False)
    try:
        found = run_search(spec, folds, trainer, deadline)
    except BaseException:
        baselines.cancel()
        raise
    finally:
        trainer.under_way.set()
    return assess(found, spec.metric, splits, baselines.result())


def _identity(spec: SearchSpec, folds: Folds, splits: Splits) -> dict[str, Any]:
    """All that decides the results, and nothing about where or in which order they are computed."""
    configs = sorted(spec.configs, key=Config.order)
    own = [config for config in configs if config.network or not isinstance(config.optimizer, str)]
    return {
        "data": digest([part and part.fingerprint() for part in (splits.train, splits.validation)]),
        "test": splits.test.fingerprint(),
        "grid": digest([{name: c.to_dict()[name] for name in c.changed()} for c in configs]),
        "code": digest([code_digest(c, folds.dimensions) for c in own]) if own else None,
        "metric": spec.metric_identity,
        "positive": spec.metric.positive,
        "seeds": spec.scores_each,
        "seed": spec.seed,
        "race": spec.race,
        "blend": spec.blend,
        "time_limit": spec.time_limit,
    }


def _is_finished(folder: Path) -> bool:
    if not (folder / RESULTS).exists():
        return False
    return (folder / FILE_NAME).exists() or read_results(folder).test is None  # if all diverged


def _opening(spec: SearchSpec, facts: dict[str, str]) -> str:
    device, precision = facts["device"], facts["matmul_precision"]
    if spec.time_limit:
        what = f"for about {spec.time_limit:g} s"
    elif spec.finishers:
        what = f"a portfolio of {len(spec.configs):,} configurations"
    else:
        what = f"{len(spec.configs):,} × {spec.seeds:,} (configurations × seeds)"
    return f"Training {what} on {device}, with {precision} matrix products."
