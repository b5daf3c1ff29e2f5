"""A user's Flax module, Optax optimiser and `Network`, against loops written the usual way."""

from dataclasses import replace

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen

import jaxmlp
from jaxmlp import Config, InputError, Network, fit, grid
from jaxmlp.config import AXES

FULL = Config(epochs=5, batch_size="full", schedule="constant")


class Block(linen.Module):
    width: int

    @linen.compact
    def __call__(self, x, train):
        x = linen.Dense(self.width, use_bias=False)(x)
        return jnp.tanh(linen.BatchNorm(use_running_average=not train, momentum=0.5)(x))


class Nested(linen.Module):
    width: int = 6
    rate: float = 0.0

    @linen.compact
    def __call__(self, x, train: bool):
        x = Block(self.width)(x, train)
        return linen.Dense(3)(linen.Dropout(self.rate, deterministic=not train)(x))


def first_of(tree):
    return jax.tree.map(lambda array: array[0], tree)


def descend(loss, params, state, optimizer, steps):
    """Full-batch training as Optax's documentation has it. `loss` also gives the new state."""

    @jax.jit
    def step(params, state, opt_state):
        gradient, state = jax.grad(loss, has_aux=True)(params, state)
        updates, opt_state = optimizer.update(gradient, opt_state, params)
        return optax.apply_updates(params, updates), state, opt_state

    carried = params, state, optimizer.init(params)
    for _ in range(steps):
        carried = step(*carried)
    return carried[:2]


@pytest.fixture(scope="module")
def data(make_blobs):
    return make_blobs(60)


@pytest.fixture(scope="module")
def nested(data):
    """Adagrad's state does not start from zeros."""
    config = replace(FULL, optimizer=optax.adagrad, learning_rate=0.1)
    return fit(data, config, network=Nested(), seeds=2, scale=False)


def test_a_module_with_batch_statistics_trains_as_in_a_plain_loop(data, nested):
    x, y = data

    def loss(params, state):
        logits, state = Nested().apply({"params": params, **state}, x, True, mutable=list(state))
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean(), state

    unmoved = fit(
        data, replace(nested.config, learning_rate=1e-30), seeds=2, scale=False
    ).params  # fmt: skip
    fresh = {"Block_0": {"BatchNorm_0": {"mean": np.zeros(6, "f4"), "var": np.ones(6, "f4")}}}
    with jax.numpy_rank_promotion("allow"):
        params, state = descend(
            loss, first_of(unmoved), {"batch_stats": fresh}, optax.adagrad(0.1), FULL.epochs
        )
        expected = jax.nn.softmax(Nested().apply({"params": params, **state}, x, False))
    ours = first_of(nested.parts[0].variables)
    chex.assert_trees_all_close(ours, {"params": params, **state}, atol=1e-5)
    np.testing.assert_allclose(nested.predict_members(x)[0], expected, atol=1e-5)
    assert np.ptp(unmoved["Dense_0"]["kernel"], axis=0).all()  # each seed starts elsewhere
    assert nested.parts[0].architecture.parameters == 5 * 6 + 2 * 6 + 6 * 3 + 3


def test_a_saved_module_loads_with_its_own_code_and_no_other(data, nested, tmp_path):
    class Edited(Nested):
        def __call__(self, x, train):
            return 2 * super().__call__(x, train)

    nested.save(path := tmp_path / "model")
    for network in (Nested(), [Nested(7), Nested()], {"mine": Nested()}):
        loaded = jaxmlp.load(path, network=network)
        np.testing.assert_array_equal(loaded.predict_proba(data[0]), nested.predict_proba(data[0]))
    with pytest.raises(InputError, match=r"network Nested, and a model file holds no code"):
        jaxmlp.load(path)
    for other in (Nested(7), Edited(), linen.Dense(2), Network()):
        with pytest.raises(InputError, match="has other weights, or computes otherwise"):
            jaxmlp.load(path, network=other)
    with pytest.raises(InputError, match=r"must be a Flax Linen module \(an instance\)"):
        jaxmlp.load(path, network=Nested)


def test_a_modules_dropout_is_new_in_every_step_and_off_in_predictions(data):
    class Tally(linen.Module):
        @linen.compact
        def __call__(self, x, deterministic):
            kept = linen.Dropout(0.5)(jnp.ones(2000), deterministic)
            total = self.variable("tally", "kept", jnp.zeros, 2000)
            if not deterministic:
                total.value += kept / 2
            return linen.Dense(3)(x) * kept.min()

    model = fit(data, replace(FULL, epochs=40), network=Tally(), seeds=2)
    kept = model.parts[0].variables["tally"]["kept"]
    assert (kept.mean(), kept.var()) == pytest.approx((20, 10), rel=0.1)  # binomial(40, ½)
    assert abs(np.corrcoef(kept)[0, 1]) < 0.1
    assert model.predict_proba(data[0]).std() > 0.01


def test_a_network_may_nest_its_parameters(data, tmp_path):
    def initialise(rng, sizes):
        return {"head": {"w": np.zeros((sizes[-1], sizes[0])), "b": [np.zeros((sizes[-1], 1))]}}

    def apply(params, x, activations):
        return params["head"]["w"] @ x + params["head"]["b"][0]

    def loss(params, state):
        logits = apply(params, x.T, ()).T
        return optax.softmax_cross_entropy_with_integer_labels(logits, y).mean(), state

    (x, y), optimizer, network = data, optax.rmsprop(0.05), Network(initialise, apply)
    config = Config(epochs=5, batch_size="full", optimizer=optimizer)
    model = fit(data, config, network=network, seeds=1, scale=False)
    expected, _ = descend(loss, initialise(None, [5, 3]), {}, optimizer, 5)
    chex.assert_trees_all_close(first_of(model.params), expected, atol=1e-4)
    model.save(tmp_path / "model")
    chex.assert_trees_all_equal(jaxmlp.load(tmp_path / "model", network).params, model.params)


def test_own_networks_and_optimisers_are_axes_with_names():
    stack = linen.Sequential([linen.Dense(4), jnp.tanh, linen.Dense(3)])
    networks = [config.network.name for config in grid(network=[Nested(), Nested(9), stack])]
    assert networks == ["Nested", "Nested(width=9)", "Sequential"]
    mixed = grid(optimizer=["adam", optax.lion, optax.sgd(1), optax.sgd(2)])
    assert [str(config.optimizer) for config in mixed] == ["adam", "lion", "custom 1", "custom 2"]
    reloaded = [Config(**config.to_dict()) for config in mixed]
    assert [AXES["learning_rate"].applies(c) for c in reloaded] == [True, True, False, False]
    assert [str(c.optimizer) for c in grid(optimizer={"slow": optax.sgd(1)})] == ["slow"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network": Nested}, "an instance"),
        ({"network": linen.Dense(2)}, "must give 3 outputs for each row"),
        ({"network": Nested(), "dropout": 0.1}, "dropout=0.1 has no effect"),
        ({"optimizer": optax.sgd(1), "learning_rate": 1}, "learning_rate=1 has no effect"),
        ({"optimizer": optax.lion, "weight_decay": 1}, "weight_decay=1 has no effect"),
        ({"optimizer": 3}, "an Optax optimiser"),
    ],
)
def test_a_misuse_is_named(data, settings, cause):
    with pytest.raises(InputError, match=cause):
        fit(data, Config(**settings))


def test_a_loss_of_the_wrong_shape_is_refused(data):
    unsummed = Network(loss=jaxmlp.Loss(lambda outputs, targets: (outputs - targets) ** 2))
    jax.config.update("jax_numpy_rank_promotion", "allow")  # as users have it
    with pytest.raises(InputError, match=r"loss's values for \d+ rows must have shape \(\d+,\)"):
        fit(data, Config(hidden=4, epochs=1), seeds=1, network=unsummed)


@pytest.mark.parametrize(
    "slip",
    [
        lambda gradient: jax.tree.map(jnp.transpose, gradient),
        lambda gradient: {f"d_{name}": array for name, array in gradient.items()},
    ],
    ids=["transposed", "renamed"],
)
def test_a_gradient_unlike_the_parameters_is_refused(data, slip):
    network = Network(gradient=lambda *arguments: slip(jaxmlp.backpropagate(*arguments)))
    with pytest.raises(InputError, match="gradient must have the parameters' names and shapes"):
        fit(data, Config(hidden=4, epochs=1), seeds=1, network=network)
