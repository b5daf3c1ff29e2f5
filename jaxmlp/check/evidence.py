"""What algebra and numbers show of one file's rules, each worked out when first needed."""

from typing import TYPE_CHECKING

import numpy as np

from jaxmlp.check.algebra import Ratio
from jaxmlp.check.prove import Proof
from jaxmlp.check.results import Counterexample, Slip
from jaxmlp.check.unroll import Case, Circuit

if TYPE_CHECKING:
    from jaxmlp.check.compare import Sample


class Evidence:
    def __init__(self, circuit: Circuit) -> None:
        self.network = circuit.network
        self._circuit = circuit
        self._proof = Proof(circuit, labels_sum_to_one=self.network.softmax)
        self._exact: dict[Case, Ratio | None] = {}
        self._runs: dict[Sample, list[np.ndarray]] = {}

    def exact(self, case: Case) -> Ratio | None:
        """The rule's new weight less the true one, if algebra can say."""
        if case not in self._exact:
            self._exact[case] = self._proof.excess(case.node, case.weight)
        return self._exact[case]

    def holds(self, case: Case, one_hot: bool = False) -> bool:
        if (exact := self.exact(case)) is not None:
            return self._proof.vanishes(exact, one_hot)
        from jaxmlp.check.compare import TOLERANCE

        sample = self._sample(one_hot)
        return sample.error(self._values(case, sample), case.weight) <= TOLERANCE

    def slips(self, wrong: list[Case]) -> list[Slip]:
        from jaxmlp.check.diagnose import diagnose

        for one_hot in dict.fromkeys([self.network.softmax, False]):
            sample = self._sample(one_hot)
            excess = np.stack([self._excess(case, sample) for case in wrong])
            if slips := diagnose(sample, [case.weight for case in wrong], excess):
                return slips
        return []

    def counterexample(self, case: Case) -> Counterexample:
        """A network where the error is plain to see; one of round numbers, if any shows it."""
        from jaxmlp.check.compare import TOLERANCE

        for sample in (self._sample(round_numbers=True), self._sample(self.network.softmax)):
            excess = self._excess(case, sample)
            size = np.abs(np.nan_to_num(excess, nan=0, posinf=0, neginf=0))
            if self.exact(case) is None:
                size[size <= TOLERANCE * sample.step_size] = 0
            if size.any() or not np.isfinite(excess).any():
                break
        at = int(np.argmax(size >= size.max() / 10 if size.any() else ~np.isfinite(excess)))
        values = {name: array[..., at] for name, array in sample.values.items()}
        given = {name: values[name].tolist() for name in ("alpha", "O0", self.network.target)}
        given |= {"a0": values["a0"][:, 1:].tolist(), "a1": values["a1"].tolist()}
        expected, difference = float(sample.updated(case.weight)[at]), float(excess[at])
        return Counterexample(given, str(case.weight), expected + difference, expected, difference)

    def _excess(self, case: Case, sample: "Sample") -> np.ndarray:
        """From the exact difference where there is one, since rounding cannot hide that."""
        with np.errstate(all="ignore"):
            if (exact := self.exact(case)) is not None:
                return self._proof.evaluate(exact, sample.__getitem__)
            return self._values(case, sample) - sample.updated(case.weight)

    def _values(self, case: Case, sample: "Sample") -> np.ndarray:
        if sample not in self._runs:
            self._runs[sample] = sample.run(self._circuit)
        return self._runs[sample][case.node]

    def _sample(self, one_hot: bool = False, round_numbers: bool = False) -> "Sample":
        from jaxmlp.check.compare import random_sample

        return random_sample(self.network, one_hot, round_numbers)
