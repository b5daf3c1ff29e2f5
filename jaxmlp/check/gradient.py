"""Comparing a gradient written in Python with jax.grad."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from jaxmlp.errors import InputError

Leaves = dict[str, np.ndarray]  # a tree's arrays in float64, by path

NEARBY = 0.03  # how far the other points lie from the given one, relative to each parameter
# For each precision: the tolerance, and a move of the parameters that rounding could amount to.
FLOAT64, FLOAT32 = (1e-10, 1e-13), (1e-5, 3e-7)
# Code written for float32 may hold float32 constants, whose rounding no probe can see.
WIDENED = (1e-6, FLOAT64[1])


@dataclass(frozen=True)
class Mismatch:
    """The worst entry of a leaf that disagrees."""

    leaf: str  # its path, such as ['hidden']['bias']
    index: tuple[int, ...]
    found: float
    expected: float
    count: int  # of the leaf's entries that disagree
    factor: float | None  # found / expected, if the whole leaf is off by one factor
    nearby: bool  # seen at a point near the given parameters, not at them

    def __str__(self) -> str:
        factor = "" if self.factor is None else f", the whole leaf by a factor of {self.factor:.9g}"
        return (
            f"params{self.leaf} at index {self.index}{' near the given point' * self.nearby}: "
            f"found {self.found:.10g}, jax.grad gives {self.expected:.10g} "
            f"({self.count} wrong in this leaf{factor})"
        )


@dataclass(frozen=True)
class GradientCheck:
    """The result of `check_gradient`. It is true if the gradient is right."""

    mismatches: list[Mismatch]
    tolerance: float  # relative to the largest entry of each leaf

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if self.ok:
            return f"The gradient agrees with jax.grad, to a tolerance of {self.tolerance:g}."
        return "\n  ".join(["The gradient disagrees with jax.grad:", *map(str, self.mismatches)])


def check_gradient(
    loss: Callable[..., Any],
    gradient: Callable[..., Any],
    params: Any,
    *args: Any,
    tolerance: float | None = None,
    seed: int = 0,
) -> GradientCheck:
    """Compare `gradient(params, *args)` with jax.grad of `loss(params, *args)`.

    `params` is any tree of arrays. Both functions get it, and the floats in `args`, in float64.
    They are compared there and at a few points nearby, since zeros can hide a wrong term. At a
    kink, such as ReLU's at 0, there is no derivative to be right about, and the points nearby
    decide. `tolerance` is 1e-10, or 1e-6 for parameters in float32, or 1e-5 if either function
    itself rounds to float32.

    >>> import jax.numpy as jnp
    >>> bool(check_gradient(lambda w: jnp.sum(w**3), lambda w: 3 * w**2, jnp.arange(3.0)))
    True
    """
    with jax.enable_x64(True):
        problem = _Problem(loss, gradient, params, args, np.random.default_rng(seed))
        points = [problem.start, *problem.around(problem.start, NEARBY, pairs=2)]
        truths = [problem.expected(point) for point in points]
        usable = [i for i, truth in enumerate(truths) if _finite(truth)]
        if not usable:
            raise InputError("jax.grad of the loss is not finite at or near these parameters.")
        precision = WIDENED if _has_float32(params) else FLOAT64
        default, rounding = FLOAT32 if problem.rounds(points[usable[-1]]) else precision
        tolerance = default if tolerance is None else tolerance

        # Each leaf has its own scale. One whose gradient is zero borrows a little of the others'.
        sizes = {leaf: max(_size(truths[i][leaf]) for i in usable) for leaf in problem.start}
        floor = rounding * max(sizes.values())
        # A saturated unit's small slope is a difference of numbers near 1, and has their rounding.
        allowed = {
            leaf: tolerance * size + floor + min(rounding, 1e-4 * size)
            for leaf, size in sizes.items()
        }

        mismatches: dict[str, Mismatch] = {}
        for i in usable:
            found, truth = problem.found(points[i]), truths[i]
            suspects = [x for x in found if not _size(found[x] - truth[x]) <= allowed[x]]
            if suspects := [leaf for leaf in suspects if leaf not in mismatches]:
                doubt = problem.doubt(points[i], truth, rounding)
            for leaf in suspects:
                wrong = ~(np.abs(found[leaf] - truth[leaf]) <= allowed[leaf] + doubt[leaf])
                if wrong.any():
                    mismatches[leaf] = _mismatch(leaf, found[leaf], truth[leaf], wrong, i > 0)
    return GradientCheck(list(mismatches.values()), tolerance)


class _Problem:
    """The two functions, as maps from leaves to leaves."""

    def __init__(
        self, loss: Callable, gradient: Callable, params: Any, args: tuple, random: Any
    ) -> None:
        self.start = _leaves(params, "params")
        if not self.start:
            raise InputError("params holds no arrays.")
        self._loss, self._gradient, self._params, self._random = loss, gradient, params, random
        self._given_args = args
        self._narrow = False

    @property
    def _args(self) -> tuple:
        """Fresh for each call, as a function may work on them in place."""
        return jax.tree.map(_widened, self._given_args)

    def expected(self, point: Leaves) -> Leaves:
        def scalar(params: Any) -> Any:
            value = self._loss(params, *self._args)
            if getattr(value, "shape", None) != ():
                got = getattr(value, "shape", type(value).__name__)
                raise InputError(f"The loss must return one number as an array; got {got}.")
            self._narrow |= value.dtype != np.float64
            return value

        try:
            return _leaves(jax.grad(scalar)(self._tree(point)), "jax.grad")
        except (jax.errors.TracerArrayConversionError, jax.errors.ConcretizationTypeError) as error:
            raise InputError("The loss must use jax.numpy, not NumPy, math or float().") from error

    def found(self, point: Leaves) -> Leaves:
        tree = self._gradient(self._tree(point), *self._args)
        found = _leaves(tree, "The gradient")
        for leaf in point | found:
            shapes = [side[leaf].shape if leaf in side else "missing" for side in (point, found)]
            if shapes[0] != shapes[1]:
                raise InputError(
                    f"The gradient must have the structure and shapes of params, but params{leaf} "
                    f"is {shapes[0]} and gradient{leaf} is {shapes[1]}."
                )
        self._narrow |= _has_float32(tree)
        return found

    def around(self, centre: Leaves, distance: float, pairs: int) -> list[Leaves]:
        """Random points close by, in opposite pairs, so that both sides of a kink are seen."""
        scales = {leaf: np.where(x, x, _size(x) or 1) for leaf, x in centre.items()}
        points = []
        for _ in range(pairs):
            move = {
                x: s * self._random.uniform(-distance, distance, s.shape) for x, s in scales.items()
            }
            points += [{x: centre[x] + sign * move[x] for x in centre} for sign in (1, -1)]
        return points

    def doubt(self, point: Leaves, truth: Leaves, rounding: float) -> dict[str, float]:
        """How much rounding could change each leaf of jax.grad: at a kink, by its whole jump."""
        others = [self.expected(x) for x in self.around(point, rounding, pairs=3)]
        changes = {leaf: [_size(other[leaf] - truth[leaf]) for other in others] for leaf in truth}
        return {leaf: 10 * float(np.nan_to_num(changes[leaf]).max()) for leaf in truth}

    def rounds(self, point: Leaves) -> bool:
        """Whether float32 is at work: in a result, in the loss, or unseen inside the gradient."""
        here, ahead, behind = map(self.found, [point, *self.around(point, 1e-6, pairs=1)])
        # A smooth function's second difference is near 1e-12 here; float32's steps make it 1e-7.
        rough = any(
            1e-9 < _size(ahead[x] + behind[x] - 2 * here[x]) / (_size(here[x]) or 1) < 1e-5
            for x in here
        )
        args = self._args  # widened here, or the widening itself would show in the program
        try:
            program = str(jax.make_jaxpr(lambda p: self._loss(p, *args))(self._tree(point)))
        except jax.errors.JAXTypeError:  # it branches on its parameters, which jax.grad allows
            program = ""
        return rough or self._narrow or ":f32[" in program

    def _tree(self, point: Leaves) -> Any:
        """Fresh copies, NumPy's or JAX's as the caller's were, in the caller's structure."""
        given, structure = jax.tree.flatten(self._params)
        pairs = zip(given, point.values(), strict=True)
        copies = [(jax.numpy if isinstance(old, jax.Array) else np).array(x) for old, x in pairs]
        return jax.tree.unflatten(structure, copies)


def _mismatch(
    leaf: str, found: np.ndarray, truth: np.ndarray, wrong: np.ndarray, nearby: bool
) -> Mismatch:
    worst = np.argmax(np.where(wrong, np.abs(found - truth), 0))  # a NaN counts as the worst
    index = tuple(map(int, np.unravel_index(worst, truth.shape)))
    factor = None
    if np.count_nonzero(truth) > 1 and np.isfinite(found).all():
        fitted = float(np.vdot(found, truth) / np.vdot(truth, truth))
        if _size(found - fitted * truth) <= 1e-3 * _size(found - truth):
            factor = fitted
    values = float(found[index]), float(truth[index])
    return Mismatch(leaf, index, *values, int(wrong.sum()), factor, nearby)


def _leaves(tree: Any, what: str) -> Leaves:
    leaves = {}
    for path, leaf in jax.tree.leaves_with_path(tree):
        name = jax.tree_util.keystr(path)
        if np.asarray(leaf).dtype.kind in "cOSU":
            raise InputError(f"{what} must hold real numbers, but its leaf {name} does not.")
        leaves[name] = np.asarray(leaf, dtype=np.float64)
    return leaves


def _widened(x: Any) -> Any:
    floating = isinstance(x, np.ndarray | np.generic | jax.Array) and (
        jax.numpy.issubdtype(x.dtype, np.floating)
    )
    return x.astype(np.float64) if floating else x


def _has_float32(tree: Any) -> bool:
    return any(np.asarray(leaf).dtype == np.float32 for leaf in jax.tree.leaves(tree))


def _size(x: np.ndarray) -> float:
    return float(np.abs(x).max(initial=0))


def _finite(leaves: Leaves) -> bool:
    return all(np.isfinite(x).all() for x in leaves.values())
