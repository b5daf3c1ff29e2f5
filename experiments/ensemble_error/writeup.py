"""The answers to 2.1 and 2.2, and real ensembles beside them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.command import Record, aligned
from experiments.ensemble_error.theory import TIES
from jaxmlp.config import spell
from jaxmlp.report.style import BLUE, GREY, ORANGE, Chart, plot_style, save_figures, typeset
from jaxmlp.report.words import count

TEMPLATE = Path(__file__).with_name("writeup.typ")
ANSWERS = Path(__file__).with_name("answers.typ")
LINES: dict[str, dict[str, Any]] = {
    "majority": {"label": "Most members wrong", "color": BLUE, "marker": "o"},
    "plurality": {"label": "Plurality vote", "color": ORANGE, "marker": "s"},
    "independent": {"label": "If independent", "color": GREY, "linestyle": "--"},
}


def write_report(folder: Path) -> str:
    """Make the figure and report.pdf from `folder`/results.json, and return the tables."""
    results = json.loads((folder / "results.json").read_bytes())
    ensembles, voting = results["ensembles"], answers_content(results)
    table = _ensembles_table(ensembles)
    content = {
        "voting": voting,
        "seeds": count(results["seeds"], "seed"),
        "rows": f"{results['rows']:,}",
        "ensembles": table,
        "verdict": _verdict(ensembles),
    }
    files = save_figures({"voting": error_against_size(ensembles)}, folder)
    typeset(TEMPLATE, content, folder / "report.pdf", files | {ANSWERS.name: ANSWERS.read_bytes()})
    return f"{aligned(voting['table'])}\n\n{aligned(table)}"


def answers_content(answers: Record) -> Record:
    """What answers.typ needs, from what `theory.answers` gave."""
    header = ["K", "ε", "Ties right", "Ties by coin", "Ties wrong", "Simulated coin", "Dependent"]
    table = [
        [str(row["k"]), str(row["epsilon"])]
        + [f"{row[f'ties_{rule}']:.6g}" for rule in TIES]
        + [f"{row['simulated']['ties_coin']:.6f}", f"{row['dependent']:.4f}"]
        for row in answers["table"]
    ]
    return {
        "table": [header, *table],
        "trials": f"{answers['simulation']['trials']:,}",
        "gap": f"{answers['simulation']['largest_gap_in_standard_errors']:.1f}",
        "example": _example(answers["dependent"]),
    }


@plot_style()
def error_against_size(ensembles: Sequence[Record]) -> Chart:
    chart = Chart(height=2.9)
    panels = chart.subplots(1, len(ensembles), squeeze=False)[0]
    for axes, ensemble in zip(panels, ensembles, strict=True):
        for key, line in LINES.items():
            axes.plot(ensemble["k"], 100 * np.array(ensemble[key]), **line)
        axes.set(title=f"{_name(ensemble)} hidden units", xlabel="Members, K")
        axes.set(ylabel="Test error (%)", ylim=(0, 115 * ensemble["epsilon"]))
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    chart.legend(handles=panels[0].get_lines(), loc="outside upper center", ncols=len(LINES))
    return chart


def _name(ensemble: Record) -> str:
    return spell(ensemble["config"]["hidden"])


def _example(dependent: Record) -> Record:
    wrong = np.array(dependent["wrong"])
    members, inputs = wrong.shape
    lost = 2 * wrong.sum(axis=0) > members
    rows = {f"Member {number}": own for number, own in enumerate(wrong, start=1)} | {"Vote": lost}
    return {
        "k": members,
        "epsilon": dependent["epsilon"],
        "inputs": inputs,
        "mistakes": wrong[0].sum(),
        "lost": lost.sum(),
        "error": f"{dependent['ensemble_error']:.3f}",
        "independent": f"{dependent['independent_error']:.3f}",
        "table": [["Input", *map(str, range(1, inputs + 1))]]
        + [[label, *np.where(row, "×", "·").tolist()] for label, row in rows.items()],
    }


def _ensembles_table(ensembles: Sequence[Record]) -> list[list[str]]:
    header = ["Hidden", "One member", "Correlation", "All wrong", "Most wrong", "Plurality"]
    return [[*header, "If independent"]] + [
        [
            _name(ensemble),
            f"{ensemble['epsilon']:.2%}",
            "–"
            if ensemble["error_correlation"] is None
            else f"{ensemble['error_correlation']:.2f}",
            f"{ensemble['all_wrong']:.2%}",
            f"{ensemble['majority'][-1]:.2%}",
            f"{ensemble['plurality'][-1]:.2%}",
            np.format_float_positional(
                100 * ensemble["independent"][-1], 2, fractional=False, trim="-"
            )
            + "%",
        ]
        for ensemble in ensembles
    ]


def _verdict(ensembles: Sequence[Record]) -> str:
    if len(ensembles[0]["k"]) < 3:
        return "Fewer than three members cannot outvote a mistake."
    sentences = [
        f"With {_name(ensemble)} hidden units, the vote takes the error from "
        f"{ensemble['epsilon']:.2%} to {ensemble['plurality'][-1]:.2%}, and "
        f"{ensemble['all_wrong'] / ensemble['epsilon']:.0%} of a member's mistakes are on "
        "images that all members get wrong."
        for ensemble in ensembles
    ]
    if all(ensemble["majority"][-1] > ensemble["independent"][-1] for ensemble in ensembles):
        sentences.append(
            "The formula promises too much because the members fail on the same images, as the "
            "correlation shows. No vote can mend an image that all of them get wrong."
        )
    return " ".join(sentences)
