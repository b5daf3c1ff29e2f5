"""The write-up of 1.1–1.5, 2.1 and 2.2. Every verdict in it is read off the run's numbers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.command import Record, aligned
from experiments.ensemble_error.writeup import ANSWERS, answers_content
from experiments.pca_backprop.comparison import SETTINGS, compare, final
from experiments.pca_backprop.figures import UNITS, name, squared_loss, zero_one_loss
from jaxmlp import confidence_interval
from jaxmlp.report.style import save_figures, typeset
from jaxmlp.report.words import count
from jaxmlp.training.schedule import DECAYING_SHARE, LONGEST_WARM_UP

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
        "warm_up": LONGEST_WARM_UP,
        "decaying": f"{DECAYING_SHARE:.0%}",
        "headline": _headline(rival, relu),
        "settings": _settings(selection["candidates"]),
        "choices": _choices(selection["candidates"], relu),
        "finals": finals,
        "remarks": _remarks(sigmoids, networks),
        "comparison": compare(relu, rival),
        "voting": answers_content(results["voting"]),
    }
    charts = {"squared_loss": squared_loss(networks), "zero_one_loss": zero_one_loss(networks)}
    files = save_figures(charts, folder) | {ANSWERS.name: ANSWERS.read_bytes()}
    typeset(TEMPLATE, content, folder / "report.pdf", files)
    return aligned(finals)


def _with_margin(values: Sequence[float], show: Callable[[float], str]) -> str:
    mean, interval = float(np.mean(values)), confidence_interval(values)
    return show(mean) + (f" ± {show(interval[1] - mean)}" if interval else "")


def _headline(rival: Record, relu: Record) -> str:
    return (
        f"Validation chose {rival['hidden']} hidden units. At that width the mean test error is "
        f"{final(rival):.2%} with sigmoid units, and {final(relu):.2%} with ReLU hidden units and "
        f"{UNITS[relu['output_activation']]} outputs."
    )


def _optimizers(networks: Sequence[Record]) -> str:
    configs = [network["config"] for network in networks]
    used = (f"{OPTIMIZERS[c['optimizer']]} with momentum {c['momentum']:g}" for c in configs)
    return " or ".join(dict.fromkeys(used))


def _settings(candidates: Sequence[Record]) -> list[list[str]]:
    chosen = [candidate for candidate in candidates if candidate["chosen"]]
    used = [axis for axis in SETTINGS if any(candidate["config"][axis] for candidate in chosen)]
    header = ["Hidden units", "Outputs", *(SETTINGS[axis] for axis in used)]
    return [[*header, "Validation error"]] + [
        [name(c), UNITS[c["output_activation"]]]
        + [f"{c['config'][axis]:g}" for axis in used]
        + [f"{c['validation_error']:.3%}"]
        for c in chosen
    ]


def _choices(candidates: Sequence[Record], relu: Record) -> str:
    def lowest(activation: str, key: str) -> dict[Any, str]:
        """The lowest validation error at each value of `key`, the best first."""
        finished = [c for c in candidates if c["validation_error"] is not None]
        errors: dict[Any, str] = {}
        for c in sorted(finished, key=lambda c: c["validation_error"]):
            if c["activation"] == activation:
                errors.setdefault(c[key], f"{c['validation_error']:.3%}")
        return errors

    first, second, *_ = lowest("sigmoid", "hidden").items()
    outputs = lowest("relu", "output_activation").items()
    found = " and ".join(f"{error} with {UNITS[output]} outputs" for output, error in outputs)
    return (
        f"The best sigmoid width was {first[0]}, at {first[1]} against {second[1]} for "
        f"{second[0]}, so the ReLU network has that width. Its validation error was {found}, so "
        f"its output layer is {UNITS[relu['output_activation']]}."
    )


def _finals(networks: Sequence[Record]) -> list[list[str]]:
    return [["Hidden units", "Train squared", "Test squared", "Train 0/1 (%)", "Test 0/1 (%)"]] + [
        [name(network)]
        + [_with_margin(network[key], "{:.5f}".format) for key in ("train_loss", "test_loss")]
        + [
            _with_margin(network[key], lambda share: f"{100 * share:.3f}")
            for key in ("train_error", "test_error")
        ]
        for network in networks
    ]


def _remarks(sigmoids: Sequence[Record], networks: Sequence[Record]) -> str:
    falls = (np.diff([final(network) for network in sigmoids]) < 0).all()
    better = sum(final(network) < LECUN_ERROR for network in networks)
    diverged = sum(network["diverged"] for network in networks)
    return (
        f"Among the sigmoid networks, test error {'falls' if falls else 'does not fall'} with "
        f"every increase in width. LeCun et al. (1998) report {LECUN_ERROR:.1%} for 1000 hidden "
        f"units under squared loss, on all 784 pixels; that is beaten by {better or 'none'} of "
        f"these {len(networks)} networks."
        + (f" {count(diverged, 'seed')} diverged; the figures leave that out." if diverged else "")
    )
