"""Ridge and multinomial logistic regression, in NumPy so that nothing is compiled or imported.

Both minimise Σ weight · loss + penalty / 2 · Σ coefficient², with a free intercept. That is the
same problem on any rotation of the features, and on their principal axes its Hessian is nearly
diagonal, so L-BFGS scaled by that diagonal needs few steps.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

PENALTIES = 4.0 ** np.arange(7, -7, -1)
AXIS_ROWS, CHOOSING_ROWS = 2000, 20_000  # samples, which bound the cost on large tables
BLOCK = 2048  # rows in float64 at a time, to stay in the cache
ROUGH, EXACT = 1e-5, 1e-10  # how much of the mean loss may be left to gain
MOST_STEPS, MEMORY = 1000, 8

# From a point to the value there, the gradient, and an estimate of the Hessian's diagonal.
Objective = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Linear:
    coefficients: np.ndarray  # (outputs, features)
    intercepts: np.ndarray
    penalty: float

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Logits, or the one number, as (rows, outputs)."""
        return x @ self.coefficients.T + self.intercepts


def fit_linear(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    classes: int,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
) -> Linear:
    """Fit all rows, with the penalty that does best on `splits`. No `classes` means regression."""
    # Either all the rows or a complete basis, so the rotation loses nothing.
    sample = x[_sample(np.arange(len(x)), max(AXIS_ROWS, x.shape[1]))].astype(float)
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False).Vh
    rotated = np.ones((len(x), len(axes) + 1), np.float32)
    for start in range(0, len(x), BLOCK):
        rotated[start : start + BLOCK, :-1] = (x[start : start + BLOCK] - centre) @ axes.T

    rows = _Rows(rotated, y, weights / weights.mean(), classes)
    penalty, rough = _choose_penalty(rows, splits)
    solution = _minimise(rows.objective(penalty), rough, EXACT)
    coefficients = solution[:, :-1] @ axes
    return Linear(coefficients, solution[:, -1] - coefficients @ centre, penalty)


class _Rows:
    """Rotated rows that end in a 1, for the intercept."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, classes: int) -> None:
        self.x, self.y, self.weights, self.classes = x, y, weights, classes
        self.total = weights.sum()
        self.squares = np.einsum("rf,rf->f", x, x) / len(x)

    def sample(self, rows: np.ndarray) -> "_Rows":
        rows = _sample(rows, CHOOSING_ROWS)
        return _Rows(self.x[rows], self.y[rows], self.weights[rows], self.classes)

    def sums(self, point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The weighted loss, its gradient, and its curvature along each output."""
        loss, gradient, curvature = 0.0, np.zeros_like(point), np.zeros(len(point))
        for start in range(0, len(self.x), BLOCK):
            block = slice(start, start + BLOCK)
            x, y, weights = self.x[block].astype(float), self.y[block], self.weights[block]
            scores = point @ x.T
            if self.classes:
                scores -= scores.max(axis=0)
                slopes, truth = np.exp(scores), (y, np.arange(len(y)))
                totals = slopes.sum(axis=0)
                slopes /= totals
                loss += (np.log(totals) - scores[truth]) @ weights
                curvature += (slopes - slopes**2) @ weights
                slopes[truth] -= 1
            else:
                slopes = scores - y
                loss += slopes[0] ** 2 @ weights / 2
                curvature += weights.sum()
            gradient += (slopes * weights) @ x
        return loss, gradient, curvature

    def objective(self, penalty: float) -> Objective:
        # A trace of a penalty keeps the intercept of a class with no rows finite.
        penalties = np.append(np.full(self.x.shape[1] - 1, penalty), 1e-6)

        def at(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            loss, gradient, curvature = self.sums(point)
            pull = penalties * point
            return (
                (loss + np.vdot(pull, point) / 2) / self.total,
                (gradient + pull) / self.total,
                (curvature[:, None] * self.squares + penalties) / self.total,
            )

        return at


def _choose_penalty(
    rows: _Rows, splits: Sequence[tuple[np.ndarray, np.ndarray]]
) -> tuple[float, np.ndarray]:
    """Weaken the penalty until the validation loss stops falling. Also gives a rough solution."""
    folds = []
    for train, held in splits:
        fitted = rows.sample(train)
        if rows.classes:  # no penalty helps with a class that the fold never saw
            held = held[np.isin(rows.y[held], fitted.y)]
        folds.append((fitted, rows.sample(held if len(held) else train)))
    points = [np.zeros((rows.classes or 1, rows.x.shape[1]))] * len(folds)
    losses, solutions = [], []
    for penalty in PENALTIES:
        points = [
            _minimise(fitted.objective(penalty), point, ROUGH)
            for (fitted, _), point in zip(folds, points, strict=True)
        ]
        losses.append(sum(held.sums(p)[0] for (_, held), p in zip(folds, points, strict=True)))
        solutions.append(points[-1])
        if len(losses) > 2 and losses[-1] > losses[-2] > losses[-3] and penalty < 1:
            break
    best = np.argmin(losses)
    return float(PENALTIES[best]), solutions[best]


def _minimise(objective: Objective, point: np.ndarray, tolerance: float) -> np.ndarray:
    """L-BFGS with backtracking, for a strictly convex objective."""
    value, gradient, diagonal = objective(point)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
    for _ in range(MOST_STEPS):
        step, shares = -gradient, []
        for moved, turned, product in reversed(history):
            shares.append(np.vdot(moved, step) / product)
            step -= shares[-1] * turned
        step /= diagonal
        for moved, turned, product in history:
            step += (shares.pop() - np.vdot(turned, step) / product) * moved
        while (gain := -float(np.vdot(gradient, step))) > tolerance * value + 1e-20:
            if (reached := objective(point + step))[0] <= value - 1e-4 * gain:
                break
            step /= 4
        else:
            break
        turned = reached[1] - gradient
        history.append((step, turned, float(np.vdot(step, turned))))
        point, (value, gradient, diagonal) = point + step, reached
    return point


def _sample(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, False)
