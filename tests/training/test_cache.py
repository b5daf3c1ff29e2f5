import os

import jax
import numpy as np

from jaxmlp.training.cache import compilation_cached


def test_a_truncated_entry_is_replaced_in_silence(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)

    def compile_anew():
        with compilation_cached():
            assert jax.jit(lambda x: x + 1)(np.float32(1)) == 2

    compile_anew()
    [entry] = tmp_path.glob("*lambda*-cache")
    entry.write_bytes(entry.read_bytes()[:9])
    compile_anew()
    assert entry.stat().st_size > 9
    assert not [warning for warning in recwarn if "cache" in str(warning.message)]


def test_the_entries_used_longest_ago_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    monkeypatch.setattr("jaxmlp.training.cache.CACHE_BYTES", 250)
    for name, used in {"a-cache": 3, "b-cache": 1, "c-cache": 4, "d-cache": 2, "notes": 0}.items():
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (used, 0))
    with compilation_cached():
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-cache", "c-cache", "notes"]
