"""Racing: short runs of every configuration, after which those clearly behind stop."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmlp.config import Config
from jaxmlp.selection.trials import seed_scores
from jaxmlp.stats import tied_with_best
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.outcome import Outcome
from jaxmlp.training.trainer import Trainer

HEATS = (1 / 8, 1 / 3)  # shares of the longest epoch budget


def race(
    trainer: Trainer, corpus: Corpus, configs: Sequence[Config], seeds: int
) -> dict[Config, Outcome]:
    """The configurations that stop, each with the short run that showed it behind."""
    assert corpus.metric is not None
    sign = 1 if corpus.metric.higher_is_better else -1
    longest = max(config.epochs or 1 for config in configs)
    stopped: dict[Config, Outcome] = {}
    for number, share in enumerate(HEATS, start=1):
        epochs = math.ceil(share * longest)
        short = {c: replace(c, epochs=epochs) for c in configs if c not in stopped}
        outcomes = trainer.train(f"Heat {number}", corpus, list(short.values()), range(seeds))
        scores = {
            c: sign * seed_scores(o, seeds) for c, o in outcomes.items() if not o.diverged.any()
        }
        if not scores:
            break
        ahead = dict(zip(scores, tied_with_best(np.array(list(scores.values()))), strict=True))
        stopped |= {c: outcomes[brief] for c, brief in short.items() if not ahead.get(brief)}
    return stopped
