import json

import numpy as np
import pytest
from pypdf import PdfReader

from experiments import part3_search
from experiments.part3 import evidence
from experiments.part3.comparisons import best_everywhere, turning_point, versus
from experiments.part3.evidence import Run
from jaxmlp import Config, read

NOISE = np.array([0.0, 0.01, -0.01, 0.02])


def run(mean, noise=NOISE, **settings):
    return Run(Config(**settings), None if mean is None else (mean + noise).tolist())


def test_a_small_run_answers_every_question_without_the_test_rows(tmp_path, monkeypatch):
    given = []

    def gather(train, validation, seeds):
        given.extend([train, validation])
        return evidence.gather(train, validation, seeds)

    monkeypatch.setattr(part3_search, "gather", gather)
    (grid := tmp_path / "grid.toml").write_text("hidden=8\nepochs=9\nlearning_rate=[0.001, 0.01]")
    part3_search.main(tmp_path / "run", seeds=2, rows=300, grid=str(grid))

    seen = np.concatenate([rows.row_hashes for rows in given])
    assert sorted(seen) == sorted(read().train.take(slice(300)).row_hashes)
    results, runs = (
        json.loads((tmp_path / "run" / f"{name}.json").read_text())
        for name in ("results", "evidence")
    )
    pages = [
        " ".join(p.extract_text().split()) for p in PdfReader(tmp_path / "run/report.pdf").pages
    ]
    scores = np.array(results["test"]["scores"])
    for quantile in (12.7062, 1.96):
        half = quantile * scores.std(ddof=1) / np.sqrt(2)
        low, high = np.clip([scores.mean() - half, scores.mean() + half], 0, 1)
        assert f"{low:.2%} to {high:.2%}" in pages[0]
    text = " ".join(pages)
    assert all(f" {number}. " in text for number in range(1, 10))
    assert f"Early stopping reached {np.mean(runs['stopped_early']['scores']):.2%}" in text
    scaled, raw = (r["history"]["loss"]["train"][0][0] for r in runs["scaling"]["Adam"][:2])
    assert scaled == pytest.approx(np.log(10), abs=0.2) and raw > 5 * scaled


@pytest.mark.parametrize(
    "ours, theirs, words",
    [
        (run(0.9), run(0.89), "clearly above"),  # only pairing by seed shows this
        (run(0.89), run(0.9), "clearly below"),
        (run(0.9), run(0.89, NOISE[::-1]), "not clearly apart"),
        (run(0.9, NOISE[:1]), run(0.5, NOISE[:1]), "not clearly apart"),
        (run(0.9), run(None), "where the rival diverged"),
    ],
)
def test_comparisons_follow_the_numbers(ours, theirs, words):
    assert words in versus(ours, theirs, "the rival")


@pytest.mark.parametrize(
    "train, held, verdict",
    [
        ([2, 1, 0.1], [2, 1, 1.5], "overfitting"),
        ([2, 1, 0.1], [2, 1, 1.001], "no overfitting"),
        ([2, 1, 1.4], [2, 1, 1.5], "unstable training and not overfitting"),
    ],
)
def test_overfitting_needs_the_two_losses_to_part(train, held, verdict):
    assert turning_point([0, 1, 2], train, held).endswith(f": {verdict}")


@pytest.mark.parametrize(
    "wide_tanh, verdict",
    [
        (run(0.7, hidden=2, activation="tanh"), "yes"),
        (run(None, hidden=2, activation="tanh"), "yes"),
        (run(0.95, hidden=2, activation="tanh"), "no."),
        (run(0.901, NOISE[::-1], hidden=2, activation="tanh"), "the seeds leave it open"),
    ],
)
def test_a_value_is_best_everywhere_only_if_it_clearly_wins_each_time(wide_tanh, verdict):
    runs = [run(0.9, hidden=1), run(0.8, hidden=1, activation="tanh"), run(0.9, hidden=2)]
    assert best_everywhere([*runs, wide_tanh], "activation").startswith(verdict)
