"""A search's answer, as short paragraphs that a beginner can read."""

from typing import Any

import numpy as np

from jaxmlp.config import AXES
from jaxmlp.data.notes import count, listing
from jaxmlp.escapes import printable
from jaxmlp.metrics import METRICS
from jaxmlp.models.evaluation import Evaluation
from jaxmlp.report.words import (
    MAIN_AXES,
    Method,
    blend_parts,
    brief,
    compared_axes,
    describe,
    named,
    p_value,
    shown_axes,
    span,
    tabulated_axes,
    validation_set,
)
from jaxmlp.selection.results import Results
from jaxmlp.selection.trials import Trial
from jaxmlp.stats import LEVEL

UNBALANCED = 2  # times as many rows in the commonest class as in the rarest
MOST_PARTS = 8
BASELINES = {
    "constant": "a constant guess",
    "linear": "a linear model",
    "boosting": "gradient boosting",
}


def summary(result: Results, method: Method = "t") -> list[str]:
    """The saved model's score comes first, then how it stands, and then how it was chosen."""
    if result.best is None:
        return ["Every configuration diverged, so there is no model. Try lower learning rates."]
    best, test = result.configurations[result.best], result.test
    choice = _sentences(_choice(result, best), _edges(result, best), _left_out(result))
    chosen = [_blend(result), choice]
    if test is None:
        paragraphs = [*chosen, _threshold(result)]
    else:
        paragraphs = [
            _saved_model(result, test),
            _earlier_looks(result),
            _baselines(result),
            _sentences(_threshold(result), _imbalance(result, test)),
            *chosen,
            _single_networks(result, test, method),
        ]
    return [printable(text) for text in paragraphs if text]


def _saved_model(result: Results, test: Evaluation) -> str:
    metric, rows = result.scoring, result.data["rows"]
    if test.ensemble is None or np.isnan(test.ensemble):
        return _sentences(f"The test rows give no {metric.label}.", _scarce_classes(result, test))
    text = (
        f"The saved model's test {metric.label} is {metric.show(test.ensemble)}, "
        f"on {count(rows['test'], 'row')} that played no part in making it."
    )
    if scarce := _scarce_classes(result, test):
        text += f" {scarce}"
    if test.ensemble_interval:
        expected = span(test.ensemble_interval, metric)
        text += f" On new data of this kind expect {expected} (95% interval)."
    elif test.seed_errors and not scarce:  # format 1 did not record the interval
        text += (
            " These rows cannot support an interval: they are too few, or come in too few groups, "
            "or one or two large errors decide the score."
        )
    if result.data.get("split_by_time"):
        text += " That holds for times like the test's own: later ones may drift further."
    return text


def _scarce_classes(result: Results, test: Evaluation) -> str:
    """Those that the score should be about, and that the test rows all but lack."""
    metric, confusion = result.scoring, test.detail.get("confusion")
    if not confusion or not (metric.takes_positive or metric.name == "balanced_accuracy"):
        return ""
    sizes = dict(zip(confusion["labels"], np.sum(confusion["counts"], axis=1), strict=True))
    if metric.takes_positive and len(sizes) > 2 and result.positive is not None:
        sizes = {result.positive: sizes[result.positive]}
    if absent := [repr(label) for label, size in sizes.items() if not size]:
        return f"No test row has the label {listing(absent)}, so the test says nothing of that."
    if len(sizes) <= 2 and (lone := [label for label, size in sizes.items() if size == 1]):
        return f"Only one test row has the label {lone[0]!r}, which is too few to judge by."
    return ""


def _earlier_looks(result: Results) -> str:
    if not (looks := result.run["earlier_looks"]):
        return ""
    return (
        f"These test rows have been looked at before, by {count(looks, 'earlier run')}. If those "
        "scores guided this search, its test score flatters it."
    )


def _baselines(result: Results) -> str:
    if not result.baselines or not result.test or not np.isfinite(result.test.ensemble or 0):
        return ""
    metric = result.scoring
    (first, score), *rest = (
        (BASELINES[name], metric.show(scores[result.metric]))
        for name, scores in result.baselines.items()
    )
    scores = _joined([f"{first} scores {score}", *map(" ".join, rest)])
    return f"On the same rows, {scores}. {_verdict(result)}".rstrip()


def _verdict(result: Results) -> str:
    """To be better than all, it must beat each: that needs no correction for their number."""
    if not (verdicts := result.verdicts):
        return ""
    leads = {name: result.scoring.sign * v["difference"] for name, v in verdicts.items()}
    clear = {name for name, verdict in verdicts.items() if verdict["p_value"] < 1 - LEVEL}
    worse = [name for name in clear if leads[name] < 0]
    unbeaten = [name for name in verdicts if name not in clear]
    if not worse and not unbeaten:
        which = {1: "that", 2: "both"}.get(len(verdicts), "all three")
        largest = p_value(max(verdict["p_value"] for verdict in verdicts.values()))
        return f"The MLP is clearly better than {which} (paired test, {largest})."
    rival = min(worse or unbeaten, key=leads.__getitem__)
    evidence = f"{BASELINES[rival]} (paired test, {p_value(verdicts[rival]['p_value'])})"
    if worse:
        return f"The MLP is worse than {evidence}: use that instead."
    return f"The gap to {evidence} could be luck, so this test does not show that an MLP is needed."


def _threshold(result: Results) -> str:
    metric, positive, threshold = (
        result.scoring,
        result.positive,
        result.calibration.get("threshold"),
    )
    if threshold is not None:
        return (
            f"It predicts {positive!r} where that class's probability is above {threshold:.3g}, "
            f"a threshold fitted for {metric.label} on held-out rows."
        )
    sentences = []
    if metric.takes_positive:
        averaged = f"The {metric.label} is a mean over the classes."
        sentences.append(averaged if positive is None else f"The positive class is {positive!r}.")
    if result.calibration.get("offsets"):
        sentences.append(
            f"It chooses a class with offsets fitted for {metric.label} on held-out rows, so not "
            "always the likeliest."
        )
    return " ".join(sentences)


def _imbalance(result: Results, test: Evaluation) -> str:
    counts = np.array(result.data["class_counts"] or [1])
    if result.metric != "accuracy" or counts.max() < UNBALANCED * counts[counts > 0].min():
        return ""
    shown = [METRICS[name] for name in ("balanced_accuracy", "roc_auc") if name in test.metrics]
    scores = [f"{m.label} is {m.show(test.metrics[m.name]['ensemble'])}" for m in shown]
    return (
        f"The classes differ in size. Its {' and its '.join(scores)}. If the rare classes matter "
        "as much as the rest, search with the metric balanced_accuracy."
    )


def _blend(result: Results) -> str:
    if not (parts := blend_parts(result)):
        return ""
    metric, shares = result.scoring, [f"{w:.0%} of #{rank}" for rank, w in parts[:MOST_PARTS]]
    if rest := parts[MOST_PARTS:]:
        shares.append(f"{sum(weight for _, weight in rest):.0%} of {count(len(rest), 'other')}")
    text = f"The model is a blend of {len(parts)} configurations, by rank: {_joined(shares)}."
    if len(parts) == 1:
        text = f"The blend kept only configuration #{parts[0][0]}."
    if single := result.best_single:
        interval = span(single.ensemble_interval, metric)
        text += f" The best single configuration's test {metric.label} is "
        text += metric.show(single.ensemble)
        text += f" (95% interval: {interval})." if single.ensemble_interval else "."
    return text


def _choice(result: Results, best: Trial) -> str:
    metric, trials = result.scoring, result.configurations
    # A portfolio's winner differs on a dozen axes, which matter only if it is the model.
    varied = tabulated_axes(result) if len(result.blend) > 1 else shown_axes(result)
    settings = describe(best.config, dict.fromkeys([*MAIN_AXES, *varied]))
    if len(varied) < len(shown_axes(result)):
        settings += ", among other settings"
    opening = (
        "The one configuration" if len(trials) == 1 else f"Best of {len(trials):,} configurations"
    )
    score = f"Its mean {metric.label} is {metric.show(best.mean)} on {validation_set(result)}."
    text = f"{opening}: {settings}. {score}"
    if sum(trial.mean is not None for trial in trials) == 1:
        return text
    if tied := sum(trial.tied_with_best for trial in trials) - 1:
        others = f"{count(tied, 'other')} {'is' if tied == 1 else 'are'} tied with it"
        return f"{text} {others}: the gap could be luck."
    return f"{text} None is tied with it: all the rest trail by more than luck."


def _edges(result: Results, best: Trial) -> str:
    """Where the winner has the least or the most that was tried, and more could be."""
    edges = []
    for axis in compared_axes(result):
        tried = [t.config for t in result.configurations if AXES[axis].applies(t.config)]
        if best.config not in tried:
            continue
        values, own = {getattr(config, axis) for config in tried}, getattr(best.config, axis)
        sizes, size = set(map(_size, values)), _size(own)
        if size and None not in sizes and len(sizes) > 1 and size in (min(sizes), max(sizes)):
            end = "smallest" if size == min(sizes) else "largest"
            edges.append(f"{named(axis)} ({brief(own)}, the {end})")
    if not edges:
        return ""
    return (
        f"The winner lies at the edge of what was tried for {_joined(edges)}: "
        "a value beyond may do better."
    )


def _size(value: object) -> Any:
    """An axis's value as a number, if it is one. Hidden layers count by their units."""
    if isinstance(value, tuple):
        return sum(value)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _left_out(result: Results) -> str:
    trials, run, sentences = result.configurations, result.run, []
    if diverged := sum(trial.diverged for trial in trials):
        sentences.append(f"{count(diverged, 'configuration')} diverged and could not win.")
    if stopped := sum(trial.stopped is not None for trial in trials):
        who = "Screening" if run["portfolio"] else "The race"
        sentences.append(
            f"{who} stopped {stopped:,} early; what is said of ties covers only the rest."
        )
    if run["untried"]:
        sentences.append(f"The time limit left {count(run['untried'], 'configuration')} untried.")
    if refits := run["refits_diverged"]:
        sentences.append(
            f"{count(refits, 'seed')} of the refit diverged; the scores leave that out."
        )
    if run["refits_diverged"] is None:
        sentences.append("It diverged when refitted, so there is no model. Try a lower rate.")
    return " ".join(sentences)


def _single_networks(result: Results, test: Evaluation, method: Method) -> str:
    if len(result.blend) > 1 or test.interval is None:
        return ""
    metric, name = result.scoring, "95% interval" if method == "t" else "±1.96 σ/√N"
    over_seeds = span(test.interval if method == "t" else test.interval_normal, metric)
    text = (
        f"The saved model averages {len(test.scores)} networks. One network's mean test "
        f"{metric.label} is {metric.show(test.mean)} ({name} over seeds: {over_seeds})."
    )
    if test.interval_with_rows:
        text += f" Over seeds and rows it is {span(test.interval_with_rows, metric)}."
    return text


def _sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))


def _joined(texts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))
