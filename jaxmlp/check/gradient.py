"""Comparing a gradient written in Python with jax.grad, or with finite differences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from jaxmlp.check.differences import Leaves, finite_differences
from jaxmlp.errors import InputError

NEARBY = 0.03  # how far the other points lie from the given one, relative to each parameter
# For each precision: the tolerance, and a move of the parameters that rounding could amount to.
FLOAT64, FLOAT32 = (1e-10, 1e-13), (1e-5, 3e-7)
# Code written for float32 may hold float32 constants, whose rounding no probe can see.
WIDENED = (1e-6, FLOAT64[1])
JAX_GRAD, DIFFERENCES = "jax.grad", "finite differences"
MARGIN = 4  # times the estimated error of finite differences
ROUGHEST = 1e-3  # the error, relative to a leaf, past which they say too little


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
    error: float | None = None  # of `expected`, where that comes from finite differences

    def __str__(self) -> str:
        factor = "" if self.factor is None else f", the whole leaf by a factor of {self.factor:.9g}"
        truth = f"{JAX_GRAD} gives {self.expected:.10g}"
        if self.error is not None:
            truth = f"{DIFFERENCES} give {self.expected:.10g} ± {self.error:.1g}"
        return (
            f"params{self.leaf} at index {self.index}{' near the given point' * self.nearby}: "
            f"found {self.found:.10g}, {truth} "
            f"({self.count} wrong in this leaf{factor})"
        )


@dataclass(frozen=True)
class GradientCheck:
    """The result of `check_gradient`. It is true if the gradient is right."""

    mismatches: list[Mismatch]
    tolerance: float  # relative to the largest entry of each leaf
    reference: str = JAX_GRAD
    error: float = 0  # the estimated error of finite differences, relative like the tolerance

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        if not self.ok:
            head = f"The gradient disagrees with {self.reference}:"
            return "\n  ".join([head, *map(str, self.mismatches)])
        if self.reference == DIFFERENCES:
            return f"The gradient agrees with {DIFFERENCES}, whose error is about {self.error:.1g}."
        return f"The gradient agrees with {JAX_GRAD}, to a tolerance of {self.tolerance:g}."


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
    itself rounds to float32. A loss that JAX cannot differentiate, such as one in NumPy, gets
    finite differences, and each entry is also allowed their estimated error.

    >>> import jax.numpy as jnp
    >>> bool(check_gradient(lambda w: jnp.sum(w**3), lambda w: 3 * w**2, jnp.arange(3.0)))
    True
    """
    with jax.enable_x64(True):
        problem = _Problem(loss, gradient, params, args, np.random.default_rng(seed))
        points = [problem.start, *problem.around(problem.start, NEARBY, pairs=2)]
        truths, errors = zip(*map(problem.truth, points), strict=True)
        usable = [i for i, truth in enumerate(truths) if _finite(truth)]
        if not usable:
            raise InputError("The gradient of the loss is not finite at or near these parameters.")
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

        error = _worst_error([errors[i] for i in usable], sizes) if problem.untraceable else 0

        mismatches: dict[str, Mismatch] = {}
        for i in usable:
            found, truth = problem.found(points[i]), truths[i]
            suspects = [x for x in found if not _size(found[x] - truth[x]) <= allowed[x]]
            doubt = {leaf: MARGIN * estimate for leaf, estimate in errors[i].items()}
            suspects = [leaf for leaf in suspects if leaf not in mismatches]
            if suspects and not problem.untraceable:
                doubt = problem.doubt(points[i], truth, rounding)
            for leaf in suspects:
                wrong = ~(np.abs(found[leaf] - truth[leaf]) <= allowed[leaf] + doubt[leaf])
                if wrong.any():
                    worst = _mismatch(leaf, found[leaf], truth[leaf], wrong, i > 0)
                    estimate = float(errors[i][leaf][worst.index]) if errors[i] else None
                    mismatches[leaf] = replace(worst, error=estimate)
    if error > ROUGHEST and not mismatches:
        raise InputError(
            f"Finite differences cannot tell: their error is {error:.1g} of the gradient's size. "
            "The loss must be free of randomness, and should compute in float64."
        )
    reference = DIFFERENCES if problem.untraceable else JAX_GRAD
    return GradientCheck(list(mismatches.values()), tolerance, reference, error)


def _worst_error(errors: list[Leaves], sizes: dict[str, float]) -> float:
    """The worst entry's error, relative to its leaf, at the point that a kink spoils least."""
    least = max(sizes.values()) * 1e-4 or 1  # for a leaf whose gradient is zero
    return max(
        _size(np.min([at[leaf] for at in errors], axis=0)) / max(size, least)
        for leaf, size in sizes.items()
    )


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
        self.untraceable = False

    @property
    def _args(self) -> tuple:
        """Fresh for each call, as a function may work on them in place."""
        return jax.tree.map(_widened, self._given_args)

    def truth(self, point: Leaves) -> tuple[Leaves, Leaves]:
        """The true gradient, and its estimated error if it comes from finite differences."""
        if not self.untraceable:
            try:
                return self.expected(point), {}
            except InputError:
                raise
            except Exception:  # NumPy fails on tracers in many ways; a real fault will come again
                self.untraceable = True
        return finite_differences(lambda at: self._loss(self._tree(at), *self._args), point)

    def expected(self, point: Leaves) -> Leaves:
        def scalar(params: Any) -> Any:
            value = self._loss(params, *self._args)
            if getattr(value, "shape", None) != ():
                got = getattr(value, "shape", type(value).__name__)
                raise InputError(f"The loss must return one number as an array; got {got}.")
            self._narrow |= value.dtype != np.float64
            return value

        return _leaves(jax.grad(scalar)(self._tree(point)), JAX_GRAD)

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

    def doubt(self, point: Leaves, truth: Leaves, rounding: float) -> dict[str, Any]:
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
        if self.untraceable:
            return rough or self._narrow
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
