"""scikit-learn's own conformance checks. Nearly all their time is compiling each new shape."""

import jax
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from jaxmlp.sklearn import MLPClassifier, MLPRegressor

# The least that compiles; the defaults have their own tests.
SMALL = {"hidden": 7, "seeds": 1, "learning_rate": 0.03, "epochs": 30, "dropout": 0}
EXEMPT = {
    f"check_sample_weight_equivalence_on_{kind}_data": "repeating rows changes batches and scales"
    for kind in ("dense", "sparse")
}


@pytest.fixture(scope="module", autouse=True)
def quick_compilation():
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


@parametrize_with_checks(
    [estimator(**SMALL, input_noise=0) for estimator in (MLPClassifier, MLPRegressor)],
    expected_failed_checks=lambda estimator: EXEMPT,
)
def test_estimator_passes(estimator, check):
    if check.func.__name__ in EXEMPT:
        pytest.skip(EXEMPT[check.func.__name__])
    check(estimator)
