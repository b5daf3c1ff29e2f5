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
