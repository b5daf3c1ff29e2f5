"""A search's result in plain words and rows of text, for the terminal and the PDF alike."""

from collections.abc import Iterable, Sequence
from typing import Literal

from jaxmlp.config import AXES, Config, spell, varying
from jaxmlp.data.notes import count
from jaxmlp.escapes import printable
from jaxmlp.metrics import Metric
from jaxmlp.selection.results import Results
from jaxmlp.selection.trials import Trial
from jaxmlp.stats import Interval

Method = Literal["t", "normal"]
MAIN_AXES = ("hidden", "activation", "learning_rate", "epochs")
TELLING = "loss", "patience", "hidden", "optimizer", "embedding_scale", "epochs"
MOST_TABULATED = 3  # axes in a portfolio's table; grid.csv has them all


def span(interval: Interval | None, metric: Metric) -> str:
    return "–" if interval is None else " to ".join(map(metric.show, metric.clip(interval)))


def named(axis: str) -> str:
    return axis.replace("_", " ")


def brief(value: object) -> str:
    """An axis's value, without a sampled number's many digits."""
    return f"{value:.4g}" if isinstance(value, float) else spell(value)


def setting(config: Config, axis: str) -> str:
    """A configuration's value on an axis, or a dash where the axis changes nothing."""
    if not AXES[axis].applies(config):
        return "–"
    return "mlp" if axis == "network" and not config.network else brief(getattr(config, axis))


def describe(config: Config, axes: Iterable[str]) -> str:
    used = (axis for axis in axes if AXES[axis].applies(config))
    return ", ".join(f"{named(axis)} {setting(config, axis)}" for axis in used)


def shown_axes(result: Results) -> list[str]:
    """The axes that tell this search's configurations apart."""
    return varying(vars(trial.config) for trial in result.configurations) or list(MAIN_AXES)


def tabulated_axes(result: Results) -> list[str]:
    """Those to name a row by: all that the user chose, or the most telling of a portfolio's."""
    axes = shown_axes(result)
    if not result.run["portfolio"]:
        return axes
    return sorted(axes, key=lambda axis: (*TELLING, axis).index(axis))[:MOST_TABULATED]


def compared_axes(result: Results) -> list[str]:
    """Those whose effect can be read off. A portfolio changes many at once, and by design."""
    finished = sum(trial.mean is not None for trial in result.configurations)
    return [] if finished < 2 or result.run["portfolio"] else shown_axes(result)


def status(trial: Trial, best: Trial) -> str:
    if trial.diverged:
        return f"diverged ({trial.scores.count(None)}/{len(trial.scores)})"
    if trial.stopped:
        reached, whole = trial.stopped["epochs"], trial.config.epochs or 0
        return f"stopped (epoch {reached:g})" if reached < whole else "stopped"
    return "best" if trial is best else "tied" if trial.tied_with_best else ""


def ranking_table(result: Results, method: Method = "t") -> Sequence[list[str]]:
    """A header, then one row for each configuration, best first."""
    metric, axes, ranked = result.scoring, tabulated_axes(result), result.ranked
    interval = "95% interval" if method == "t" else "±1.96 σ/√N"
    shares = {rank: f"{weight:.0%}" for rank, weight in blend_parts(result)}
    header = ["#", *map(named, axes), *["blend"] * bool(shares), metric.label, interval, ""]
    return [header] + [
        [
            str(rank),
            *(printable(setting(trial.config, axis)) for axis in axes),
            *[shares.get(rank, "")] * bool(shares),
            metric.show(trial.mean),
            span(trial.interval if method == "t" else trial.interval_normal, metric),
            status(trial, ranked[0]),
        ]
        for rank, trial in enumerate(ranked, start=1)
    ]


def validation_set(result: Results) -> str:
    rows, folds = result.data["rows"], result.data["folds"]
    if folds > 1:
        return f"{folds}-fold cross-validation of {count(rows['train'], 'row')}"
    return count(rows["validation"], "validation row")


def repeats(result: Results) -> str:
    """What a configuration's scores are a mean over."""
    run = result.run
    return count(run["seeds"], "network" if run["portfolio"] else "seed")


def blend_parts(result: Results) -> list[tuple[int, float]]:
    """The rank and the weight of each configuration in a blend, heaviest first."""
    ranks = {id(trial): rank for rank, trial in enumerate(result.ranked, start=1)}
    return [
        (ranks[id(result.configurations[p["configuration"]])], p["weight"]) for p in result.blend
    ]


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"
