"""What a search found, in memory and as results.json and grid.csv."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from jaxmlp.config import Config, Custom, spell
from jaxmlp.errors import DivergedError, InputError
from jaxmlp.files import require_format, write_atomically, write_json
from jaxmlp.formulas import protect
from jaxmlp.metrics import METRICS, Metric
from jaxmlp.models.diagnostics import commonest_mistakes
from jaxmlp.models.evaluation import Evaluation
from jaxmlp.selection.trials import Trial, ranking

if TYPE_CHECKING:
    import pandas as pd

    from jaxmlp.models.ensemble import Ensemble

FORMAT = 2
RESULTS, GRID, REPORT = "results.json", "grid.csv", "report.pdf"
TEST_PREDICTIONS = "test_predictions.csv"


@dataclass(frozen=True, repr=False)
class Results:
    """The fields of results.json, and the model."""

    data: dict[str, Any]
    metric: str
    configurations: list[Trial]
    best: int | None  # None if every configuration diverged
    run: dict[str, Any]
    higher_is_better: bool = True
    blend: list[dict[str, Any]] = field(default_factory=list)  # {configuration: index, weight}
    positive: Any = None  # the label that F1, ROC-AUC and a threshold are about
    calibration: dict[str, Any] = field(default_factory=dict)  # {temperature, threshold, offsets}
    # The next five come only from `run`, which has test rows.
    test: Evaluation | None = None
    best_single: Evaluation | None = None  # beside a blend: the best configuration's networks
    importance: dict[str, Any] | None = None  # see `permutation_importance`
    verdicts: dict[str, dict[str, Any]] = field(default_factory=dict)  # the lead over each baseline
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)  # {name: {metric: score}}
    model: "Ensemble | None" = None
    folder: Path | None = None

    @property
    def scoring(self) -> Metric:
        """The metric. Of a user's own, results keep only the name and the direction."""
        own = Metric(self.metric, _not_kept, self.data["task"], self.higher_is_better)
        index = None if self.positive is None else self.data["classes"].index(self.positive)
        return replace(METRICS.get(self.metric, own), positive=index)

    @property
    def best_config(self) -> Config:
        if self.best is None:
            raise DivergedError("Every configuration diverged. Try lower learning rates.")
        return self.configurations[self.best].config

    @property
    def ensemble(self) -> "Ensemble":
        """The model: the best configuration's networks, or the blend."""
        if self.model is None:
            rate = spell(self.best_config.learning_rate)
            raise DivergedError(f"Every seed of the refit diverged. Try a rate below {rate}.")
        return self.model

    @property
    def ranked(self) -> list[Trial]:
        """The configurations from best to worst; stopped and diverged ones last."""
        return [self.configurations[i] for i in ranking(self.configurations, self.scoring)]

    def rows(self) -> list[dict[str, Any]]:
        """The rows of grid.csv."""
        return [
            {
                "rank": rank,
                **{
                    k: v.name if isinstance(v, Custom) else v for k, v in vars(trial.config).items()
                },
                "hidden": spell(trial.config.hidden),
                "parameters": trial.parameters,
                "mean": trial.mean,
                **dict(zip(("low", "high"), trial.interval or (None, None), strict=True)),
                "tied_with_best": trial.tied_with_best,
                "diverged": trial.diverged,
                "stopped": trial.stopped is not None,
                **{f"seed_{number}": score for number, score in enumerate(trial.scores)},
            }
            for rank, trial in enumerate(self.ranked, start=1)
        ]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each configuration, best first."""
        import pandas as pd

        return pd.DataFrame(self.rows()).set_index("rank")


def write_results(result: Results, folder: Path, predictions: dict[str, Any] | None = None) -> None:
    """results.json comes last: it is what marks a run as finished."""
    rows = result.rows()
    _write_csv(folder / GRID, {name: [row[name] for row in rows] for name in rows[0]})
    if predictions:
        _write_csv(folder / TEST_PREDICTIONS, {n: c.tolist() for n, c in predictions.items()})
    record = {
        "format": FORMAT,
        "data": result.data,
        "metric": result.metric,
        "higher_is_better": result.higher_is_better,
        "best": result.best,
        "blend": result.blend,
        "test": result.test and asdict(result.test),
        "best_single": result.best_single and asdict(result.best_single),
        "positive": result.positive,
        "calibration": result.calibration,
        "baselines": result.baselines,
        "verdicts": result.verdicts,
        "importance": result.importance,
        "run": result.run,
        "configurations": [vars(t) | {"config": t.config.to_dict()} for t in result.configurations],
    }
    write_json(folder / RESULTS, record)


def _write_csv(path: Path, columns: dict[str, list[Any]]) -> None:
    """Without pandas, which a search of images would import for this alone."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    # A carriage return in a cell is sure to be quoted only if lines end with one.
    ending = "\r\n" if any(isinstance(v, str) and "\r" in v for r in rows for v in r) else "\n"
    table = io.StringIO()
    csv.writer(table, lineterminator=ending).writerows(
        [protect(value) if isinstance(value, str) else value for value in row] for row in rows
    )
    write_atomically(path, table.getvalue().encode())


def read_results(folder: Path) -> Results:
    """A finished run's result, without its model."""
    path = folder / RESULTS
    if not path.is_file():
        raise InputError(f"{folder} holds no finished run: it has no {RESULTS}.")
    try:
        record = json.loads(path.read_bytes())
        require_format(path, record["format"], FORMAT)
        if record.pop("format") == 1:
            record = _from_format_1(record)
        trials: list[dict[str, Any]] = [
            _with_tuples(t) | {"config": Config(**t["config"])} for t in record["configurations"]
        ]
        record["configurations"] = [Trial(**trial) for trial in trials]
        for key in ("test", "best_single"):
            record[key] = record[key] and Evaluation(**_with_tuples(record[key]))
        return Results(**record, folder=folder)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or not a search's results: {error}.") from error


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    run = {"portfolio": False, "refit": True, "time_limit": None, "untried": 0, "earlier_looks": 0}
    for trial in record["configurations"]:
        if trial["stopped"]:
            trial["stopped"]["folds"] = record["data"]["folds"]
    direction = METRICS[record["metric"]].higher_is_better
    if confusion := (record["test"] or {}).get("detail", {}).get("confusion"):
        counts = np.array(confusion["counts"])
        truth, chosen = (np.repeat(side, counts[counts > 0]) for side in counts.nonzero())
        record["test"]["detail"]["mistakes"] = commonest_mistakes(
            truth, chosen, confusion["labels"]
        )
    return record | {"best_single": None, "higher_is_better": direction, "run": run | record["run"]}


def _not_kept(*arrays: Any) -> float:
    raise InputError("Results do not keep a metric's code. Pass the function again.")


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: tuple(v) if "interval" in k and v else v for k, v in fields.items()}
