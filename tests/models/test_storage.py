import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import jaxmlp
from jaxmlp import InputError
from jaxmlp.selection.results import write_results

MODEL = Path("height.safetensors")


@pytest.mark.parametrize(("model", "expected"), [("run", "kind.csv"), (MODEL, "height.csv")])
def test_format_1_models_predict_what_they_did_when_saved(saved, model, expected):
    table = jaxmlp.load(model).predict_table("new.csv").drop(columns="unusual")
    pd.testing.assert_frame_equal(table, pd.read_csv(expected), rtol=1e-4, atol=1e-5)


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_format_1_run_folder_is_read_and_written_without_loss(saved):
    result = jaxmlp.SearchResult.load(saved / "run")
    assert result.best_config == jaxmlp.load("run").config
    assert f"{result.test.ensemble:.2%}" in repr(result)
    write_results(result, saved / "again")
    old, new = (json.loads(Path(f, "results.json").read_text()) for f in ("run", "again"))
    assert holds(new, old | {"format": 2})
    old, new = (pd.read_csv(Path(folder, "grid.csv")) for folder in ("run", "again"))
    pd.testing.assert_frame_equal(new[old.columns], old)


def test_a_new_process_predicts_what_the_model_did_before_saving(saved, python):
    rows = jaxmlp.read("plants.csv", target="kind", drop="height", missing=[-1]).train
    model = jaxmlp.fit(rows, jaxmlp.Config(hidden=(6, 5), activation="gelu", epochs=3), seeds=2)
    before = model.predict_table("new.csv")
    model.save("fresh.safetensors")
    done = python("-m", "jaxmlp", "predict", "fresh.safetensors", "new.csv", "--out", "p.parquet")
    assert done.returncode == 0, done.stderr
    pd.testing.assert_frame_equal(pd.read_parquet("p.parquet"), before, check_exact=True)


def rewrite(change):
    """Save the model again, after `change` has been at its description and weights."""
    with safetensors.safe_open(MODEL, "numpy") as file:
        description = json.loads(file.metadata()["jaxmlp"])
    weights = safetensors.numpy.load(MODEL.read_bytes())
    change(description, weights)
    MODEL.write_bytes(safetensors.numpy.save(weights, {"jaxmlp": json.dumps(description)}))


def test_a_newer_format_is_refused_by_number(saved):
    rewrite(lambda description, weights: None)
    assert len(jaxmlp.load(MODEL)) == 2
    rewrite(lambda description, weights: description.update(format=3, config="unknowable"))
    with pytest.raises(InputError, match=r"has format 3.*Upgrade"):
        jaxmlp.load(MODEL)


@pytest.mark.parametrize(
    "change",
    [
        lambda d, w: d.pop("encoding"),
        lambda d, w: d["config"].update(hidden=[9]),
        lambda d, w: d["encoding"]["features"]["columns"].pop(),
        lambda d, w: d["encoding"]["target"].update(spread=0),
        lambda d, w: w.pop("bias_1"),
        lambda d, w: w.update(bias_0=w["bias_0"] * np.nan),
    ],
)
def test_a_model_that_does_not_add_up_is_refused(saved, change):
    rewrite(change)
    with pytest.raises(InputError, match="damaged"):
        jaxmlp.load(MODEL)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:100],
        lambda data: data[:-1],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: b"a,b\n1,2\n",
        lambda data: safetensors.numpy.save({"weight": np.zeros(3)}),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, damage):
    MODEL.write_bytes(damage(MODEL.read_bytes()))
    with pytest.raises(InputError, match="damaged, or not a jaxmlp model"):
        jaxmlp.load(MODEL)


def test_no_flipped_bit_of_a_header_changes_the_model_unnoticed(tmp_path):
    x = np.arange(20.0)[:, None] % 7
    model = jaxmlp.fit((x, x[:, 0] ** 2 + 0.5), jaxmlp.Config((), epochs=1), seeds=1)
    model.save(path := tmp_path / "model")
    whole = path.read_bytes()
    header = whole[: 8 + int.from_bytes(whole[:8], "little")].rstrip()
    for place, bit in enumerate(np.random.default_rng(0).integers(8, size=len(header)).tolist()):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << bit]) + whole[place + 1 :])
        with pytest.raises(InputError):
            jaxmlp.load(path)


def test_evaluate_says_how_to_pass_x_and_y(saved):
    rows = pd.read_csv("plants.csv")
    with pytest.raises(InputError, match=r"evaluate\(\(x, y\)\)"):
        jaxmlp.load(MODEL).evaluate(rows.drop(columns="height"), rows["height"])
