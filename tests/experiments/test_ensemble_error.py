import json
from itertools import combinations

import numpy as np
import pytest
from pypdf import PdfReader
from scipy.stats import binom

from experiments.ensemble_error import __main__ as command
from experiments.ensemble_error import measured, theory
from jaxmlp import grid


@pytest.fixture(scope="module")
def folder(tmp_path_factory, status):
    out = tmp_path_factory.mktemp("ensemble_error")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "CONFIGS", grid(hidden=16, epochs=10, batch_size=50))
        assert status(command.run, "--rows", 500, "--seeds", 3, "--out", out) == 0
    return out


@pytest.fixture(scope="module")
def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_table_is_the_binomial_tail_and_the_simulation_agrees(results):
    assert len({(row["k"], row["epsilon"]) for row in results["table"]}) == 9
    for row in results["table"]:
        wrong = binom(row["k"], row["epsilon"])
        for rule, share in (("ties_right", 0), ("ties_coin", 0.5), ("ties_wrong", 1)):
            exact = wrong.sf(row["k"] / 2) + share * wrong.pmf(row["k"] / 2)
            assert row[rule] == pytest.approx(exact, rel=1e-9)
            assert abs(row["simulated"][rule] - exact) < 4 * np.sqrt(exact / theory.TRIALS)


def test_real_members_err_together(results):
    (ensemble,) = results["ensembles"]
    assert ensemble["k"] == [1, 2, 3]
    assert 0.05 < ensemble["epsilon"] < 0.35
    assert 0.3 < ensemble["error_correlation"] < 1
    assert ensemble["independent"][-1] < ensemble["majority"][-1]


def test_the_report_gives_the_runs_numbers(folder, results):
    text = " ".join(page.extract_text() for page in PdfReader(folder / "report.pdf").pages)
    for expected in ("0.00636938", "0.186092", f"{results['ensembles'][0]['epsilon']:.2%}"):
        assert expected in text
    assert (folder / "figures" / "voting.svg").exists()


@pytest.mark.parametrize("k", [3, 4, 5, 10, 20])
@pytest.mark.parametrize("epsilon", [0.1, 0.2, 0.4, 0.5])
def test_the_dependent_ensemble_is_worse_than_every_member_and_meets_markovs_bound(k, epsilon):
    wrong = theory.conspiracy(k, epsilon)
    np.testing.assert_allclose(wrong.mean(axis=1), [epsilon] * k)
    error = (wrong.sum(axis=0) > k / 2).mean()
    assert epsilon < error == pytest.approx(k * epsilon / (k // 2 + 1))


def test_majority_error_is_the_mean_over_all_subsets():
    wrong = np.random.default_rng(0).random((6, 200)) < np.linspace(0, 1, 200)
    for k in range(1, 7):
        counts = np.array([wrong[list(some)].sum(axis=0) for some in combinations(range(6), k)])
        expected = (counts > k / 2).mean() + (counts == k / 2).mean() / 2
        assert measured.majority_error(wrong, k) == pytest.approx(expected)


def test_a_plurality_survives_wrong_members_that_disagree():
    predicted, labels = np.array([[0, 0], [0, 1], [1, 2], [2, 3], [3, 4]]), np.array([0, 0])
    voting = measured.voting(predicted, labels)
    assert voting["majority"][-1] == 1
    assert voting["plurality"][-1] == pytest.approx((0 + 4 / 5) / 2)
    assert voting["plurality"][0] == pytest.approx(voting["epsilon"])


def test_independent_members_follow_the_formula_and_copies_gain_nothing():
    predicted = (np.random.default_rng(0).random((5, 20_000)) < 0.3).astype(int)
    labels = np.zeros(20_000, int)
    apart, alike = measured.voting(predicted, labels), measured.voting(predicted[[0] * 5], labels)
    assert [apart["error_correlation"], alike["error_correlation"]] == pytest.approx(
        [0, 1], abs=0.01
    )
    for vote in ("majority", "plurality"):
        np.testing.assert_allclose(apart[vote], apart["independent"], atol=0.01)
        np.testing.assert_allclose(alike[vote], alike["epsilon"])
