"""Making a residual orthogonal to the directions that the penalty leaves free.

The intercept alone needs only a closed-form nudge. Otherwise the loss is minimised over the free directions,
the rest held fixed: the residual there is orthogonal to them and, being a gradient, in the conjugate's domain.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .arrays import Floats, Mask
from .designs import DenseDesign, Design
from .losses import DataFit

if TYPE_CHECKING:
    from .problem import Problem

MAX_FREE = 10_000  # the refit factors a matrix of this order
ROUNDING = 1e-12  # a correlation this small, relative to its column and the null residual, counts as zero


class DualPoint(NamedTuple):
    eta: Floats
    residual: Floats
    correlations: Floats
    feasible: bool = True


def dual_point(
    problem: "Problem", lam: float, coef: Floats, eta: Floats, residual: Floats, correlations: Floats
) -> DualPoint:
    """Start from a balanced residual and its correlations."""
    term, (design, _, curvatures, _) = problem.term, problem.centred
    point, free = DualPoint(eta, residual, correlations), np.zeros(coef.shape, bool)
    varying = (curvatures > 0)[:, None]
    if lam > 0 and term.null_space is not None:
        directions: Design = DenseDesign(design.matvec(term.null_space).T)
        eta, residual, found = _refit(
            problem, directions, np.ones((directions.shape[1], coef.shape[1]), bool), eta
        )
        return DualPoint(eta, residual, design.rmatvec(residual) * varying, found)
    # With one-sided bounds, a refit can push more correlations the wrong way; they join the next one.
    while point.feasible and (wanted := term.must_vanish(coef, point.correlations, lam)) is not None:
        if not (wanted & varying & ~free).any():
            break
        free |= wanted & varying
        columns = np.flatnonzero(free.any(axis=1))
        eta, residual, found = _refit(problem, design.take(columns), free[columns], eta)
        point = DualPoint(eta, residual, design.rmatvec(residual) * (varying & ~free), found)
    return point


def _refit(problem: "Problem", design: Design, free: Mask, eta: Floats) -> tuple[Floats, Floats, bool]:
    """Damped Newton steps on the free coefficients and the intercept; the flag says that they converged."""
    from scipy.linalg import cho_factor, cho_solve

    fit = problem.fit
    if problem.intercept:
        design, free = design.after_ones(), np.vstack([np.ones(fit.tasks, bool), free])
    columns, tasks = (np.ascontiguousarray(index) for index in np.nonzero(free))
    value, residual = fit.evaluate(eta)
    if len(columns) > MAX_FREE:
        return eta, residual, False
    norms = np.sqrt(design.moments(fit.weights, fit.weights, False).curvatures)[columns] + 1e-300
    floor = ROUNDING * max(weighted_norm(fit, problem.null.residual), weighted_norm(fit, residual))
    factor = None
    for _ in range(100):
        gradient = design.rmatvec(residual)[free] / norms
        if np.abs(gradient).max() <= floor:
            return eta, residual, True
        if factor is None or not fit.least_squares:
            hessian = fit.hessian(eta, residual).gram(design, columns, tasks) / norms / norms[:, None]
            ridge = 1e-15 * (len(columns) + 10) * hessian.diagonal().max() + 1e-300
            try:
                factor = cho_factor(hessian + ridge * np.eye(len(columns)), check_finite=False)
            except np.linalg.LinAlgError:
                break
        step = np.zeros(free.shape)
        step[free] = cho_solve(factor, gradient, check_finite=False) / norms
        change = design.matvec(step)
        for _ in range(60):
            trial_value, trial_residual = fit.evaluate(eta + change)
            if trial_value <= value + 1e-13 * (value + problem.scale):
                break
            change /= 2
        else:
            break
        eta, value, residual = eta + change, trial_value, trial_residual
    return eta, residual, False


def weighted_norm(fit: DataFit, residual: Floats) -> float:
    """By Cauchy-Schwarz, a correlation is at most this times the root of its column's curvature."""
    return float(np.sqrt(np.vdot(residual, residual / (fit.weights + 1e-300))))
