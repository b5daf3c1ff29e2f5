"""What numbers and algebra show of one file's rules.

A rule is right only if both agree. Numbers without rounding refute it or let it pass; algebra then
proves it; and where algebra cannot decide, jax.grad has the last word.
"""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from jaxmlp.check.blind_spots import blind_spot
from jaxmlp.check.circuit import Node
from jaxmlp.check.language.expressions import Ref
from jaxmlp.check.limits import Fault
from jaxmlp.check.network import ALPHA, Network
from jaxmlp.check.prove import Labels, Proof, one_hot_labels
from jaxmlp.check.results import Counterexample
from jaxmlp.check.sample import TOLERANCE, Sample, few_points, many_points, relative_errors

MOST_LABELS = 32  # one-hot labels that get a proof each


@dataclass(frozen=True)
class Finding:
    wrong: list[Ref]
    proved: bool
    witness: Sample | None = None  # a point at which only jax.grad showed the first to be wrong


class Evidence:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.points = functools.cache(lambda *kind: few_points(network, *kind).fork())
        self._proof = functools.cache(lambda labels: Proof.start(network, labels))

    def equal(self, first: Node, second: Node) -> bool:
        """Whether two nodes are equal, by algebra or else at points that can be trusted."""
        if self.points(self.network.one_hot).difference(first, second).any():
            return False
        return self._proof(True).equal(first, second) or not self._blind_spot(first, second)

    def excess(self, new: Mapping[Ref, Node], one_hot: bool) -> np.ndarray:
        """How far each weight ends above its true new value, at each point."""
        points, updated = self.points(one_hot), self.network.updated
        return np.stack([points.difference(node, updated[weight]) for weight, node in new.items()])

    def examine(self, new: Mapping[Ref, Node], one_hot: bool) -> Finding:
        """Which of the `new` weights are wrong: for any labels, or for one-hot ones."""
        if wrong := list(itertools.compress(new, map(np.any, self.excess(new, one_hot)))):
            return Finding(wrong, proved=True)
        decided = {weight: self._decide(node, weight, one_hot) for weight, node in new.items()}
        if wrong := [weight for weight, equal in decided.items() if equal is False]:
            return Finding(wrong, proved=True)
        undecided = {weight: new[weight] for weight, equal in decided.items() if equal is None}
        return self._compare_with_jax(undecided, one_hot) if undecided else Finding([], proved=True)

    def counterexample(self, weight: Ref, node: Node, witness: Sample | None) -> Counterexample:
        """A point where the error is plain to see; one of round numbers, if any shows it."""
        network, true = self.network, self.network.updated[weight]
        one_hot = network.one_hot
        for points in [witness] if witness else [self.points(one_hot, True), self.points(one_hot)]:
            excess = points.difference(node, true)
            size = np.abs(np.nan_to_num(excess, nan=0, posinf=0, neginf=0))
            if size.any() or (len(excess) and not np.isfinite(excess).any()):
                break
        at = int(np.argmax(size >= size.max() / 10 if size.any() else ~np.isfinite(excess)))
        given = {"alpha": float(points.given[ALPHA][at])}
        for name in itertools.chain(*network.roles.values()):
            value = network.values[name]
            given[name] = points.floats(value.nodes)[:, at].reshape(value.shape).tolist()
        expected, difference = float(points.floats([true])[0, at]), float(excess[at])
        return Counterexample(given, str(weight), expected + difference, expected, difference)

    def _decide(self, node: Node, weight: Ref, one_hot: bool) -> bool | None:
        cases: list[Labels] = [True]
        if one_hot:
            cases = list(itertools.islice(one_hot_labels(self.network), MOST_LABELS + 1))
        if len(cases) > MOST_LABELS:
            return None
        found = {self._proof(labels).equal(node, self.network.updated[weight]) for labels in cases}
        return False if False in found else None if None in found else True

    def _compare_with_jax(self, new: Mapping[Ref, Node], one_hot: bool) -> Finding:
        from jaxmlp.check.autodiff import descended

        points = many_points(self.network, one_hot)
        found = points.take(slice(None)).floats(list(new.values()))
        expected = np.stack([descended(points, weight) for weight in new])
        errors = relative_errors(found, expected, points.step_size)
        if any(failed := [row.max() > TOLERANCE for row in errors]):
            witness = points.take([errors[failed.index(True)].argmax()])
            return Finding(list(itertools.compress(new, failed)), False, witness)
        if cause := self._blind_spot(*new.values()):
            raise Fault(f"{cause}, so it cannot be judged. Use the network's own terms.")
        return Finding([], proved=False)

    def _blind_spot(self, *formulas: Node) -> str | None:
        return blind_spot(formulas, self.points(self.network.one_hot), self._proof(True))
