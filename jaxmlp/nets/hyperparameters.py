"""The traced axes: inputs of a program, so that members which differ in them can share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from jaxmlp.config import Config, Role, axes_with
from jaxmlp.nets.activations import one_of

# One member's values inside a program, by the axes' names. `activation` is an Activation, an
# optional axis that is off is None, and `widths` holds the true widths of padded layers, or None.
Hyperparameters = SimpleNamespace


@dataclass(frozen=True)
class Tracing:
    """Which values of the traced axes a program can take."""

    activations: tuple[str, ...]
    off: tuple[str, ...] = ()  # optional axes that are 0 for every member
    padded: bool = False
    bfloat16: bool = False  # whether the hidden layers multiply in it

    @classmethod
    def covering(cls, configs: Sequence[Config], hidden: tuple[int, ...]) -> "Tracing":
        """For these configurations, in a program with layers as wide as `hidden`."""
        optional = axes_with(Role.OPTIONAL)
        return cls(
            tuple(sorted({config.activation for config in configs})),
            tuple(name for name in optional if not any(getattr(c, name) for c in configs)),
            any(config.hidden != hidden for config in configs),
        )

    def arrays(self, configs: Sequence[Config]) -> dict[str, Any]:
        """The program's inputs, each with the configurations on its first axis."""
        arrays: dict[str, Any] = dict.fromkeys([*self.off, "widths"])
        for name in axes_with(Role.TRACED, Role.OPTIONAL):
            values = [getattr(config, name) for config in configs]
            if name == "activation":
                arrays[name] = np.array(list(map(self.activations.index, values)), np.int32)
            elif name not in self.off:
                with np.errstate(over="ignore"):  # a rate beyond float32 just diverges
                    arrays[name] = np.array([value or 0 for value in values], np.float32)
        if self.padded:
            arrays["widths"] = np.array([config.hidden for config in configs], np.int32)
        return arrays

    def of_member(self, arrays: dict[str, Any]) -> Hyperparameters:
        """One member's slice of `arrays`, inside the program."""
        activation = one_of(self.activations, arrays["activation"])
        return Hyperparameters(**arrays | {"activation": activation}, bfloat16=self.bfloat16)
