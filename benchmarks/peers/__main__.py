"""One peer's whole search: `python -m benchmarks.peers NAME PROBLEM DEVICE SAMPLE`."""

import json
import sys
import time
from dataclasses import replace
from statistics import mean

import joblib

from benchmarks.peers import PEERS, Peer
from benchmarks.peers.work import Scores, Stage, stacks_of
from jaxmlp.config import Config


def search(peer: Peer, problem: dict, device: str, sample: int) -> dict:
    """Choose on the validation rows, refit from fresh seeds, and test.

    Given a `sample`, a peer that trains one member at a time trains only so many of each stack.
    A stack's members cost the same, so the time of those left out follows from the others'.
    """
    skipped_seconds, count = 0.0, problem["seeds"]
    sampling = sample and not peer.stacked

    def score(stage: Stage, configs: list[Config], seeds: range) -> Scores:
        nonlocal skipped_seconds
        stacks = stacks_of(configs, seeds, peer.shares_budgets)
        if not sampling:
            return peer.score(stage, stacks, device)
        each = max(sample, -(-peer.workers // len(stacks)))  # no core stands idle
        some = [member for stack in stacks for member in stack.members()[:each]]
        started = time.perf_counter()
        scores = peer.score(stage, some, device)
        skipped_seconds += (time.perf_counter() - started) * (sum(map(len, stacks)) / len(some) - 1)
        return scores

    if sampling:  # starting workers and libraries is paid once, so it must not be scaled
        stage = problem["search"]
        few = replace(stage, x=stage.x[:128], y=stage.y[:128], fitted=64)
        config = replace(problem["configs"][0], epochs=1, schedule="constant")
        peer.score(few, stacks_of([config], range(2 * peer.workers), False), device)
    validation = score(problem["search"], problem["configs"], range(count))
    best = max(validation, key=lambda config: mean(validation[config]))
    test = score(problem["refit"], [best], range(count, 2 * count))
    return {"accuracy": mean(test[best]), "skipped_seconds": skipped_seconds}


if __name__ == "__main__":
    name, path, device, sample = sys.argv[1:]
    print(json.dumps(search(PEERS[name], joblib.load(path, mmap_mode="c"), device, int(sample))))
