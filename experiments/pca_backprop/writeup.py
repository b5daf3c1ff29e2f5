"""The write-up of 1.1–1.5, 2.1 and 2.2. Every verdict in it is read off the run's numbers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.command import aligned
from experiments.ensemble_error.writeup import ANSWERS, answers_content
from experiments.pca_backprop.figures import UNITS, Record, name, squared_loss, zero_one_loss
from jaxmlp import confidence_interval
from jaxmlp.report.style import save_figures, typeset
from jaxmlp.report.words import count

TEMPLATE = Path(__file__).with_name("writeup.typ")
OPTIMIZERS = {"adam": "AdamW", "sgd": "gradient descent"}
LECUN_ERROR = 0.045  # LeCun et al. (1998): 1000 hidden units under squared loss, on all 784 pixels


def write_report(folder: Path) -> str:
    """Make the figures and report.pdf from `folder`/results.json, and return the final table."""
    results = json.loads((folder / "results.json").read_bytes())
    networks, selection = results["networks"], results["selection"]
    *sigmoids, relu = networks
    rival = next(network for network in sigmoids if network["hidden"] == relu["hidden"])
    finals = _finals(networks)
    content = {
        "rows": {part: f"{rows:,}" for part, rows in results["rows"].items()},
        "split": {part: f"{rows:,}" for part, rows in selection["rows"].items()},
        "seeds": count(results["seeds"], "seed"),
        "choosing_seeds": count(selection["seeds"], "seed"),
        "candidates": count(len(selection["candidates"]), "candidate"),
        "has_intervals": results["seeds"] > 1,
        "start": results["initialisation"],
        "optimizers": _optimizers(networks),
        "headline": _headline(rival, relu),
        "settings": _settings(selection["candidates"]),
        "choices": _choices(selection, relu),
        "finals": finals,
        "remarks": _remarks(sigmoids, networks),
        "comparison": _comparison(rival, relu),
        "reason": _reason(rival, relu),
        "voting": answers_content(results["voting"]),
    }
    charts = {"squared_loss": squared_loss(networks), "zero_one_loss": zero_one_loss(networks)}
    files = save_figures(charts, folder) | {ANSWERS.name: ANSWERS.read_bytes()}
    typeset(TEMPLATE, content, folder / "report.pdf", files)
    return aligned(finals)


def _mean(network: Record, key: str = "test_error") -> float:
    return float(np.mean(network[key]))


def _with_margin(values: Sequence[float], show: Callable[[float], str]) -> str:
    mean, interval = float(np.mean(values)), confidence_interval(values)
    return show(mean) + (f" ± {show(interval[1] - mean)}" if interval else "")


def _headline(rival: Record, relu: Record) -> str:
    return (
        f"Validation chose {rival['hidden']} hidden units. At that width the mean test error is "
        f"{_mean(rival):.2%} with sigmoid units, and {_mean(relu):.2%} with ReLU hidden units and "
        f"{UNITS[relu['output_activation']]} outputs."
    )


def _optimizers(networks: Sequence[Record]) -> str:
    configs = [network["config"] for network in networks]
    used = (f"{OPTIMIZERS[c['optimizer']]} with momentum {c['momentum']:g}" for c in configs)
    return " or ".join(dict.fromkeys(used))


def _settings(candidates: Sequence[Record]) -> list[list[str]]:
    axes = {
        "learning_rate": "Rate",
        "batch_size": "Batch",
        "epochs": "Epochs",
        "input_noise": "Input noise",
        "weight_decay": "Weight decay",
    }
    chosen = [candidate for candidate in candidates if candidate["chosen"]]
    used = [axis for axis in axes if any(candidate["config"][axis] for candidate in chosen)]
    header = ["Hidden units", "Outputs", *(axes[axis] for axis in used)]
    return [[*header, "Validation error"]] + [
        [name(c), UNITS[c["output_activation"]]]
        + [f"{c['config'][axis]:g}" for axis in used]
        + [f"{c['validation_error']:.2%}"]
        for c in chosen
    ]


def _choices(selection: dict[str, Any], relu: Record) -> str:
    errors: dict[str, list[float]] = {}
    for candidate in selection["candidates"]:
        if candidate["activation"] == "relu" and candidate["validation_error"] is not None:
            errors.setdefault(candidate["output_activation"], []).append(
                candidate["validation_error"]
            )
    found = " and ".join(f"{min(own):.2%} with {UNITS[out]} outputs" for out, own in errors.items())
    return (
        f"The best sigmoid width on validation was {selection['best_width']}, so the ReLU network "
        f"has that width. Its validation error was {found}, so its output layer is "
        f"{UNITS[relu['output_activation']]}."
    )


def _finals(networks: Sequence[Record]) -> list[list[str]]:
    return [["Hidden units", "Train squared", "Test squared", "Train 0/1 (%)", "Test 0/1 (%)"]] + [
        [name(network)]
        + [_with_margin(network[key], "{:.4f}".format) for key in ("train_loss", "test_loss")]
        + [
            _with_margin(network[key], lambda share: f"{100 * share:.2f}")
            for key in ("train_error", "test_error")
        ]
        for network in networks
    ]


def _remarks(sigmoids: Sequence[Record], networks: Sequence[Record]) -> str:
    falls = (np.diff([_mean(network) for network in sigmoids]) < 0).all()
    better = sum(_mean(network) < LECUN_ERROR for network in networks)
    diverged = sum(network["diverged"] for network in networks)
    return (
        f"Among the sigmoid networks, test error {'falls' if falls else 'does not fall'} with "
        f"every increase in width. LeCun et al. (1998) report {LECUN_ERROR:.1%} for 1000 hidden "
        f"units under squared loss, on all 784 pixels; that is beaten by {better or 'none'} of "
        f"these {len(networks)} networks."
        + (f" {count(diverged, 'seed')} diverged; the figures leave that out." if diverged else "")
    )


def _comparison(rival: Record, relu: Record) -> str:
    return (
        f"With {relu['hidden']} hidden units, ReLU's test error is {_mean(relu):.2%} and the "
        f"sigmoid's {_mean(rival):.2%}. {_verdict(rival, relu)} Their squared losses on the "
        f"training set are {_mean(relu, 'train_loss'):.4f} and {_mean(rival, 'train_loss'):.4f}. "
        f"{_pace(rival, relu)}"
    )


def _verdict(rival: Record, relu: Record) -> str:
    """The two share their seeds, hence their first weights and data order, so they pair up."""
    paired = not (relu["diverged"] or rival["diverged"])
    interval = paired and confidence_interval(np.subtract(relu["test_error"], rival["test_error"]))
    if not interval:
        return "That cannot be tested with one seed, or with seeds that diverged."
    low, high = interval
    better = "ReLU" if high < 0 else "the sigmoid" if low > 0 else "neither"
    return (
        f"Paired by seed, the difference has the 95% interval {100 * low:+.2f} to "
        f"{100 * high:+.2f} points, so on this test set {better} is clearly better."
    ).replace("-", "−")


def _pace(rival: Record, relu: Record) -> str:
    """Which is first to the higher of the two networks' training errors at half time."""
    curves = [(n["curves"]["epochs"], n["curves"]["train_error"]["mean"]) for n in (relu, rival)]
    level = max(errors[len(errors) // 2] for _, errors in curves)
    ours, theirs = (at[1 + np.argmax(np.array(errors[1:]) <= level)] for at, errors in curves)
    pace = "faster" if ours < theirs else "more slowly" if ours > theirs else "as fast"
    return (
        f"ReLU learns {pace}: its training error is down to {level:.2%} at epoch {ours:.1f}, and "
        f"the sigmoid's at epoch {theirs:.1f}, under learning rates of "
        f"{relu['config']['learning_rate']:g} and {rival['config']['learning_rate']:g}."
    )


def _reason(rival: Record, relu: Record) -> str:
    ours, theirs = relu["mean_slope"], rival["mean_slope"]
    conclusion = (
        f"so a ReLU passes back {ours / theirs:.1f} times as much of the signal"
        if ours > theirs
        else "so ReLUs pass back no more of the signal on average; but what they pass reaches the "
        "few units that respond to an image undiminished"
    )
    if rival["config"]["optimizer"] == "adam":
        conclusion += ". Adam rescales each weight's step, which offsets some of the small slopes"
    return (
        f"In the trained networks {ours:.1%} of the hidden ReLUs are active on a training image, a "
        f"mean slope of {ours:.3f}, against {theirs:.3f} for the sigmoids, {conclusion}."
    )
