"""What a search found, in memory and as results.json and grid.csv."""

import csv
import io
import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmlp.config import Config, spell
from jaxmlp.errors import DivergedError, InputError
from jaxmlp.files import require_format, write_atomically, write_json
from jaxmlp.metrics import METRICS
from jaxmlp.models.evaluation import Evaluation
from jaxmlp.selection.trials import Trial, ranking

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from jaxmlp.models.ensemble import Ensemble

FORMAT = 1
RESULTS, GRID, REPORT = "results.json", "grid.csv", "report.pdf"


@dataclass(frozen=True, repr=False)
class SearchResult:
    """The fields of results.json, and the refitted model. `print` shows a table and a summary."""

    data: dict[str, Any]
    metric: str
    configurations: list[Trial]
    best: int | None  # None if every configuration diverged
    run: dict[str, Any]
    test: Evaluation | None = None  # these two only from `run`, which has test rows
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)  # {name: {metric: score}}
    model: "Ensemble | None" = None
    folder: Path | None = None

    @property
    def best_config(self) -> Config:
        if self.best is None:
            raise DivergedError("Every configuration diverged. Try lower learning rates.")
        return self.configurations[self.best].config

    @property
    def ensemble(self) -> "Ensemble":
        """The best configuration, refitted from fresh seeds on training and validation rows."""
        if self.model is None:
            rate = spell(self.best_config.learning_rate)
            raise DivergedError(f"Every seed of the refit diverged. Try a rate below {rate}.")
        return self.model

    @property
    def ranked(self) -> list[Trial]:
        """The configurations from best to worst; stopped and diverged ones last."""
        return [self.configurations[i] for i in ranking(self.configurations, METRICS[self.metric])]

    def rows(self) -> list[dict[str, Any]]:
        """The rows of grid.csv."""
        return [
            {
                "rank": rank,
                **asdict(trial.config),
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

    def plot(self, name: str = "ranking") -> "Figure":
        """One of the report's figures: ranking, effects, curves, confusion or predictions."""
        from jaxmlp.report.document import chart_makers

        if name not in (makers := chart_makers(self)):
            raise InputError(f"This result has no {name!r} figure. It has: {', '.join(makers)}.")
        return makers[name]()

    def write_report(self, folder: str | PathLike[str] | None = None) -> Path | None:
        """Write report.pdf and figures/, by default in the run's folder, and give the PDF's path.

        Without typst installed there are only the figures, and no path.
        """
        from jaxmlp.report.document import write_report

        if (place := folder or self.folder) is None:
            raise InputError("This result has no run folder, so name one: write_report('report').")
        return write_report(self, Path(place))

    def __repr__(self) -> str:
        from jaxmlp.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from jaxmlp.report.terminal import as_html

        return as_html(self)


def write_results(result: SearchResult, folder: Path) -> None:
    """results.json comes last: it is what marks a run as finished."""
    rows, table = result.rows(), io.StringIO()
    writer = csv.DictWriter(table, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(folder / GRID, table.getvalue().encode())
    record = {
        "format": FORMAT,
        "data": result.data,
        "metric": result.metric,
        "best": result.best,
        "test": result.test and asdict(result.test),
        "baselines": result.baselines,
        "run": result.run,
        "configurations": [vars(t) | {"config": vars(t.config)} for t in result.configurations],
    }
    write_json(folder / RESULTS, record)


def read_results(folder: Path) -> SearchResult:
    """A finished run's result, without its model."""
    path = folder / RESULTS
    if not path.is_file():
        raise InputError(f"{folder} holds no finished run: it has no {RESULTS}.")
    try:
        record = json.loads(path.read_bytes())
        require_format(path, record.pop("format"), FORMAT)
        trials: list[dict[str, Any]] = [
            _with_tuples(t) | {"config": Config(**t["config"])} for t in record["configurations"]
        ]
        record["configurations"] = [Trial(**trial) for trial in trials]
        record["test"] = record["test"] and Evaluation(**_with_tuples(record["test"]))
        return SearchResult(**record, folder=folder)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or not a search's results: {error}.") from error


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: tuple(v) if k.startswith("interval") and v else v for k, v in fields.items()}
