"""What the runs say on each question: the sentences and tables that report.typ places."""

import math
from typing import Any

import numpy as np

from experiments.part3.comparisons import (
    best_everywhere,
    cells,
    lead,
    score,
    turning_point,
    versus,
)
from experiments.part3.evidence import ACTIVATIONS, BASE, LONG, PATIENCE, SGD_RATES, Evidence, Run
from jaxmlp import SearchResult
from jaxmlp.config import spell
from jaxmlp.report.words import count, describe

SCORE = ["Accuracy", "95% interval"]
REGULARISERS = ("weight_decay", "label_smoothing", "dropout", "input_noise", "patience")


def findings(result: SearchResult, evidence: Evidence) -> dict[str, Any]:
    grid = [
        Run(trial.config, None if trial.mean is None else np.array(trial.scores).tolist())
        for trial in result.configurations
    ]
    return {
        "rows": f"{evidence.rows:,}",
        "few": f"{evidence.few_rows:,}",
        "long": LONG,
        "patience": PATIENCE,
        "base": describe(
            BASE, ("hidden", "activation", "optimizer", "learning_rate", "epochs", "batch_size")
        ),
        "guards": _guards(result, evidence),
        "signs": _signs(result, evidence),
        "rates": _rates(evidence),
        "batches": _batches(evidence),
        "epochs": _epochs(evidence),
        "best": {
            axis: [best_everywhere(grid, searched), best_everywhere(evidence.sweep, axis)]
            for axis, searched in (("learning_rate", _rate(result)), ("activation", "activation"))
        },
        "edge": _edge(result),
        "scaling": _scaling(evidence),
    }


def _guards(result: SearchResult, evidence: Evidence) -> dict[str, Any]:
    winner, guards = result.best_config, dict(evidence.guards)
    unguarded, sentences = guards.pop("none"), []
    for sign, effect in {1: "Clearly better", -1: "Clearly worse", 0: "No clear change"}.items():
        if names := [name for name, run in guards.items() if lead(run, unguarded) == sign]:
            sentences.append(f"{effect}: {', '.join(names)}.")
    return {
        "used": describe(winner, [axis for axis in REGULARISERS if getattr(winner, axis)]),
        "text": " ".join(sentences),
        "table": [["Measure", *SCORE]] + [[name, *cells(r)] for name, r in evidence.guards.items()],
    }


def _signs(result: SearchResult, evidence: Evidence) -> dict[str, str]:
    curves, provoked = result.ranked[0].curves, "training diverged"
    if history := evidence.guards["none"].history:
        losses = (history.loss[rows].mean(axis=0) for rows in ("train", "validation"))
        provoked = turning_point(history.epochs.tolist(), *losses)
    means = (curves[rows]["loss"]["mean"] for rows in ("train", "validation"))
    reached = [[loss for loss in losses if loss is not None] for losses in means]
    return {
        "provoked": provoked,
        "winner": turning_point(curves["epochs"][: len(reached[0])], *reached),
    }


def _rates(evidence: Evidence) -> dict[str, Any]:
    by_activation = [[r for r in evidence.sweep if r.config.activation == a] for a in ACTIVATIONS]
    runs = by_activation[0]
    best = max(runs, key=lambda run: run.mean)

    def extreme(run: Run, which: str) -> str:
        subject = f"With {run.config.activation}, the {which} rate, {run.config.learning_rate:g},"
        if run is best and run.scores:
            return f"{subject} did best, at {score(run)}: this sweep does not show its drawback."
        return f"{subject} {versus(run, best, f'the best rate, {best.config.learning_rate:g}')}."

    return {
        "small": extreme(runs[0], "smallest"),
        "large": extreme(runs[-1], "largest"),
        "table": [["Rate", *ACTIVATIONS]]
        + [
            [spell(row[0].config.learning_rate), *map(_with_margin, row)]
            for row in zip(*by_activation, strict=True)
        ],
    }


def _with_margin(run: Run) -> str:
    mean, interval = cells(run)
    return f"{mean} ({interval})" if run.scores and len(run.scores) > 1 else mean


def _rate(result: SearchResult) -> str:
    """The axis that sets how fast the hidden layers learn."""
    return "muon_rate" if result.best_config.optimizer == "muon" else "learning_rate"


def _edge(result: SearchResult) -> str:
    axis = _rate(result)
    rates = sorted({getattr(trial.config, axis) for trial in result.configurations})
    side = {rates[0]: "smallest", rates[-1]: "largest"}.get(getattr(result.best_config, axis))
    if side is None or len(rates) == 1:
        return ""
    return f"The winner has the {side} rate in the search, so the best may lie beyond the grid."


def _batches(evidence: Evidence) -> dict[str, Any]:
    single, small, *_, full = evidence.batches
    name = f"batches of {small.config.batch_size}"
    timing = ""
    if single.scores and small.scores:
        timing = f", and took {single.seconds / small.seconds:.1f} times as long"

    def row(run: Run) -> list[str]:
        size = run.config.batch_size
        steps = math.ceil(evidence.rows / size) if isinstance(size, int) else 1
        rate = spell(run.config.learning_rate)
        return [spell(size), f"{steps:,}", rate, *cells(run), f"{run.seconds:.2f}"]

    return {
        "rates": ", ".join(map(spell, SGD_RATES)),
        "text": f"Single rows {versus(single, small, name)}{timing}. "
        f"The full batch {versus(full, small, name)}.",
        "table": [["Batch", "Steps", "Rate", *SCORE, "Seconds"], *map(row, evidence.batches)],
    }


def _epochs(evidence: Evidence) -> dict[str, Any]:
    stopped, best = evidence.stopped_early, max(evidence.budgets, key=lambda run: run.mean)
    rival = f"the best fixed budget, {count(best.config.epochs or 0, 'epoch')}"
    moral = {
        1: "So here it replaces the search, and gains by it.",
        0: "So here it replaces the search at no clear cost.",
        -1: "So here dropping the search has a price. Early stopping gives up a tenth of the "
        "training rows, and it watches the loss, which can turn before the accuracy does.",
    }
    rows = [[count(run.config.epochs or 0, "epoch"), *cells(run)] for run in evidence.budgets]
    return {
        "text": f"Early stopping {versus(stopped, best, rival)}. {moral[lead(stopped, best)]}",
        "table": [["Budget", *SCORE], *rows, ["early stopping", *cells(stopped)]],
    }


def _scaling(evidence: Evidence) -> dict[str, Any]:
    sentences, rows = [], []
    for optimiser, runs in evidence.scaling.items():
        scaled, *raw = runs
        rival = max(raw, key=lambda run: run.mean)
        against = versus(scaled, rival, "raw ones at their best rate")
        sentences.append(f"With {optimiser}, scaled pixels {against}.")
        for run in runs:
            pixels = "0 to 1" if run is scaled else "0 to 255"
            start = f"{run.history.loss['train'][:, 0].mean():.1f}" if run.history else "–"
            rows.append([optimiser, pixels, f"{run.config.learning_rate:.2g}", start, *cells(run)])
    return {
        "text": " ".join(sentences),
        "table": [["Optimiser", "Pixels", "Rate", "First loss", *SCORE], *rows],
    }
