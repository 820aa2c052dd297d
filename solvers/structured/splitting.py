"""Douglas-Rachford splitting for least squares with the nuclear norm (Lions and Mercier 1979).

The norm does not change when β is rotated. In the eigenvectors of XᵀX the loss's prox is therefore a division,
and a step reads no X. Matrix completion has a diagonal Hessian to begin with.
"""

import math

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.losses.squared import SquaredFit
from ...problems.penalties.nuclear import NuclearTerm
from ..inner.gram import GrowingGram
from ..textbook.screening import Steps
from .costs import gradient_step_cost

RELAXATION = 1.6
BALANCE_PERIOD = 3
MAX_STRETCH = 3.0  # of the step length in one balancing
MAX_STEPS = 1000  # by then rounding is what holds it back
MAX_COLUMNS = 2000  # of a Gram matrix to decompose, which the time limit cannot interrupt
STEPS_SAVED = 25  # FISTA's steps that splitting saves at each λ, even on an easy problem


def suits(problem: Problem, lam_count: int) -> bool:
    if not isinstance(problem.term, NuclearTerm):
        return False
    if not problem.fit.least_squares:
        return _is_completion(problem)
    p = problem.n_features
    decomposition = p * p * (2 * p + 500)
    saved = STEPS_SAVED * lam_count * gradient_step_cost(problem)
    return p <= MAX_COLUMNS and problem.centred.design.gram_cost() + decomposition < saved


def _is_completion(problem: Problem) -> bool:
    """Whether the loss is squared and no two columns share a row."""
    if not isinstance(problem.fit, SquaredFit) or problem.intercept or isinstance(problem.X, np.ndarray):
        return False
    return bool(np.bincount(problem.X.indices, minlength=1).max() <= 1)


class Splitting:
    """Minimises ½Σ curvatures·x² − ⟨origin, x⟩ + λ‖x‖_*, where β = basis·x."""

    def __init__(self, problem: Problem) -> None:
        fit, design, p = problem.fit, problem.centred.design, problem.n_features
        self.origin, self.basis = problem.centred.null_correlations, None
        if fit.least_squares:
            values, self.basis = np.linalg.eigh(GrowingGram(fit.weights).of(design)[:p, :p])
            self.curvatures, self.origin = values.clip(0.0)[:, None], self.basis.T @ self.origin
        else:
            assert isinstance(fit, SquaredFit)
            self.curvatures = design.rmatvec(fit.entry_weights * design.matvec(np.ones((p, 1))))
        self.length = 1 / (float(self.curvatures.mean()) or 1.0)

    def __call__(self, problem: Problem, lam: float, coef: Floats, intercept: Floats, tol: float) -> Steps:
        """Ends once the gap is below `tol`."""
        basis, origin, curvatures, t = self.basis, self.origin, self.curvatures, self.length
        x = coef if basis is None else basis.T @ coef
        z, former = x + t * (origin - curvatures * x), None
        for count in range(MAX_STEPS):
            x = problem.term.prox(z, lam, t)
            subgradient = (z - x) / t
            yield x if basis is None else basis @ x, problem.null.intercept, 1.0
            error = origin - curvatures * x - subgradient
            # The residual is dual feasible once shrunk by at most this share, which bounds the gap.
            share = float(np.linalg.norm(error)) / lam
            if share * (2 * float(np.vdot(subgradient, x)) / problem.scale + share) <= tol:
                return
            if count % BALANCE_PERIOD == 0:
                if former is not None:
                    t = self.length = _balanced(t, x - former[0], subgradient - former[1])
                z, former = x + t * subgradient, (x, subgradient)
            z += error * (RELAXATION / (curvatures + 1 / t))


def _balanced(length: float, primal_move: Floats, dual_move: Floats) -> float:
    """Halfway, in logarithm, to the step length at which both variables would have moved equally far."""
    primal, dual = float(np.linalg.norm(primal_move)), length * float(np.linalg.norm(dual_move))
    if not (primal and dual):
        return length
    return length * min(max(math.sqrt(primal / dual), 1 / MAX_STRETCH), MAX_STRETCH)
