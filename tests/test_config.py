import numpy as np
import pytest
from scipy import stats

from jaxmlp import Config, InputError, grid
from jaxmlp.config import AXES, read_axes
from jaxmlp.config.axes import ACTIVATION_NAMES
from jaxmlp.nets.activations import ACTIVATIONS


def test_options_toml_and_python_give_the_same_grid(tmp_path):
    file = tmp_path / "grid.toml"
    file.write_text('hidden = [64, [128, 32]]\nlearning-rate = [1e-3, 0.01]\nbatch_size = "full"')
    expected = [
        Config(hidden, learning_rate=rate, batch_size="full")
        for hidden in [(64,), (128, 32)]
        for rate in [0.001, 0.01]
    ]
    assert grid(hidden="64, 128x32", learning_rate="1e-3,0.01", batch_size="full") == expected
    assert grid(**read_axes(file)) == expected
    rates = np.array([0.001, 0.01, 0.01])
    assert grid(hidden=[64, (128, 32)], learning_rate=rates, batch_size="full") == expected


def test_a_tuple_of_widths_is_one_network():
    assert [config.hidden for config in grid(hidden=(64, 32))] == [(64, 32)]


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ({"activation": "rleu"}, "Did you mean 'relu'"),
        ({"learnin_rate": 1}, "Did you mean 'learning_rate'"),
        ({"learning_rate": "nan"}, "above 0"),
        ({"learning_rate": 0}, "above 0"),
        ({"hidden": "64x"}, "width in hidden"),
        ({"hidden": "0"}, "at least 1"),
        ({"epochs": 1.5}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"epochs": 1e30}, "at most 1,000,000"),
        ({"hidden": "1e300"}, "at most 1,000,000"),
        ({"dropout": np.array(1.0)}, "below 1"),
        ({"dropout": 1}, "below 1"),
        ({"dropout": []}, "at least one value"),
        ({"dropout": "0.3..0.1"}, "low..high"),
        ({"dropout": "0..0.1..0.2"}, "low..high"),
        ({"dropout": "0..1"}, "below 1"),
        ({"activation": "relu..tanh"}, "two numbers"),
        ({"residual": "false..true"}, "two numbers"),
        ({"batch_size": "8..full"}, "two numbers"),
        ({"epochs": "1..9", "trials": 0}, "trials must be a whole number"),
        ({"epochs": "1..9", "trials": 10**9}, "limit is 100,000"),
        ({"epochs": range(1, 1000), "hidden": range(1, 1000)}, "limit is 100,000"),
    ],
)
def test_bad_values_name_their_cause(axes, cause):
    with pytest.raises(InputError, match=cause):
        grid(**axes)


def test_ranges_are_sampled_evenly_in_the_logarithm_or_from_zero():
    ranges = {"learning_rate": "1e-4..1e-1", "dropout": "0..0.5", "hidden": "16..256x8"}
    configs = grid(500, **ranges)
    samples = [
        (np.log10([config.learning_rate for config in configs]), -4, 3),
        ([config.dropout for config in configs], 0, 0.5),
        (np.log2([config.hidden[0] for config in configs]), 4, 4),
    ]
    for values, low, width in samples:
        assert stats.kstest(values, stats.uniform(low, width).cdf).pvalue > 0.01
    assert np.abs(np.corrcoef([values for values, *_ in samples]) - np.eye(3)).max() < 0.15
    assert {config.hidden[1:] for config in configs} == {(8,)}
    assert grid(**ranges) == configs[:20] != grid(seed=1, **ranges)


def test_trials_are_distinct_and_no_more_than_there_are():
    assert len(set(grid(5, epochs=range(1, 7)))) == 5
    assert len(grid(9, epochs=range(1, 7))) == len(grid(9, epochs="1..6")) == 6


@pytest.mark.parametrize("depth", [3, 300, 100_000])
@pytest.mark.parametrize("axis", ["hidden", "activation", "epochs", "optimizer"])
def test_a_deeply_nested_file_is_refused_in_a_line(tmp_path, axis, depth):
    (file := tmp_path / "grid.toml").write_text(f"{axis} = {'[' * depth}8{']' * depth}")
    with pytest.raises(InputError) as refusal:
        grid(**read_axes(file))
    assert len(str(refusal.value).replace(str(file), "")) < 250


def test_every_activation_and_axis_is_offered():
    import inspect

    from jaxmlp.cli.search import search

    assert set(ACTIVATION_NAMES) == set(ACTIVATIONS)
    assert set(AXES) - {"network"} <= set(inspect.signature(search).parameters)
