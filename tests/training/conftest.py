import jax
import pytest


@pytest.fixture(autouse=True)
def no_implicit_rank_promotion():
    # Set globally: a context manager would not reach the threads that train.
    jax.config.update("jax_numpy_rank_promotion", "raise")
    yield
    jax.config.update("jax_numpy_rank_promotion", "allow")
