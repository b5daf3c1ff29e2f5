"""Naming the slip behind a wrong rule, from its values alone.

Backpropagation is computed with every combination of the known slips. The fewest slips that give
the rule's numbers, up to a constant factor, explain it, in whatever form it was written.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from jaxmlp.check.compare import Sample
from jaxmlp.check.expressions import Ref
from jaxmlp.check.results import Slip

POINTS = 12  # networks on which the numbers must match
MATCH = 1e-7  # relative to the rule's error

Variants = list[tuple[Slip | None, np.ndarray]]  # one part of a rule; the right version is first


@dataclass(frozen=True)
class Catalogue:
    slips: list[list[Slip]]  # fewest first, and so the right rule, with none, leads
    steps: np.ndarray  # what each entry subtracts: [entry, row, column, network]


def diagnose(sample: Sample, weights: Sequence[Ref], excess: np.ndarray) -> list[Slip]:
    """The slips that put `weights` this far above their true new values, if any do."""
    catalogue = _catalogue(sample, weights[0].name)
    rows, columns = zip(*(weight.indices for weight in weights), strict=True)
    steps = catalogue.steps[:, rows, columns].reshape(len(catalogue.slips), -1)
    error = -excess[:, :POINTS].ravel()
    with np.errstate(all="ignore"):
        # Fit the factor's distance from 1, so that one as near as 1 + 1e-20 is still found.
        unexplained = error - (steps - steps[0])
        offsets = (unexplained * steps).sum(axis=1) / (steps * steps).sum(axis=1)
        misfit = np.abs(unexplained - offsets[:, None] * steps).max(axis=1)
        fits = (misfit < MATCH * np.abs(error).max()) & (np.abs(1 + offsets) > MATCH)
    for entry in np.flatnonzero(fits)[:1]:
        return _scaling(float(offsets[entry]), exact=entry == 0) + catalogue.slips[entry]
    return []


def _scaling(offset: float, exact: bool) -> list[Slip]:
    """The slips in a step that is 1 + `offset` times what it should be."""
    slips = []
    if offset < -1:
        slips.append(Slip("sign", "the step has the wrong sign, so it climbs the loss"))
        offset, exact = -offset - 2, False
    if abs(offset) > (0 if exact else MATCH):
        near = f"1 {'-+'[offset > 0]} {abs(offset):.3g}"
        factor = near if abs(offset) < 1e-4 else f"{1 + offset:.6g}"
        slips.append(Slip("constant factor", f"the step is {factor} times its right size"))
    return slips


@functools.lru_cache(maxsize=16)
def _catalogue(sample: Sample, matrix: str) -> Catalogue:
    at = {name: array[..., :POINTS] for name, array in sample.values.items()}
    source = "O1" if matrix == "a1" else "O0"
    inputs = at[source][:, None]
    no_input = Slip(
        "missing input", f"the factor {source}, which the weight multiplies, is missing"
    )
    parts: list[Variants] = [
        [
            (None, at["alpha"]),
            (Slip("missing alpha", "the step is not scaled by alpha"), np.ones(1)),
        ],
        [(None, inputs), (no_input, np.ones_like(inputs))],
        _output_errors(sample.network.kind, at),
    ]
    if matrix == "a0":
        parts += [_paths(at["a1"]), _slopes(at["X1"], at["O1"], "1")]
    entries = []
    for choice in itertools.product(*parts):
        rate, inputs, error, *hidden = (array for _, array in choice)
        if hidden:
            error = (hidden[0] * error).sum(axis=1) * hidden[1]
        entries.append(([slip for slip, _ in choice if slip], rate * inputs * error))
    entries.sort(key=lambda entry: len(entry[0]))
    return Catalogue([slips for slips, _ in entries], np.stack([step for _, step in entries]))


def _output_errors(kind: str, at: dict[str, np.ndarray]) -> Variants:
    """Versions of ∂E/∂X2."""
    output = at["O2"]
    if kind == "sigmoid-squared":
        return [(slip, (output - at["l"]) * s) for slip, s in _slopes(at["X2"], output, "2")]
    if kind == "regression":
        error = 2 * (output - at["y"])
        extra = Slip("extra σ′", "the output unit is linear, so no σ′ belongs to it")
        slopes = (output * (1 - output), _sigmoid_slope(output))
        return [(None, error), *((extra, error * slope) for slope in slopes)]
    name, error = "only the diagonal of the softmax Jacobian", output - at["l"]
    alone = Slip(name, "X2[n] moves every output, but only its effect on O2[n] is counted")
    again = Slip(name, "O2 - l already holds the whole Jacobian, yet is multiplied by its diagonal")
    return [(None, error), (alone, -at["l"] * (1 - output)), (again, error * output * (1 - output))]


def _slopes(before: np.ndarray, after: np.ndarray, layer: str) -> Variants:
    """Versions of a sigmoid layer's σ′."""
    x, o = f"X{layer}", f"O{layer}"
    twice = f"σ′({o}) stands for σ′({x}): {o} has already been through the sigmoid"
    raw = f"{x}(1 - {x}) stands for σ′({x}): that product needs the output, {o}"
    return [
        (None, _sigmoid_slope(before)),
        (Slip("missing σ′", f"the slope of the sigmoid at {x} is missing"), np.ones_like(before)),
        (Slip("σ′ taken of the output", twice), _sigmoid_slope(after)),
        (Slip("σ′ written in the pre-activation", raw), before * (1 - before)),
    ]


def _paths(a1: np.ndarray) -> Variants:
    """Versions of the weights that carry the outputs' errors back to the hidden units."""
    hidden, outputs = a1.shape[:2]
    name, variants = "missing sum over outputs", []
    for n, only in enumerate(np.eye(outputs)[..., None] if outputs > 1 else []):
        alone = Slip(name, f"a hidden unit feeds every output, but only output {n} is counted")
        left_out = Slip(name, f"a hidden unit feeds every output, but output {n} is left out")
        variants += [(alone, a1 * only), (left_out, a1 * (1 - only))]
    if hidden <= outputs:
        own = Slip(
            name, "a hidden unit feeds every output, but only output k is counted for unit k"
        )
        variants.append((own, a1 * np.eye(hidden, outputs)[..., None]))
    if hidden == outputs:
        transposed = Slip("swapped indices", "a1 is read transposed, as a1[output, hidden unit]")
        variants.append((transposed, a1.swapaxes(0, 1)))
    return [(None, a1), *variants]


def _sigmoid_slope(x: np.ndarray) -> np.ndarray:
    return 1 / (2 + 2 * np.cosh(x))
