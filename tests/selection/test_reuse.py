"""A run that builds on another equals a fresh one, and trains only what is new."""

import shutil
from dataclasses import replace

import pytest

import jaxmlp
from jaxmlp import InputError, SearchResult
from jaxmlp.training.store import read_outcomes


@pytest.mark.parametrize(
    ("more_axes", "options", "reused", "trained"),
    [  # the reference has 4 configurations and a refit, each of 4 seeds
        ({}, {"seeds": 8}, 20, 20),
        ({"learning_rate": [0.001, 0.002, 0.003, 0.03]}, {}, 20, 16),
        ({"epochs": [1, 2, 5]}, {}, 20, 8),
        ({}, {"metric": "roc_auc"}, 20, 0),
    ],
)
def test_only_new_members_train(
    run, axes, reference, assert_same_run, tmp_path, more_axes, options, reused, trained
):
    options = options | {"grid": axes | more_axes}
    built = run(tmp_path / "built", reuse=reference.folder, **options)
    assert built.run["members"] == {"trained": trained, "reused": reused}
    fresh = run(tmp_path / "fresh", **options)
    assert_same_run(built, fresh, tolerance=1e-5)
    assert built.test.ensemble == pytest.approx(fresh.test.ensemble, rel=1e-5)


def test_looks_at_the_same_test_rows_add_up(run, reference, blobs_file, tmp_path):
    second = run(tmp_path / "second", reuse=reference.folder, grid=reference.best_config)
    third = run(tmp_path / "third", reuse=second.folder)
    assert third.run["members"]["trained"] == 0  # what the second did not need, it still passed on
    assert [result.run["earlier_looks"] for result in (reference, second, third)] == [0, 1, 2]
    assert "looked at" in " ".join(str(third).split())
    assert "looked at" not in " ".join(str(reference).split())
    splits = jaxmlp.read(blobs_file)
    other_test = replace(splits, test=splits.test.take(slice(100)))
    assert run(tmp_path / "fourth", other_test, reuse=third.folder).run["earlier_looks"] == 0


def test_other_data_and_unusable_folders_are_refused(run, reference, make_blobs, tmp_path):
    out, (x, y) = tmp_path / "out", make_blobs(1500)
    x[:, 0] += 0.001
    for options in ({"data": (x, y)}, {"seed": 1}):
        with pytest.raises(InputError, match="other training rows, or another seed"):
            run(out, reuse=reference.folder, **options)
    with pytest.raises(InputError, match="not a run folder"):
        run(out, reuse=tmp_path)
    damaged = shutil.copytree(reference.folder, tmp_path / "damaged") / "members.msgpack"
    damaged.write_bytes(damaged.read_bytes()[:-40] + bytes(40))
    with pytest.raises(InputError, match="missing or damaged"):
        run(out, reuse=damaged.parent)
    assert not out.exists()


def test_a_finished_run_loads_from_its_folder_alone(reference, assert_same_run, tmp_path):
    loaded = SearchResult.load(shutil.copytree(reference.folder, tmp_path / "moved"))
    assert_same_run(loaded, reference)
    assert str(loaded) == str(reference)


def test_kept_predictions_are_capped_and_scores_are_not(run, reference, monkeypatch, tmp_path):
    monkeypatch.setattr("jaxmlp.training.trainer.KEPT_BYTES", 16 * 100 * 3 * 2)
    capped = run(tmp_path / "capped")
    outcomes = read_outcomes(capped.folder / "members.msgpack").values()
    assert {o.held_out.shape for o in outcomes if o.held_out is not None} == {(100, 3)}
    assert capped.ranked[0].scores == reference.ranked[0].scores
    # Another metric needs all the rows again.
    built = run(tmp_path / "built", reuse=capped.folder, metric="roc_auc")
    assert built.run["members"] == {"trained": 16, "reused": 4}
