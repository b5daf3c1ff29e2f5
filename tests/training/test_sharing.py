"""Sampled widths and budgets share programs, and padding changes no member."""

import chex
import numpy as np
import optax
import pytest

from jaxmlp import fit, grid
from jaxmlp.data import as_dataset
from jaxmlp.models.fitting import assemble
from jaxmlp.nets.architecture import Dimensions
from jaxmlp.training.folds import Folds
from jaxmlp.training.hardware import Capacity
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
