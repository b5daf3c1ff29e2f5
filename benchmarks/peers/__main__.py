"""One peer's whole search: `python -m benchmarks.peers NAME PROBLEM DEVICE SAMPLE`."""

import json
import sys
import time
from dataclasses import replace
from statistics import mean

import joblib

from benchmarks.peers import PEERS, Peer
from benchmarks.peers.work import Config, Scores, stacks_of
from benchmarks.peers.workers import Workers


def search(peer: Peer, problem: dict, device: str, sample: int) -> dict:
    """Choose on the validation rows, refit from fresh seeds, and test.

    Given a `sample`, a peer that trains one member at a time trains only so many of each stack.
    A stack's members cost the same, so the time of those left out follows from the others'.
    """
    skipped_seconds, count = 0.0, problem["seeds"]
    sampling = sample and not peer.stacked

    def score(stage: str, configs: list[Config], seeds: range) -> Scores:
        nonlocal skipped_seconds
        stacks = stacks_of(configs, seeds, peer.shares_budgets)
        if not sampling:
            return workers.score(stage, stacks)
        each = max(sample, -(-workers.count // len(stacks)))  # no core stands idle
        some = [member for stack in stacks for member in stack.members()[:each]]
        started = time.perf_counter()
        scores = workers.score(stage, some)
        skipped_seconds += (time.perf_counter() - started) * (sum(map(len, stacks)) / len(some) - 1)
        return scores

    rows = problem["search"]
    few = replace(rows, x=rows.x[:128], y=rows.y[:128], fitted=64)
    stages = {"warm-up": few, "search": rows, "refit": problem["refit"]}
    with Workers(peer, stages, device, problem["xla_options"], problem["bfloat16"]) as workers:
        if sampling:  # starting workers and libraries is paid once, so it must not be scaled
            config = replace(problem["configs"][0], epochs=1, schedule="constant")
            workers.score("warm-up", stacks_of([config], range(2 * workers.count), False))
        validation = score("search", problem["configs"], range(count))
        best = max(validation, key=lambda config: mean(validation[config]))
        test = score("refit", [best], range(count, 2 * count))
    return {"accuracy": mean(test[best]), "skipped_seconds": skipped_seconds}


if __name__ == "__main__":
    name, path, device, sample = sys.argv[1:]
    print(json.dumps(search(PEERS[name], joblib.load(path, mmap_mode="c"), device, int(sample))))
