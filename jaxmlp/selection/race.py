"""Racing: a short run of every configuration, after which those clearly behind stop."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jaxmlp.config import Config
from jaxmlp.selection.trials import seed_scores
from jaxmlp.stats import beaten
from jaxmlp.training.corpus import Corpus
from jaxmlp.training.outcome import Outcome
from jaxmlp.training.trainer import Trainer

HEAT = 1 / 3  # of the longest epoch budget
# Short runs favour high rates, so the leaders go on even where the first of them beats the rest.
LEADING_SHARE, FEWEST_LEADERS = 1 / 12, 3
ALPHA = 0.1


def race(
    trainer: Trainer, corpus: Corpus, configs: Sequence[Config], seeds: int
) -> dict[Config, Outcome]:
    """The configurations that stop, each with the short run that showed it behind.

    Configurations that differ only in epochs share their work, so they share one heat too.
    """
    assert corpus.metric is not None
    longest = {replace(c, epochs=None): c.epochs or 1 for c in sorted(configs, key=Config.order)}
    heats = {
        config: replace(config, epochs=math.ceil(HEAT * longest[replace(config, epochs=None)]))
        for config in configs
    }
    outcomes = trainer.train("Racing", corpus, list(heats.values()), range(seeds))
    healthy = [heat for heat in outcomes if not outcomes[heat].diverged.any()]
    if not healthy:
        return {}
    healthy.sort(key=Config.order)
    sign = 1 if corpus.metric.higher_is_better else -1
    scores = np.array([sign * seed_scores(outcomes[heat], seeds) for heat in healthy])
    places = max(FEWEST_LEADERS, math.ceil(LEADING_SHARE * len(longest)))
    leaders = np.argsort(-scores.mean(axis=1), kind="stable")[:places]
    behind = beaten(scores, scores[leaders], ALPHA)
    behind[leaders] = False
    going_on = {heat for heat, out in zip(healthy, behind, strict=True) if not out}
    return {config: outcomes[heat] for config, heat in heats.items() if heat not in going_on}
