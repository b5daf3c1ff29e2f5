import os

import jax
import numpy as np
import pytest

from jaxmlp.nets.compiling import Compiler


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)


def call(function, description, value=1.0):
    """As a new process would, with nothing compiled in memory."""
    device = jax.local_devices()[0]
    argument = jax.device_put(np.float32(value), device)
    return Compiler(function, description).program_for(device, argument)(argument)


def test_a_described_program_is_found_without_tracing():
    assert call(lambda x: x + 1, "increment") == 2
    assert call(lambda x: pytest.fail("traced again"), "increment") == 2
    assert call(lambda x: x * 5, "another") == 5
    assert call(lambda x: x * 7, "increment", [1.0]) == 7  # another shape


def test_a_users_code_is_known_by_what_it_computes(tmp_path):
    assert [call(lambda x, n=n: x + n, None) for n in (1, 2, 1)] == [2, 3, 2]
    assert len(list(tmp_path.glob("*-cache"))) == 2


@pytest.mark.parametrize("damage", [lambda b: b[:9], lambda b: b[:-20] + bytes(4) + b[-16:]])
def test_a_damaged_entry_is_replaced(tmp_path, damage):
    call(lambda x: x + 1, "increment")
    [entry] = tmp_path.glob("*-cache")
    entry.write_bytes(damage(entry.read_bytes()))
    assert call(lambda x: x + 1, "increment") == 2
    assert call(lambda x: pytest.fail("traced again"), "increment") == 2


def test_a_folder_that_others_can_write_to_is_not_used(tmp_path):
    tmp_path.chmod(0o777)
    assert call(lambda x: x + 1, "increment") == 2
    assert not list(tmp_path.iterdir())


def test_the_entries_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr("jaxmlp.nets.cache.CACHE_BYTES", 2_500_000)
    for name, used in {"a-cache": 3, "b-cache": 1, "c-cache": 4, "d-cache": 2, "notes": 0}.items():
        (tmp_path / name).write_bytes(bytes(1_000_000))
        os.utime(tmp_path / name, (used, used))
    call(lambda x: x + 1, "increment")
    kept = sorted(path.name for path in tmp_path.iterdir() if len(path.name) < 10)
    assert kept == ["a-cache", "c-cache", "notes"]
