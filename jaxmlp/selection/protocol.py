"""The whole protocol, as `jaxmlp search` runs it: search, test once, and keep it in a folder."""

import shutil
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from jaxmlp.config import Config, whole_number
from jaxmlp.data import Splits, read
from jaxmlp.models.baselines import predict_baselines
from jaxmlp.models.ensemble import load
from jaxmlp.models.storage import FILE_NAME
from jaxmlp.progress import announce
from jaxmlp.selection.folder import PACKS, claimed, digest
from jaxmlp.selection.grids import Grid
from jaxmlp.selection.result import REPORT, RESULTS, SearchResult, read_results, write_results
from jaxmlp.selection.search import Question, answer, pose
from jaxmlp.training.store import Store
from jaxmlp.training.trainer import open_trainer


def run(
    data: Any = None,
    grid: Grid = None,
    *,
    out: str | PathLike[str] | None = None,
    metric: str | None = None,
    seeds: int = 10,
    seed: int = 0,
    race: bool = False,
    scheduler: Any = None,
    report: bool = True,
    progress: bool = True,
    command: str | None = None,
) -> SearchResult:
    """Search, refit, test, and write a run folder. Calling it again resumes, or just reloads.

    Args:
        data: What `read` returned, or anything it takes; by default MNIST.
        out: The run folder; by default `runs/NAME-HASH`, after the data and the settings.
        report: Whether to write report.pdf and figures/.
        command: How to repeat this run, for the record.

    The other arguments are as in `search`.
    """
    seed = whole_number("seed", seed, least=0)
    splits = data if isinstance(data, Splits) else read(data, seed=seed)
    question = pose(splits.train, splits.validation, grid, metric, seeds, seed, race)
    identity = _identity(question, splits, seed)
    default = Path("runs", f"{splits.name}-{digest(identity)[:8]}")
    folder = default if out is None else Path(out).expanduser()
    say = announce if progress else lambda message: None

    with claimed(folder, identity):
        if result := _finished(folder):
            say(f"{folder} holds this run, finished. Nothing is trained again.")
        else:
            if (folder / PACKS).exists():
                say(f"Continuing the run in {folder}.")
            with open_trainer(None, seed, scheduler, progress, Store(folder / PACKS)) as trainer:
                device, precision = trainer.executor.device.values()
                size = f"{len(question.configs):,} × {question.seeds:,} (configurations × seeds)"
                say(f"Training {size} on {device}, with {precision} matrix products.")
                result = _tested(answer(question, trainer), question, splits)
            result = replace(result, run=result.run | {"command": command}, folder=folder)
            if result.model:
                result.model.save(folder / FILE_NAME)
            (folder / REPORT).unlink(missing_ok=True)  # it would describe an earlier training
            write_results(result, folder)
        shutil.rmtree(folder / PACKS, ignore_errors=True)
        if report and not (folder / REPORT).exists():
            result.write_report()
    return result


def _identity(question: Question, splits: Splits, seed: int) -> dict[str, Any]:
    """All that decides the results, and nothing about where or in which order they are computed."""
    parts = splits.train, splits.validation, splits.test
    return {
        "data": digest([None if part is None else part.fingerprint() for part in parts]),
        "grid": digest([vars(config) for config in sorted(question.configs, key=Config.order)]),
        "metric": question.metric.name,
        "seeds": question.seeds,
        "seed": seed,
        "race": question.race,
    }


def _finished(folder: Path) -> SearchResult | None:
    if not (folder / RESULTS).exists():
        return None
    result = read_results(folder)
    if result.test is None:  # it diverged, and has no model
        return result
    return replace(result, model=load(folder)) if (folder / FILE_NAME).exists() else None


def _tested(result: SearchResult, question: Question, splits: Splits) -> SearchResult:
    data = result.data | {
        "name": splits.name,
        "rows": result.data["rows"] | {"test": len(splits.test)},
        "dropped": splits.dropped | result.data["dropped"],
        "notes": list(splits.notes),
    }
    if result.model is None:
        return replace(result, data=data)
    test = result.model.evaluate(splits.test, result.metric)
    rivals = predict_baselines(question.rows, question.splits, splits.test, question.metric)
    baselines = {name: rival.scores(splits.test, question.metric) for name, rival in rivals.items()}
    return replace(result, data=data, test=test, baselines=baselines)
