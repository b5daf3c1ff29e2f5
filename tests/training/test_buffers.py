import chex
import numpy as np
import pytest

from jaxmlp.training.buffers import MOST_SHARED, Layout

SHAPES = {"a": (3, 4), "b": (MOST_SHARED + 1,), "c": (5,), "d": (2, 2), "e": (), "f": (0, 2)}


def arrays(members=()):
    rng = np.random.default_rng(0)
    tree = {name: np.float32(rng.random(members + shape)) for name, shape in SHAPES.items()}
    return tree | {"g": np.ones((*members, 2), np.float16)}


LAYOUT = Layout.of(arrays(), {name: name == "d" for name in arrays()})


@pytest.mark.parametrize("members", [(), (2, 3)])
def test_small_arrays_of_one_type_share_a_buffer_and_all_come_back(members):
    params = arrays(members)
    buffers = LAYOUT.buffers(params)
    assert [buffer.shape[-1] for buffer in buffers.flat] == [12 + 5 + 1, MOST_SHARED + 1, 2]
    assert [name for name, array in buffers.shaped.items() if array is not None] == ["d"]
    chex.assert_trees_all_equal(LAYOUT.params(buffers), params, strict=True)


def test_marks_cover_each_value_of_the_marked_arrays():
    shared, large, half = LAYOUT.marks({name: name in "bc" for name in arrays()}).flat
    np.testing.assert_array_equal(shared, [0] * 12 + [1] * 5 + [0])
    assert (large, half) == (1, 0)
