"""What the search report says beyond the summary: the data, the procedure and the details."""

from typing import Any

import numpy as np

from jaxmlp.config import AXES, spell
from jaxmlp.metrics import METRICS
from jaxmlp.report.grid_charts import scores_by_value
from jaxmlp.report.labels import distinct, legible, listing
from jaxmlp.report.words import (
    count,
    describe,
    ranking_table,
    shown_axes,
    span,
    summary,
    validation_set,
)
from jaxmlp.selection.results import Results

MOST_MISTAKES = 5
MOST_NOTES = 20


def account(result: Results) -> dict[str, Any]:
    """The content of search.typ."""
    run, trials = result.run, result.configurations
    return {
        "name": legible(result.data["name"], 40),
        "subtitle": f"{result.data['task'].capitalize()}, {count(len(trials), 'configuration')}, "
        f"{count(run['seeds'], 'seed')} each",
        "summary": summary(result),
        "task": result.data["task"],
        "metric": result.scoring.label,
        "seeds": run["seeds"],
        "folds": result.data["folds"],
        "axes": [_named(axis) for axis in shown_axes(result)],
        "data": _data(result),
        "notes": [legible(note, 600) for note in result.data["notes"][:MOST_NOTES]],
        "procedure": _procedure(result),
        "grid": _grid(result),
        "deep": next((spell(t.config.hidden) for t in trials if len(t.config.hidden) > 1), None),
        "effects": _effects(result),
        "raced": any(trial.stopped for trial in trials),
        "curves": describe(result.ranked[0].config, shown_axes(result)),
        "stops_early": bool(result.ranked[0].config.patience),
        "test": _test(result),
        "mistakes": _mistakes(result),
        "ranking": _ranking(result),
        "intervals": any(trial.interval for trial in trials),
        "command": run.get("command") and legible(run["command"]),
        "record": _record(result),
    }


def _named(axis: str) -> str:
    return axis.replace("_", " ")


def _data(result: Results) -> list[tuple[str, str]]:
    data = result.data
    parts = {"training": "train", "validation": "validation", "test": "test"}
    rows = (f"{n:,} for {use}" for use, part in parts.items() if (n := data["rows"][part]))
    facts = {"Rows": ", ".join(rows), "Target": legible(data["target"], 80)}
    if data["classes"]:
        sizes = " to ".join(f"{n:,}" for n in sorted({f(data["class_counts"]) for f in (min, max)}))
        facts["Classes"] = f"{len(data['classes']):,}, of {sizes} rows: {listing(data['classes'])}"
    facts["Features"] = f"{len(data['features']):,}: {listing(data['features'], 8)}"
    by_reason: dict[str, list[str]] = {}
    for column, reason in data["dropped"].items():
        by_reason.setdefault(reason, []).append(column)
    left_out = [
        ("" if row else "Left out", f"{listing(columns, 4)}: {legible(reason, 200)}")
        for row, (reason, columns) in enumerate(by_reason.items())
    ]
    return [*facts.items(), *left_out[:MOST_NOTES]]


def _procedure(result: Results) -> list[str]:
    metric, seeds = result.scoring, result.run["seeds"]
    steps = [
        f"Each configuration was trained from {count(seeds, 'seed')} and scored on "
        f"{validation_set(result)}. A seed sets the first weights and the order of the rows. "
        "Features were encoded and scaled from the training rows alone."
    ]
    if any(trial.config.patience for trial in result.configurations):
        steps.append("Early stopping watched a slice of the training rows, not those that rank.")
    if result.run["race"]:
        steps.append("Configurations that fell clearly behind were stopped, and have no score.")
    if result.best is not None and len(result.configurations) > 1:
        ties = (
            " A configuration is tied with it unless some other beats it in a one-sided paired "
            "t-test over seeds, at 5% divided by the number of its rivals."
        )
        steps.append(
            f"The {'highest' if metric.higher_is_better else 'lowest'} mean {metric.label} won."
            + (ties if seeds > 1 else "")
        )
    if result.test:
        steps.append(
            f"The winner was trained again, from {count(seeds, 'fresh seed')}, on all but the test "
            "rows, and tested once. Quote the test score: a winner's validation score tends to "
            "flatter it."
        )
    return steps


def _grid(result: Results) -> list[tuple[str, str]]:
    values = {_named(axis): list(map(spell, scores_by_value(result, axis))) for axis in AXES}
    values = {"hidden widths": values.pop("hidden")} | values
    searched = [(axis.capitalize(), listing(v)) for axis, v in values.items() if len(v) > 1]
    fixed = ", ".join(f"{axis} {v[0]}" for axis, v in values.items() if len(v) == 1)
    return searched + [("Fixed", fixed)] * bool(fixed)


def _effects(result: Results) -> list[list[str]]:
    """For each axis, its values with the best and the worst median; the widest gap first."""
    metric, rows = result.scoring, []
    for axis in shown_axes(result):
        scores = scores_by_value(result, axis)
        medians = sorted(
            ((float(np.median(s)), spell(value)) for value, s in scores.items() if s),
            reverse=metric.higher_is_better,
        )
        if len(medians) > 1:
            ends = [(value, metric.show(median)) for median, value in (medians[0], medians[-1])]
            rows.append((-abs(medians[0][0] - medians[-1][0]), [_named(axis), *ends[0], *ends[1]]))
    return [row for _, row in sorted(rows)]


def _test(result: Results) -> dict[str, Any] | None:
    if (test := result.test) is None:
        return None
    chosen = result.scoring
    several = len(test.scores) > 1
    own = {"One network (mean over seeds)": "mean", "Ensemble": "ensemble"}
    models = {
        **{
            model: {name: scores[key] for name, scores in test.metrics.items()}
            for model, key in (own if several else {"The network": "mean"}).items()
        },
        **{f"{name.capitalize()} baseline": s for name, s in result.baselines.items()},
    }
    intervals = {
        "Over seeds, by Student's t": test.interval,
        "Over seeds, by ±1.96 σ/√N": test.interval_normal,
        "Over seeds and test rows" if several else "Over test rows": test.interval_with_rows,
    }
    return {
        "model": "ensemble" if several else "network",
        "scores": [["Model", *(METRICS[name].label for name in test.metrics)]]
        + [
            [model, *(METRICS[name].show(scores.get(name)) for name in test.metrics)]
            for model, scores in models.items()
        ],
        "intervals": [[f"95% interval of one network's {'mean ' * several}{chosen.label}", ""]]
        + [[name, span(interval, chosen)] for name, interval in intervals.items() if interval],
    }


def _mistakes(result: Results) -> list[list[str]]:
    if result.test is None or "confusion" not in result.test.detail:
        return []
    confusion = result.test.detail["confusion"]
    labels, counts = distinct(confusion["labels"], 40), np.array(confusion["counts"])
    wrong = counts - np.diag(counts.diagonal())
    commonest = sorted(np.argwhere(wrong).tolist(), key=lambda cell: -wrong[*cell])
    return [
        [labels[true], labels[predicted], f"{wrong[true, predicted]:,} of {counts[true].sum():,}"]
        for true, predicted in commonest[:MOST_MISTAKES]
    ]


def _ranking(result: Results) -> list[list[str]]:
    """The terminal's table with both intervals, or with neither if there are none."""
    both = zip(ranking_table(result), ranking_table(result, "normal"), strict=True)
    intervals = any(trial.interval for trial in result.configurations)
    return [[*t[:-2], *[t[-2], normal[-2]] * intervals, t[-1]] for t, normal in both]


def _record(result: Results) -> list[tuple[str, str]]:
    run = result.run
    settings = {"metric": result.metric} | {name: run[name] for name in ("seeds", "seed", "race")}
    return [
        ("Settings", ", ".join(f"{name}={value!r}" for name, value in settings.items())),
        ("Versions", ", ".join(f"{name} {number}" for name, number in run["versions"].items())),
        ("Device", f"{run['device']}, with {run['matmul_precision']} matrix products"),
        ("Training time", f"{run['seconds']:,.1f} s, not counting any work before an interruption"),
    ]
