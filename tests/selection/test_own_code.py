"""A user's networks, optimisers and metrics in a search."""

import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen

import jaxmlp
from jaxmlp import InputError, SearchResult

AXES = {"learning_rate": 0.03, "epochs": 3, "batch_size": 64}


def net_with(activation):
    class Net(linen.Module):
        @linen.compact
        def __call__(self, x):
            return linen.Dense(3)(activation(linen.Dense(4)(x)))

    return Net()


def brier(predictions, truth, weights):
    return np.average(np.square(predictions - np.eye(3)[truth]).sum(axis=1), weights=weights)


def test_networks_are_compared_saved_and_known_by_their_code(run, blobs_file, tmp_path):
    networks = {"dead": net_with(jnp.zeros_like), "live": net_with(jnp.tanh)}
    options = {"grid": AXES, "seeds": 2}
    result = run(tmp_path / "run", network=networks, **options)
    assert result.to_frame()[["network", "parameters"]].to_numpy().tolist() == [
        ["live", 6 * 4 + 5 * 3],
        ["dead", 6 * 4 + 5 * 3],
    ]
    x = jaxmlp.read(blobs_file).test.x
    again = run(result.folder, network=networks | {"live": net_with(jnp.tanh)}, **options)
    np.testing.assert_array_equal(again.ensemble.predict_proba(x), result.ensemble.predict_proba(x))

    without_code = SearchResult.load(result.folder)
    assert str(without_code) == str(result)
    with pytest.raises(InputError, match="holds no code"):
        _ = without_code.ensemble

    edited = networks | {"dead": net_with(jnp.ones_like)}
    with pytest.raises(InputError, match="differs in code"):
        run(result.folder, network=edited, **options)
    built = run(tmp_path / "built", network=edited, reuse=result.folder, **options)
    assert built.run["members"] == {"trained": 2, "reused": 4}


def test_optimisers_are_compared_and_their_model_needs_no_code(run, axes, reference, tmp_path):
    optimizers = {"ours": optax.adam, "stuck": optax.sgd(1e-9)}
    grid = axes | {"learning_rate": 0.03, "epochs": 5, "optimizer": optimizers}
    result = run(tmp_path, grid=grid)
    assert [str(trial.config.optimizer) for trial in result.ranked] == ["ours", "stuck"]
    assert result.ranked[0].scores == pytest.approx(reference.ranked[0].scores, rel=1e-4)
    assert str(jaxmlp.load(tmp_path).config.optimizer) == "ours"
    with pytest.raises(InputError, match="differs in code"):
        run(tmp_path, grid=grid | {"optimizer": optimizers | {"stuck": optax.sgd(1e-8)}})


def test_a_metric_function_ranks_and_tests(run, reference, blobs_file, tmp_path):
    result = run(tmp_path / "run", metric=brier, reuse=reference.folder)
    assert (result.metric, result.higher_is_better) == ("brier", False)
    assert result.best == np.argmin([trial.mean for trial in result.configurations])
    test = jaxmlp.read(blobs_file).test
    expected = brier(result.ensemble.predict_proba(test.x), test.codes, None)
    assert result.test.ensemble == pytest.approx(expected, rel=1e-5)
    assert str(SearchResult.load(result.folder)) == str(result)

    def doubled(*rows):
        return 2 * brier(*rows)

    doubled.__name__ = "brier"  # as after an edit
    built = run(tmp_path / "built", metric=doubled, reuse=result.folder)
    assert built.ranked[0].mean == pytest.approx(2 * result.ranked[0].mean)
    with pytest.raises(InputError, match="differs in metric"):
        run(result.folder, metric=doubled)
