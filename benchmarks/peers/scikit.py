"""GridSearchCV on all cores, with the seed as an axis.

Its MLP has no schedule for Adam, decoupled decay, label smoothing, dropout or input noise, so it
trains without them.
"""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier

from benchmarks.peers.work import Scores, Stack, Stage, merged


def grid_search(stage: Stage, stacks: list[Stack]) -> Scores:
    members = [
        (replace(member.config, learning_rate=member.rates[0], epochs=epochs), member.seeds[0])
        for stack in stacks
        for member in stack.members()
        for epochs in member.budgets
    ]
    grid = [
        {
            "hidden_layer_sizes": [config.hidden],
            "activation": [config.activation.replace("sigmoid", "logistic")],
            "learning_rate_init": [config.learning_rate],
            "beta_1": [config.momentum],
            "batch_size": [stage.batch(config)],
            "shuffle": [stage.steps_per_epoch(config) > 1],
            "max_iter": [config.epochs],
            "random_state": [seed],
        }
        for config, seed in members
    ]
    search = GridSearchCV(
        MLPClassifier(alpha=0, n_iter_no_change=np.inf),
        grid,
        cv=[np.split(np.arange(len(stage.y)), [stage.fitted])],
        refit=False,
        n_jobs=-1,
        error_score="raise",
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        scores = search.fit(stage.x, stage.y).cv_results_["mean_test_score"].tolist()
    return merged({config: [score]} for (config, _), score in zip(members, scores, strict=True))
