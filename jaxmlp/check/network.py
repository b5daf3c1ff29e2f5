"""The networks that rules are stated for: one sigmoid hidden layer, and three kinds of output."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from jaxmlp.check import limits
from jaxmlp.check.expressions import Ref
from jaxmlp.errors import InputError, unknown

WEIGHTS = ("a0", "a1")

HIDDEN_LAYER = (
    "X1[k] = sum(O0[i] * a0[i,k] for i in inputs)",
    "O1[k] = sigmoid(X1[k])",
    "X2[n] = sum(O1[k] * a1[k,n] for k in hidden)",
)
OUTPUT_AND_LOSS = {
    "regression": (
        "O2[n] = X2[n]",
        "E = sum((y[n] - O2[n])^2 for n in outputs)",
    ),
    "classification": (
        "O2[n] = exp(X2[n]) / sum(exp(X2[j]) for j in outputs)",
        "E = -sum(l[n] * log(O2[n]) for n in outputs)",
    ),
    "sigmoid-squared": (
        "O2[n] = sigmoid(X2[n])",
        "E = 1/2 * sum((l[n] - O2[n])^2 for n in outputs)",
    ),
}
BIAS_UNITS = (Ref("O0", (0,)), Ref("O1", (0,)))


@dataclass(frozen=True)
class Network:
    kind: str
    sizes: tuple[int, ...]  # inputs, hidden units and outputs, bias units apart

    @classmethod
    def named(cls, kind: str, sizes: tuple[int, ...] | None = None) -> "Network":
        """The network of this kind, by default at the assignment's sizes."""
        if kind not in OUTPUT_AND_LOSS:
            raise unknown("network", kind, OUTPUT_AND_LOSS)
        if sizes is None:
            sizes = (2, 3, 1 if kind == "regression" else 3)
        if len(sizes) != 3 or not all(1 <= size <= limits.LAYER_SIZE for size in sizes):
            raise InputError(
                "The sizes must be three numbers (inputs, hidden units, outputs), each from 1 to "
                f"{limits.LAYER_SIZE}; got {','.join(map(str, sizes))}."
            )
        if kind == "classification" and sizes[2] < 2:
            raise InputError("A softmax needs at least 2 outputs; got 1.")
        return cls(kind, tuple(sizes))

    def __str__(self) -> str:
        return f"{self.kind} {'-'.join(map(str, self.sizes))}"

    @property
    def softmax(self) -> bool:
        return self.kind == "classification"

    @property
    def target(self) -> str:
        return "y" if self.kind == "regression" else "l"

    @property
    def equations(self) -> tuple[str, ...]:
        """The forward pass and the loss, in the rule format."""
        return HIDDEN_LAYER + OUTPUT_AND_LOSS[self.kind]

    @cached_property
    def ranges(self) -> dict[str, range]:
        inputs, hidden, outputs = self.sizes
        return {"inputs": range(inputs + 1), "hidden": range(hidden + 1), "outputs": range(outputs)}

    @cached_property
    def axes(self) -> dict[str, tuple[range, ...]]:
        """Every name that a rule may read, and the values that each of its indices takes."""
        inputs, hidden, outputs = self.ranges.values()
        return {
            "alpha": (),
            "O0": (inputs,),
            "a0": (inputs, hidden[1:]),
            "X1": (hidden[1:],),
            "O1": (hidden,),
            "a1": (hidden, outputs),
            "X2": (outputs,),
            "O2": (outputs,),
            self.target: (outputs,),
        }

    def entries(self, *names: str) -> list[Ref]:
        return [Ref(name, at) for name in names for at in itertools.product(*self.axes[name])]

    def list_weights(self, weights: Iterable[object]) -> str:
        """The weights by name, with a whole matrix or row as `a1[:,:]` or `a1[0,:]`."""
        names = dict.fromkeys(map(str, weights))
        parts = []
        for matrix in WEIGHTS:
            rows, columns = self.axes[matrix]
            found = {r: [c for c in columns if f"{matrix}[{r},{c}]" in names] for r in rows}
            whole = [row for row in rows if len(found[row]) == len(columns) > 1]
            if all(len(row) == len(columns) for row in found.values()):
                parts.append(f"{matrix}[:,:]")
                continue
            for row in rows:
                parts += [f"{matrix}[{row},{c}]" for c in (":" if row in whole else found[row])]
        return ", ".join(parts[:12] + ["..."] * (len(parts) > 12))

    def range_fault(self, ref: Ref) -> str | None:
        """Why the numbers among the indices of `ref` name nothing, if they do not."""
        for position, (index, axis) in enumerate(
            zip(ref.indices, self.axes[ref.name], strict=True)
        ):
            if isinstance(index, int) and index not in axis:
                which = ("first ", "second ")[position] if len(ref.indices) > 1 else ""
                bias = " (hidden unit 0 is the bias unit, which has no input)" * (index == 0)
                return (
                    f"{ref} is out of range: in the {self} network the {which}index of {ref.name} "
                    f"runs from {axis[0]} to {axis[-1]}{bias}."
                )
        return None
