import numpy as np
import pytest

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
        ({"epochs": range(1, 1000), "hidden": range(1, 1000)}, "limit is 100,000"),
    ],
)
def test_bad_values_name_their_cause(axes, cause):
    with pytest.raises(InputError, match=cause):
        grid(**axes)


def test_every_activation_and_axis_is_offered():
    import inspect

    from jaxmlp.cli.search import search

    assert set(ACTIVATION_NAMES) == set(ACTIVATIONS)
    assert set(AXES) - {"network"} <= set(inspect.signature(search).parameters)
