"""A search's result in plain words and rows of text, for the terminal and the PDF alike."""

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from jaxmlp.config import Config, spell, varying
from jaxmlp.data.notes import count
from jaxmlp.metrics import METRICS, Metric
from jaxmlp.selection.results import Results
from jaxmlp.selection.trials import Trial
from jaxmlp.stats import Interval

Method = Literal["t", "normal"]
MAIN_AXES = ("hidden", "activation", "learning_rate", "epochs")
UNBALANCED = 2  # times as many rows in the commonest class as in the rarest


def span(interval: Interval | None, metric: Metric) -> str:
    return "–" if interval is None else " to ".join(map(metric.show, metric.clip(interval)))


def describe(config: Config, axes: Iterable[str]) -> str:
    return ", ".join(f"{axis.replace('_', ' ')} {spell(getattr(config, axis))}" for axis in axes)


def shown_axes(result: Results) -> list[str]:
    """The axes that tell this search's configurations apart."""
    return varying(vars(trial.config) for trial in result.configurations) or list(MAIN_AXES)


def status(trial: Trial, best: Trial) -> str:
    if trial.diverged:
        return f"diverged ({trial.scores.count(None)}/{len(trial.scores)})"
    if trial.stopped:
        return f"stopped (epoch {trial.stopped['epochs']:g})"
    return "best" if trial is best else "tied" if trial.tied_with_best else ""


def ranking_table(result: Results, method: Method = "t") -> Sequence[list[str]]:
    """A header, then one row for each configuration, best first."""
    metric, axes, ranked = result.scoring, shown_axes(result), result.ranked
    interval = "95% interval" if method == "t" else "±1.96 σ/√N"
    header = ["#", *(axis.replace("_", " ") for axis in axes), metric.label, interval, ""]
    return [header] + [
        [
            str(rank),
            *(spell(getattr(trial.config, axis)) for axis in axes),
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


def summary(result: Results, method: Method = "t") -> list[str]:
    """The answer, as short paragraphs that a beginner can read."""
    if result.best is None:
        return ["Every configuration diverged, so there is no model. Try lower learning rates."]
    paragraphs = [_choice(result, result.configurations[result.best]), _left_out(result)]
    if result.run["refits_diverged"] is None:
        paragraphs.append("It diverged when refitted, so there is no model. Try a lower rate.")
    return [text for text in paragraphs + _test(result, method) if text]


def _choice(result: Results, best: Trial) -> str:
    metric, trials = result.scoring, result.configurations
    settings = describe(best.config, dict.fromkeys([*MAIN_AXES, *shown_axes(result)]))
    opening = (
        "The one configuration" if len(trials) == 1 else f"Best of {len(trials):,} configurations"
    )
    score = f"Its mean {metric.label} is {metric.show(best.mean)} on {validation_set(result)}."
    text = f"{opening}: {settings}. {score}"
    tied = sum(trial.tied_with_best for trial in trials) - 1
    if sum(trial.mean is not None for trial in trials) == 1:
        return text
    if result.run["seeds"] == 1:
        return f"{text} One seed gives no interval, and cannot show that it beats any other."
    if tied:
        others = f"{count(tied, 'other')} {'is' if tied == 1 else 'are'} tied with it"
        return f"{text} {others}: on these rows, the gap could be the luck of the seeds."
    return f"{text} None is tied with it: on these rows, all the rest trail by more than luck."


def _left_out(result: Results) -> str:
    trials, sentences = result.configurations, []
    if diverged := sum(trial.diverged for trial in trials):
        sentences.append(f"{count(diverged, 'configuration')} diverged and could not win.")
    if stopped := sum(trial.stopped is not None for trial in trials):
        sentences.append(
            f"The race stopped {stopped:,} early; what is said of ties covers only the rest."
        )
    if refits := result.run["refits_diverged"]:
        sentences.append(
            f"{count(refits, 'seed')} of the refit diverged; the scores leave that out."
        )
    return " ".join(sentences)


def _test(result: Results, method: Method) -> list[str]:
    if (test := result.test) is None:
        return []
    metric, rows = result.scoring, result.data["rows"]
    over_seeds = test.interval if method == "t" else test.interval_normal
    name = "95% interval" if method == "t" else "±1.96 σ/√N"
    networks = f"the mean of {len(test.scores)} new networks" if over_seeds else "one new network"
    paragraphs = [
        f"Test {metric.label}: {metric.show(test.mean)}"
        + (f" ({name} over seeds: {span(over_seeds, metric)}). " if over_seeds else ". ")
        + f"That is {networks}, trained on {count(rows['train'] + rows['validation'], 'row')} "
        f"and tested once on {rows['test']:,} others. "
        f"Other test rows would score differently, so on new data of this kind expect "
        f"{span(test.interval_with_rows, metric)}{'' if over_seeds else ' from this network'}."
    ]
    if result.data.get("split_by_time"):
        paragraphs[0] += " That holds for times like the test's own: later ones may drift further."
    if len(test.scores) > 1:
        paragraphs.append(
            f"The saved model is the ensemble, which averages those networks' predictions. "
            f"Its test {metric.label} is {metric.show(test.ensemble)}."
        )
    if _is_unbalanced(result) and result.metric != "balanced_accuracy":
        mean, ensemble = map(
            METRICS["balanced_accuracy"].show, test.metrics["balanced_accuracy"].values()
        )
        paragraphs.append(
            f"The classes differ in size. Balanced accuracy, which counts each class equally, is "
            f"{mean} for one network and {ensemble} for the ensemble."
        )
    return [*paragraphs, _baselines(result, test.interval_with_rows)]


def _baselines(result: Results, interval: Interval | None) -> str:
    if not result.baselines or interval is None:
        return ""
    metric = result.scoring
    constant, linear = (result.baselines[name][result.metric] for name in ("constant", "linear"))
    sign = 1 if metric.higher_is_better else -1
    worst, best = sorted(sign * end for end in interval)
    rival = max(sign * constant, sign * linear)
    verdict = (
        "The MLP is clearly better than both."
        if rival < worst
        else "The MLP is worse than that: use the simpler model."
        if rival > best
        else "That is within the range above, so this test does not show that an MLP is needed."
    )
    return (
        f"On the same split, a constant guess scores {metric.show(constant)} "
        f"and a linear model {metric.show(linear)}. {verdict}"
    )


def _is_unbalanced(result: Results) -> bool:
    counts = np.array(result.data["class_counts"] or [1])
    return bool(counts.max() >= UNBALANCED * counts[counts > 0].min())
