"""Sampled widths and budgets share programs, and padding changes no member."""

from itertools import product

import chex
import numpy as np
import optax
import pytest

from jaxmlp import fit, grid, search
from jaxmlp.data import as_dataset
from jaxmlp.models.fitting import assemble
from jaxmlp.nets.architecture import Dimensions
from jaxmlp.nets.compiling import Compiler
from jaxmlp.training.folds import Folds, Variant
from jaxmlp.training.hardware import Capacity
from jaxmlp.training.loop import compiled_loop
from jaxmlp.training.members import Member, Replica
from jaxmlp.training.packing import Request, plan
from jaxmlp.training.sharing import programs_for
from jaxmlp.training.trainer import open_trainer


@pytest.mark.parametrize("rows", [100, 50_000])
@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_fifty_sampled_configurations_need_at_most_nine_programs(make_blobs, rows, platform):
    folds, replicas = Folds(as_dataset(make_blobs(rows))), [Replica(0, 0, n) for n in range(10)]
    depths = ["x".join(["16..256"] * depth) for depth in (1, 2, 3)]
    configs = grid(50, hidden=depths, epochs="2..200", learning_rate="1e-3..1e-1", batch_size=32)
    programs = programs_for(dict.fromkeys(configs, replicas), folds.dimensions, rows, platform)
    members = [Member(config, replica) for config in configs for replica in replicas]
    packs = plan(folds, members, programs, Request(), Capacity(platform, 2, 10**10, 1))
    compiled = {(p.program, len(p.replicas), len(p.configs), p.chunk_steps) for p in packs}
    assert len({config.hidden for config in configs}) > 45
    assert len(compiled) <= 9


def test_a_padded_member_equals_itself_alone(make_blobs):
    """Sigmoid is not 0 at 0, and layer norm, dropout, skips and Muon all depend on widths."""
    data = make_blobs(100)
    configs = grid(
        hidden=[(4, 9), (10, 3)],
        activation="sigmoid",
        dropout=0.2,
        normalization="layer",
        residual=True,
        optimizer="muon",
        weight_decay=0.1,
        epochs=3,
        batch_size=32,
    )
    folds, wanted = Folds(as_dataset(data)), {config: [Replica(0, 0, 0)] for config in configs}
    with open_trainer() as trainer:
        outcomes = trainer.train("", folds, wanted, Request(keeps_weights=True))
    assert [plan["sizes"] for plan in trainer.plans] == [(5, 10, 9, 3)]
    for config in configs:
        padded, alone = assemble(folds, outcomes, {config: 1}), fit(data, config, seeds=1)
        chex.assert_trees_all_close(padded.params, alone.params, atol=2e-5)
        np.testing.assert_allclose(padded.history.loss["train"], alone.history.loss["train"], 1e-4)


def test_a_users_optimiser_is_never_padded():
    """Its step may depend on a matrix's size, as Adafactor's does."""
    configs = grid(hidden=[5, 6], optimizer=["adam", optax.adafactor], epochs=1)
    wanted = {config: [Replica(0, 0, 0)] for config in configs}
    programs = programs_for(wanted, Dimensions(3, 3, 1), 100, "cpu")
    assert [programs[config].architecture.sizes[1] for config in configs] == [6, 5, 6, 6]


@pytest.mark.parametrize(("rows", "race"), [(300, False), (3000, False), (3000, True)])
def test_a_small_search_its_race_and_its_refit_compile_the_loop_once(
    make_blobs, monkeypatch, rows, race
):
    """300 rows are searched on five folds, and refitted on one."""
    built, build = [], Compiler._build

    def recording(compiler, *arguments):
        built.append(compiler._function.__name__)
        return build(compiler, *arguments)

    monkeypatch.setattr(Compiler, "_build", recording)
    compiled_loop.cache_clear()
    axes = {"hidden": [7, 8], "activation": ["relu", "tanh"], "learning_rate": [1e-5, 0.01]}
    axes |= {"epochs": 3, "batch_size": 32}
    result = search(make_blobs(rows), axes, seeds=4, race=race, progress=False)
    assert result.run["refit"]
    assert built.count("train_chunk") == 1


def test_epochs_that_packs_share_are_those_that_each_would_shuffle(make_blobs, monkeypatch):
    """Batch sizes and early stopping each deal the rows in their own way."""
    configs = grid(hidden=4, batch_size=[16, 32], patience=[None, 9], epochs=3)

    def weights():
        folds = Folds(as_dataset(make_blobs(100)), stopping_seed=0)
        with open_trainer() as trainer:
            outcomes = {}
            for number, config in product(range(2), configs):
                wanted = {config: [Replica(0, 0, number)]}
                outcomes |= trainer.train("", folds, wanted, Request(keeps_weights=True))
        return [o.weights for o in outcomes.values()], folds.encoded(Variant.of(config)).shuffled

    shared, kept = weights()
    monkeypatch.setattr("jaxmlp.training.batches.SHARED_BYTES", 0)
    own, none = weights()
    assert (len(kept), len(none)) == (2 * 4 * 3, 0)
    chex.assert_trees_all_equal(shared, own)


@pytest.mark.parametrize(("shape", "widths"), [((3, 3), (9, 9)), ((9,), (8, 9))])
def test_only_images_take_their_width_from_the_validation_rows_too(shape, widths):
    rng = np.random.default_rng(0)
    x = rng.integers(256, size=(60, 9), dtype=np.uint8)
    x[:40, 0] = 0
    rows = as_dataset((x.reshape(60, *shape), np.arange(60) % 2))
    searched = Folds(rows, [(np.arange(40), np.arange(40, 60))])
    assert (searched.dimensions.inputs, Folds(rows).dimensions.inputs) == widths
