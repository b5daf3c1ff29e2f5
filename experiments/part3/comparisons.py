"""Comparisons put into words that follow the numbers, whichever way they fall."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from experiments.part3.evidence import Run
from jaxmlp import Config, confidence_interval
from jaxmlp.config import spell
from jaxmlp.metrics import METRICS
from jaxmlp.report.words import count, span

ACCURACY = METRICS["accuracy"]


def score(run: Run) -> str:
    return ACCURACY.show(run.mean) if run.scores else "diverged"


def cells(run: Run) -> list[str]:
    """The mean accuracy and its interval."""
    return [score(run), span(confidence_interval(run.scores) if run.scores else None, ACCURACY)]


def lead(run: Run, rival: Run) -> int:
    """1 or -1 if `run` is clearly ahead or behind, by the paired 95% interval; otherwise 0."""
    if not (run.scores and rival.scores):
        return bool(run.scores) - bool(rival.scores)
    low, high = confidence_interval(np.subtract(run.scores, rival.scores)) or (0, 0)
    return (low > 0) - (high < 0)


def versus(run: Run, rival: Run, name: str) -> str:
    """What to say of `run` beside a rival of this name, as a clause without its subject."""
    if not run.scores:
        return "diverged"
    if not rival.scores:
        return f"reached {score(run)}, where {name} diverged"
    relation = {1: "clearly above", -1: "clearly below", 0: "not clearly apart from"}
    return f"reached {score(run)}, {relation[lead(run, rival)]} the {score(rival)} of {name}"


def turning_point(epochs: Sequence[float], train: Sequence[float], held: Sequence[float]) -> str:
    """Whether these mean losses show overfitting, as the rest of a sentence."""
    lowest = int(np.argmin(held))
    if held[-1] <= 1.01 * held[lowest]:
        return f"validation loss ended at {held[-1]:.3f}, within 1% of its lowest: no overfitting"
    rise = (
        f"validation loss was lowest at epoch {epochs[lowest]:g} ({held[lowest]:.3f}) and rose to "
        f"{held[-1]:.3f} by epoch {epochs[-1]:g}, while training loss went from "
        f"{train[lowest]:.3f} to {train[-1]:.3f}"
    )
    if train[-1] < train[lowest]:
        return f"{rise}: overfitting"
    return f"{rise}: unstable training and not overfitting"


def best_everywhere(runs: Sequence[Run], axis: str) -> str:
    """Whether one value of `axis` wins wherever configurations differ in nothing else."""
    groups: dict[Config, list[Run]] = {}
    for run in runs:
        groups.setdefault(replace(run.config, **{axis: getattr(Config(), axis)}), []).append(run)
    contests = [sorted(group, key=lambda run: -run.mean) for group in groups.values()]
    contests = [contest for contest in contests if len(contest) > 1 and contest[0].scores]
    if not contests:
        return "there was nothing to compare"
    wins, clear_wins = Counter[str](), Counter[str]()
    for first, *others in contests:
        value = spell(getattr(first.config, axis))
        wins[value] += 1
        clear_wins[value] += all(lead(first, other) > 0 for other in others)
    tally = "; ".join(
        f"{value} had the highest mean in {n}, clearly so in {clear_wins[value] or 'none'}"
        for value, n in wins.most_common()
    )
    if len(+clear_wins) > 1:
        verdict = "no"
    elif len(wins) == 1 and clear_wins.total() == len(contests):
        verdict = "yes, among the values tried"
    else:
        verdict = "the seeds leave it open"
    settings = count(len(contests), "setting")
    return f"{verdict}. Of {settings} of the other axes, {tally}"
