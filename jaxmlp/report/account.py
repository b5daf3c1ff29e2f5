"""What the search report says beyond the summary: the data, the procedure and the details."""

from typing import Any

import numpy as np

from jaxmlp.config import AXES, spell
from jaxmlp.metrics import metrics_like
from jaxmlp.models.evaluation import Evaluation
from jaxmlp.report.grid_charts import scores_by_value
from jaxmlp.report.labels import legible, listing
from jaxmlp.report.summary import summary
from jaxmlp.report.words import (
    blend_parts,
    compared_axes,
    count,
    describe,
    named,
    ranking_table,
    repeats,
    shown_axes,
    span,
    tabulated_axes,
    validation_set,
)
from jaxmlp.selection.results import Results

MOST_NOTES = 20
FEW_CLASSES = 3


def account(result: Results) -> dict[str, Any]:
    """The content of search.typ."""
    run, trials = result.run, result.configurations
    return {
        "name": legible(result.data["name"], 40),
        "subtitle": f"{result.data['task'].capitalize()}, {count(len(trials), 'configuration')}, "
        f"{repeats(result)} each",
        "summary": [legible(paragraph) for paragraph in summary(result)],
        "task": result.data["task"],
        "metric": result.scoring.label,
        "seeds": run["seeds"],
        "folds": result.data["folds"],
        "axes": [named(axis) for axis in tabulated_axes(result)],
        "portfolio": run["portfolio"],
        "blend": _blend(result),
        "importance": _importance(result),
        "data": _data(result),
        "notes": [legible(note, 600) for note in result.data["notes"][:MOST_NOTES]],
        "procedure": _procedure(result),
        "grid": _grid(result),
        "deep": next((spell(t.config.hidden) for t in trials if len(t.config.hidden) > 1), None),
        "effects": _effects(result),
        "raced": run["race"] and any(trial.stopped for trial in trials),
        "curves": describe(result.ranked[0].config, tabulated_axes(result)),
        "stops_early": bool(result.ranked[0].config.patience),
        "test": _test(result),
        "mistakes": _mistakes(result),
        "ranking": _ranking(result),
        "intervals": any(trial.interval for trial in trials),
        "command": run.get("command") and legible(run["command"]),
        "record": _record(result),
    }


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
    metric, run = result.scoring, result.run
    trained = f"Each configuration was trained from {count(run['seeds'], 'seed')}"
    if run["portfolio"]:
        trained = f"Each configuration that finished has {repeats(result)}, which were trained"
    steps = [
        f"{trained} and scored on {validation_set(result)}. A seed sets the first weights and the "
        "order of the rows. Features were encoded and scaled from the training rows alone."
    ]
    if any(trial.config.patience for trial in result.configurations):
        steps.append("Early stopping watched a slice of the training rows, not those that rank.")
    if any(trial.stopped for trial in result.configurations):
        steps.append("Configurations that fell behind were stopped, and have no score.")
    if result.best is not None and len(result.configurations) > 1:
        steps.append(
            f"The {'highest' if metric.higher_is_better else 'lowest'} mean {metric.label} won. "
            "A configuration is tied with it unless another beats it in a one-sided paired test, "
            "at 5% divided by the number of its rivals."
        )
    if result.blend:
        steps.append(f"The blend's weights minimise the held-out {metric.smooth.label}.")
    if (temperature := result.calibration.get("temperature", 1)) != 1:
        steps.append(
            f"Probabilities were calibrated on held-out rows: temperature {temperature:.2f}."
        )
    if result.test:
        which = "The blend's configurations were" if len(result.blend) > 1 else "The winner was"
        made = (
            f"{which} trained again, from {count(run['seeds'], 'fresh seed')}, "
            "on all but the test rows, and"
            if run["refit"]
            else "The model is the networks that were trained on the folds. It was"
        )
        steps.append(
            f"{made} tested once. Quote the test score: a winner's validation score tends to "
            "flatter it."
        )
    return steps


def _blend(result: Results) -> list[list[str]]:
    ranked, axes = result.ranked, shown_axes(result)
    return [
        [str(rank), f"{weight:.0%}", legible(describe(ranked[rank - 1].config, axes))]
        for rank, weight in blend_parts(result)
    ]


def _importance(result: Results) -> dict[str, str] | None:
    if not (found := result.importance):
        return None
    return {
        "rows": count(found["rows"], "test row"),
        "columns": count(len(found["columns"]), "column"),
    }


def _grid(result: Results) -> list[tuple[str, str]]:
    configs = [trial.config for trial in result.configurations]
    used = [axis for axis, declared in AXES.items() if any(map(declared.applies, configs))]
    values = {named(axis): list(scores_by_value(result, axis)) for axis in used}
    values = {axis.replace("hidden", "hidden widths"): v for axis, v in values.items()}
    for axis in ("network", "loss"):  # at their defaults, there is nothing to say
        if not any(getattr(config, axis) for config in configs):
            del values[axis]
    searched = [(axis.capitalize(), listing(v, 8)) for axis, v in values.items() if len(v) > 1]
    fixed = ", ".join(f"{axis} {v[0]}" for axis, v in values.items() if len(v) == 1)
    return searched + [("Fixed", fixed)] * bool(fixed)


def _effects(result: Results) -> list[list[str]]:
    """For each axis, its values with the best and the worst median; the widest gap first."""
    metric, rows = result.scoring, []
    for axis in compared_axes(result):
        scores = scores_by_value(result, axis)
        medians = sorted(
            ((float(np.median(s)), value) for value, s in scores.items() if s),
            reverse=metric.higher_is_better,
        )
        if len(medians) > 1:
            ends = [(value, metric.show(median)) for median, value in (medians[0], medians[-1])]
            rows.append((-abs(medians[0][0] - medians[-1][0]), [named(axis), *ends[0], *ends[1]]))
    return [row for _, row in sorted(rows)]


def _test(result: Results) -> dict[str, Any] | None:
    if (test := result.test) is None:
        return None
    chosen, blended = result.scoring, len(result.blend) > 1
    metrics = [metrics_like(chosen)[name] for name in test.metrics]
    networks = result.best_single if blended else test
    several = networks is not None and len(networks.scores) > 1

    def column(evaluation: Evaluation, key: str) -> dict[str, float]:
        return {name: scores[key] for name, scores in evaluation.metrics.items()}

    models = {"The saved model": column(test, "ensemble")}
    intervals = {"The saved model, over test rows": test.ensemble_interval}
    if networks and blended:
        models["Best single configuration"] = column(networks, "ensemble")
        intervals["Best single configuration, over test rows"] = networks.ensemble_interval
    if networks and several:
        models["One network (mean)"] = column(networks, "mean")
        intervals |= {
            "One network, over seeds, by Student's t": networks.interval,
            "One network, over seeds, by ±1.96 σ/√N": networks.interval_normal,
            "One network, over seeds and test rows": networks.interval_with_rows,
        }
    elif not test.seed_errors:  # format 1
        intervals["The saved model, over test rows"] = test.interval_with_rows
    models |= {f"{name.capitalize()} baseline": s for name, s in result.baselines.items()}
    spans = [[name, span(interval, chosen)] for name, interval in intervals.items() if interval]
    for name, verdict in result.verdicts.items():
        if verdict["interval"]:
            gap = " to ".join(map(chosen.show, verdict["interval"]))
            spans.append([f"The saved model less the {name} baseline, paired", gap])
    reliability = test.detail.get("reliability", {})
    return {
        "scores": [["Model", *(legible(metric.label, 30) for metric in metrics)]]
        + [
            [model, *(m.show(scores.get(m.name)) for m in metrics)]
            for model, scores in models.items()
        ],
        "intervals": spans and [[f"95% intervals of {legible(chosen.label, 30)}", ""], *spans],
        "positive": None if reliability.get("label") is None else legible(reliability["label"], 40),
        "all_classes": len(test.detail.get("curves", ())) >= len(result.data["classes"] or ()),
    }


def _mistakes(result: Results) -> list[list[str]]:
    """Where the confusion matrix is too large to read them off."""
    if result.test is None or len(result.data["classes"] or ()) <= FEW_CLASSES:
        return []
    return [
        [legible(m["true"], 40), legible(m["predicted"], 40), f"{m['rows']:,} of {m['of']:,}"]
        for m in result.test.detail["mistakes"]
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
