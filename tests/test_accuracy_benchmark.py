import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from benchmarks.accuracy.summary import compare, markdown
from benchmarks.accuracy.tasks import find_tables, read_task


def test_a_table_is_cut_in_order_and_scored_as_scikit_learn_would(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": np.arange(100), "y": rng.integers(3, size=100)})
    table.to_csv(tmp_path / "kinds.csv", index=False)
    task = read_task("kinds", tmp_path / "kinds.csv")
    assert list(task.test.x) == list(range(80, 100))

    given, truth = rng.dirichlet(np.ones(3), 20), table.y[80:]
    predictions = pd.DataFrame(given, columns=[f"probability_class{k}" for k in range(3)])
    expected = {"loss": log_loss(truth, given), "error_rate": np.mean(given.argmax(1) != truth)}
    assert task.score(predictions.iloc[:, ::-1]) == pytest.approx(expected)

    (tmp_path / "index.csv").write_text("name,task\nkinds,regression\n")
    ((name, path),) = find_tables(tmp_path).items()
    off_by_two = pd.DataFrame({"prediction": truth + 2})
    assert read_task(name, path).score(off_by_two) == {"loss": 2}


def test_ratios_are_over_the_tables_that_both_methods_finished():
    def run(loss, seconds):
        return {"loss": loss, "seconds": seconds, "cpu_seconds": seconds}

    results = {
        "CatBoost": {"a": run(2, 1), "b": run(10, 3), "c": run(1, 100)},
        "jaxmlp": {"b": run(20, 1), "a": run(0.25, 1), "c": {"failure": "Out of memory."}},
    }
    ours = compare(results).loc["jaxmlp"]
    assert (ours.geometric_mean, ours.won, ours.time_ratio) == pytest.approx((0.5, 1, 0.5))
    assert "jaxmlp failed on c: Out of memory." in markdown(results)
