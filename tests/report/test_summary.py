from dataclasses import replace

import pytest

from jaxmlp.metrics import METRICS
from jaxmlp.report.account import account
from jaxmlp.report.summary import summary


def test_the_saved_model_and_its_interval_come_first(make_result):
    result = make_result({})
    low, high = result.test.ensemble_interval
    assert f"is {result.test.ensemble:.2%}" in summary(result)[0]
    assert f"expect {low:.2%} to {high:.2%}" in summary(result)[0]
    unsupported = replace(result, test=replace(result.test, ensemble_interval=None))
    assert "cannot support an interval" in summary(unsupported)[0]


@pytest.mark.parametrize(
    ("classes", "lead", "p_value", "verdict"),
    [
        ("ab", 0.1, 0.02, "clearly better than all three (paired test, p = 0.02)"),
        ("ab", 0.1, 0.2, "gap to gradient boosting (paired test, p = 0.2) could be luck"),
        ("ab", -0.1, 0.02, "worse than gradient boosting"),
        (None, 0.1, 0.02, "worse than gradient boosting"),
    ],
)
def test_the_verdict_is_that_of_the_strongest_baseline(
    make_result, classes, lead, p_value, verdict
):
    result = make_result({}, classes)
    beaten = {"difference": 0.3 * result.scoring.sign, "interval": None, "p_value": 0.0}
    verdicts = dict.fromkeys(["constant", "linear"], beaten)
    verdicts["boosting"] = {"difference": lead, "interval": None, "p_value": p_value}
    baselines = dict.fromkeys(verdicts, {result.metric: 0.5})  # noqa: RUF024
    assert verdict in summary(replace(result, baselines=baselines, verdicts=verdicts))[1]


def test_a_blend_shows_its_parts_and_the_best_single_configuration(make_result, tmp_path, pages):
    result = make_result({"hidden": [4, 8, 16]}, means=[0.7, 0.9, 0.8])
    single = replace(result.test, ensemble=0.41, ensemble_interval=(0.31, 0.51))
    blend = [{"configuration": 2, "weight": 0.6}, {"configuration": 1, "weight": 0.4}]
    result = replace(result, blend=blend, best_single=single)
    text = " ".join(summary(result))
    assert "60% of #2 and 40% of #1" in text
    assert "41.00% (95% interval: 31.00% to 51.00%)" in text
    assert account(result)["blend"] == [["2", "60%", "hidden 16"], ["1", "40%", "hidden 8"]]
    assert "60%of#2" in pages(result.write_report(tmp_path))[0]


@pytest.mark.parametrize(
    ("axes", "means", "edge"),
    [
        ({"epochs": [1, 2, 3]}, [0.7, 0.8, 0.9], "epochs (3, the largest)"),
        ({"hidden": [4, 8, (8, 8)]}, [0.9, 0.8, 0.7], "hidden (4, the smallest)"),
        ({"epochs": [1, 2, 3]}, [0.7, 0.9, 0.8], None),
        ({"dropout": [0, 0.1]}, [0.9, 0.8], None),  # nothing lies below 0
        ({"residual": [False, True]}, [0.8, 0.9], None),
    ],
)
def test_a_winner_at_the_edge_is_named(make_result, axes, means, edge):
    text = " ".join(summary(make_result(axes, means=means)))
    assert edge in text if edge else "edge" not in text


def test_a_blended_portfolio_has_no_edge_and_a_briefly_named_winner(make_result):
    axes = {"hidden": [4, 8, 16], "epochs": [1, 2], "optimizer": ["adam", "sgd"]}
    result = make_result(axes | {"dropout": [0.1, 0.2]})
    assert "edge" in " ".join(summary(result))
    result = replace(result, run=result.run | {"portfolio": True})
    assert "edge" not in " ".join(summary(result))
    assert "dropout 0.1" in " ".join(summary(result))
    blend = [{"configuration": number, "weight": 0.5} for number in (0, 1)]
    assert "optimizer adam, among other settings" in " ".join(summary(replace(result, blend=blend)))


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [("r2", -1e-5, "0.0000"), ("f1", 0.0801, "0.0801"), ("rmse", 0.000123, "0.0001230")],
)
def test_a_score_of_at_most_one_has_four_places(name, value, shown):
    assert METRICS[name].show(value) == shown


def test_an_axis_that_changes_nothing_shows_a_dash(make_result):
    result = make_result({"optimizer": ["adam", "muon"], "muon_rate": [0.05, 0.1]})
    settings = [row[1:3] for row in account(result)["ranking"][1:]]
    assert settings == [["adam", "–"], ["adam", "–"], ["muon", "0.05"], ["muon", "0.1"]]
    assert "muon rate" not in " ".join(summary(result))


def test_earlier_looks_at_the_test_rows_are_told(make_result):
    result = make_result({})
    assert "looked at before" not in " ".join(summary(result))
    again = replace(result, run=result.run | {"earlier_looks": 2})
    assert "looked at before, by 2 earlier runs" in summary(again)[1]


@pytest.mark.parametrize(
    ("rows", "said"), [(0, "No test row has the label 'b'"), (1, "Only one test row"), (2, None)]
)
def test_a_class_that_the_test_rows_lack_is_named(make_result, rows, said):
    result = make_result({})
    confusion = {"labels": ["a", "b"], "counts": [[150, 50 - rows], [0, rows]]}
    test = replace(result.test, detail={"confusion": confusion})
    opening = summary(replace(result, metric="balanced_accuracy", test=test))[0]
    assert said in opening if said else "label" not in opening
