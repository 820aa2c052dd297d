"""Ridge regression with one task, by Galerkin projection on a subspace that all the λs share.

With G the Gram matrix of the smaller side, the system is (G + λI)z = c. Each step adds to the subspace the
preconditioned residual of a λ that is not yet solved. For one λ that is preconditioned conjugate gradients, and for a
path a rational Krylov method. Products with X are in float64, so the preconditioner may be rough: first the diagonal,
and then, if that is too slow, a Cholesky factor in float32.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ...problems.arrays import TINY, Floats
from ...problems.jit import kernel
from ..deadline import out_of_time
from ..interface import Stretch
from .standard_form import StandardForm, lengths

type Singles = NDArray[np.float32]

LEAST_ORDER = 200, 600  # of G, for one λ and for a path; below it, the steps cost more than float32 saves
ORDER_PER_STEP = 40  # forming G in float32 takes as long as one step for each so many of its rows
TRIAL_STEPS = 10, 100  # with room for fewer, the diagonal is not tried; more would cost too much in overhead
PATIENCE = 0.1  # the share of those steps that is taken regardless, since a gap need not fall at first
STEPS_PER_FACTOR = 10, 15  # for one λ and for a path; after so many, rounding has spoilt the factor
SPAN = 10.0  # the ratio of the λs that share a factor
DAMPING = 1e-6  # of the diagonal, which is above float32's rounding
DOMINANT = 1e5  # a column's square over a lower estimate of G's eigenvalues, from which float32 loses them
AIM = 0.2  # of the target gap, which leaves room for the allowance for rounding


def _allows_single_factor(form: StandardForm, lams: Floats) -> bool:
    order = min(form.X.shape)
    if not isinstance(form.X, np.ndarray) or order < LEAST_ORDER[len(lams) > 1]:
        return False
    if not form.is_wide:
        return True
    squares = np.partition(form.column_squares(), -order)
    return bool(squares.max() < DOMINANT * (lams[-1] + squares[: 1 - order].sum() / order))


def _trial_steps(form: StandardForm) -> int:
    """How many steps with the diagonal take as long as a factor would. Times are in nanoseconds."""
    (order, length), entries = sorted(form.X.shape), form.X.size
    if isinstance(form.X, np.ndarray):
        steps = order / ORDER_PER_STEP
    else:
        gram = min(order**2 * length / 40, 8 * entries**2 / length)
        steps = (gram + order**3 / 100 + 10 * order**2) / (2.5 * entries + 100_000)
    return min(int(steps), TRIAL_STEPS[1]) if steps >= TRIAL_STEPS[0] else 0


class SingleFactor:
    """Cholesky factors of G + λI in float32, where G is scaled to stay within that type's range."""

    def __init__(self, form: StandardForm, lam: float) -> None:
        squares = form.column_squares()
        # A tall X's columns are scaled apart, and a wide X's rows together.
        self.sizes = np.sqrt((squares.sum(keepdims=True) if form.is_wide else squares) + lam)
        rows, columns = form.rows[:, 0], form.columns[:, 0] / self.sizes
        scaled = np.empty_like(form.X, np.float32)
        if form.X.flags.f_contiguous:
            _scale(form.X.T, form.means, columns, np.zeros(len(rows)), rows, scaled.T)
        else:
            _scale(form.X, np.zeros(len(rows)), rows, form.means, columns, scaled)
        self.gram: Singles = scaled @ scaled.T if form.is_wide else scaled.T @ scaled
        self.lam, self.factor = math.nan, self.gram

    def solve(self, lam: float, vector: Floats) -> Floats | None:
        """Up to a multiple. None if rounding has left G + λI indefinite."""
        from scipy.linalg import blas, lapack

        if lam != self.lam:
            system = self.gram.copy()
            shifts = np.minimum(lam / self.sizes**2, 1 / DAMPING**2)
            np.fill_diagonal(system, (1 + DAMPING) * system.diagonal() + shifts + DAMPING**3)
            self.lam, (self.factor, failed) = lam, lapack.spotrf(system.T, 1, clean=0, overwrite_a=1)
            if failed:
                return None
        vector = vector / self.sizes
        half = blas.strsv(self.factor, vector / (np.abs(vector).max() + TINY), lower=1)
        return np.asarray(blas.strsv(self.factor, half, lower=1, trans=1) / self.sizes)


@kernel
def _scale(
    X: Floats, row_shifts: Floats, rows: Floats, column_shifts: Floats, columns: Floats, out: Singles
) -> None:
    for i in range(len(rows)):
        shift, size = row_shifts[i], rows[i]
        for j in range(len(columns)):
            out[i, j] = (X[i, j] - shift - column_shifts[j]) * size * columns[j]


class Subspace:
    """Its `directions`, a row each, are orthonormal under G + λI for the least λ."""

    def __init__(self, form: StandardForm, lams: Floats, capacity: int) -> None:
        self.form, self.lams, self.size = form, lams, 0
        self.c = form.right[:, 0]
        self.directions, self.images = np.empty((2, capacity, len(self.c)))  # w, and Gw
        self.primal = np.empty((capacity, len(form.columns))) if form.is_wide else self.directions
        self.weights = np.empty((len(lams), 0))  # of the directions, in each λ's solution

    def add(self, direction: Floats) -> bool:
        """False if it brings nothing new."""
        form, k, least = self.form, self.size, self.lams[-1]
        W, GW = self.directions[:k], self.images[:k]
        direction = direction / (np.abs(direction).max() + TINY)
        for _ in range(2):
            direction = direction - (GW @ direction + least * (W @ direction)) @ W
        w = form.project(direction[:, None]) if form.is_wide else direction[:, None]
        x = form.rmatvec(w) if form.is_wide else w
        image = form.matvec(x) if form.is_wide else form.rmatvec(form.matvec(x))
        if not (square := float(np.vdot(w, image + least * w))) > 0:
            return False
        for rows, vector in (self.directions, w), (self.images, image), (self.primal, x):
            rows[k] = vector[:, 0] / math.sqrt(square)
        self.size += 1
        W = self.directions[: self.size]
        values, vectors = np.linalg.eigh(W @ W.T)
        self.weights = (W @ self.c @ vectors / (1 + np.outer(self.lams - least, values.clip(0)))) @ vectors.T
        return True

    def residuals(self) -> Floats:
        both = np.hstack([self.weights, self.lams[:, None] * self.weights])
        residuals: Floats = self.c - both @ np.vstack(
            [self.images[: self.size], self.directions[: self.size]]
        )
        return residuals

    def solutions(self) -> Floats:
        """x, with a column for each λ."""
        return (self.weights @ self.primal[: self.size]).T

    def objectives(self) -> Floats:
        return self.form.objectives(self.lams, self.weights @ (self.directions[: self.size] @ self.c))


def solved(form: StandardForm, lams: Floats, tol: float) -> Stretch | None:
    """None if they need a factor in float64."""
    if form.b.shape[1] > 1 or len(form.free):
        return None
    trials, may_factor = _trial_steps(form), _allows_single_factor(form, lams)
    if not (trials or may_factor):
        return None
    poles, squares = _poles(lams), form.column_squares()
    capacity = trials + may_factor * STEPS_PER_FACTOR[len(lams) > 1] * len(set(poles))
    space, factor, history = Subspace(form, lams, capacity), None, []
    growth = math.sqrt(squares.sum()) if form.is_wide else 1.0  # at most, from a residual to the gradient
    while True:
        residuals, objectives = space.residuals(), space.objectives()
        norms = growth * lengths(residuals)
        excess = form.gaps(lams, norms) / (AIM * form.targets(tol, objectives))
        if not (unsolved := np.flatnonzero(~(excess <= 1))).size or (space.size and out_of_time()):
            return form.checked(lams, space.solutions(), norms, objectives, tol)
        history.append(math.log(excess.max()))
        direction: Floats | None = None
        if not factor and _is_on_course(history, trials):
            i = excess.argmax()
            direction = residuals[i] if form.is_wide else residuals[i] / (squares + lams[i])
        elif may_factor and space.size < capacity:
            factor = factor or SingleFactor(form, lams[-1])
            direction = factor.solve(poles[unsolved[-1]], residuals[unsolved[-1]])  # so each is factored once
        if direction is None or not space.add(direction):
            return None


def _poles(lams: Floats) -> list[float]:
    """For each λ, the one whose factor serves it: the middle of one of a few equal ranges of logarithms."""
    logs = np.log(lams / lams[-1])
    count = max(math.ceil(logs[0] / math.log(SPAN) - 0.01), 1)
    width = logs[0] / count + TINY
    return list(lams[-1] * np.exp(width * (np.minimum(logs // width, count - 1) + 0.5)))


def _is_on_course(history: list[float], trials: int) -> bool:
    """Whether the logarithm of the excess gap, at its recent rate of fall, reaches zero within so many steps."""
    steps = len(history) - 1
    if steps < max(2, PATIENCE * trials):
        return trials > 0
    rate = (history[steps // 2] - history[-1]) / (steps - steps // 2)
    return steps < trials and history[-1] < (trials - steps) * rate
