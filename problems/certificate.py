"""The duality gap of an answer, recomputed from X, y and β. It takes nothing on trust from a solver."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, as_floats, as_number
from .dual_point import DualPoint, balanced_point, dual_bound, lambda_max, offered_point
from .low_rank import LowRank
from .penalties.base import norm_violation
from .problem import Problem
from .referee import Referee
from .sparse_completion import SparseCompletion
from .spectral_norm import spectral_norm_bound

LOOSENESS = 0.01, 1e-15  # what a bound on a sparse residual's norm may add to the gap: a share of it, or this


class Certificate(NamedTuple):
    gap: float  # (primal − dual) ÷ scale; if the problem is not convex, the stationarity residual
    primal: float
    dual: float  # no answer has a lower objective; −inf if the problem is not convex
    scale: float  # the null model's objective − the loss's infimum
    kkt: float  # the worst violation of the optimality conditions
    convex: bool


def certify(
    problem: Problem | SparseCompletion,
    lam: float,
    coef: ArrayLike,
    intercept: ArrayLike | None = 0.0,
    dual: ArrayLike | None = None,
) -> Certificate:
    """Bound how far `coef` and `intercept` are from optimal.

    `dual`, shaped like `X @ coef`, is a positive multiple of a guess at −∇f(η). It can only tighten the bound.
    """
    if isinstance(problem, SparseCompletion):
        if dual is not None:
            raise ValueError("the certificate of a sparse completion takes no dual point")
        with np.errstate(all="ignore"):
            return _certify_factors(problem, as_number(lam, "lam"), problem.checked(coef, intercept))
    lam, answer = as_number(lam, "lam"), problem.checked(coef, intercept)
    theta = None if dual is None else _as_dual(problem, dual)
    with np.errstate(all="ignore"):  # a diverged answer gets an infinite gap, not a warning
        return _certify(problem.referee, lam, *answer, theta)[0]


def examine(
    problem: Problem, lam: float, coef: Floats, intercept: Floats
) -> tuple[Certificate, Floats | None]:
    """For screening: the certificate of an answer in centred form, and the correlations of its dual point."""
    return _certify(
        problem.referee, lam, coef, np.ravel(problem.intercepts(coef[None], intercept[None])), None
    )


def kkt_scale(problem: Problem) -> float:
    """For solvers: what a stationarity residual is relative to."""
    return problem.lambda_max() or 1.0


def _as_dual(problem: Problem, dual: ArrayLike) -> Floats:
    theta, shape = as_floats(dual, "dual"), (problem.n_samples, *problem.coef_shape[1:])
    if theta.shape != shape:
        raise ValueError(f"dual must have the shape of X @ coef, {shape}, not {theta.shape}")
    return np.ascontiguousarray(theta.reshape(problem.n_samples, -1).T)


def _certify(
    referee: Referee, lam: float, coef: Floats, intercept: Floats, theta: Floats | None
) -> tuple[Certificate, Floats | None]:
    fit, term, scale = referee.fit, referee.term, referee.scale
    primal = math.inf
    if np.isfinite(coef).all() and np.isfinite(intercept).all():
        eta = referee.eta(coef, intercept)
        value, residual = fit.evaluate(eta)
        size = term.value(coef, 1.0) if term.decomposes else None
        primal = value + (term.value(coef, lam) if size is None else lam * size)
    if not math.isfinite(primal):
        return Certificate(math.inf, math.inf, -math.inf, scale, math.inf, term.convex), None

    if term.convex:
        point = balanced_point(referee, eta, residual)
    else:
        point = DualPoint(eta, residual, referee.design.rmatvec(residual))
    if size is None:
        norm, violation = None, term.violation(coef, point.correlations, lam)
    else:
        norm = term.dual_norm(point.correlations)
        violation = norm_violation(coef, point.correlations, lam, size, norm)
    kkt = max(violation, _intercept_violation(referee, residual))
    if not term.convex:
        stationarity = kkt / (lambda_max(referee) or 1.0)
        return Certificate(stationarity, primal + fit.infimum, -math.inf, scale, kkt, False), None

    dual, correlations = dual_bound(referee, lam, coef, point, norm)
    if theta is not None and (offered := offered_point(referee, lam, theta, point)):
        dual = max(dual, dual_bound(referee, lam, coef, offered)[0])
    gap = max(primal - dual, 0.0) / scale
    return Certificate(gap, primal + fit.infimum, dual + fit.infimum, scale, kkt, True), correlations


def _certify_factors(problem: SparseCompletion, lam: float, coef: LowRank) -> Certificate:
    """The same dual point, the shrunk residual, with a bound from above in place of its spectral norm."""
    errors, scale = problem.errors(coef), problem.scale
    residual = problem.weighted(errors)
    loss, along_y = float(residual.data @ errors) / 2, float(residual.data @ problem.Y.data)
    if not (math.isfinite(loss) and coef.is_finite()):
        return Certificate(math.inf, math.inf, -math.inf, scale, math.inf, True)
    _, values, right = coef.svd()
    size = float(values.sum())
    primal = loss + lam * size

    def dual_at(norm: float) -> float:
        shrink = lam / norm if norm > lam else 1.0
        return max(shrink * (along_y - shrink * loss), 0.0)

    def suffices(low: float, high: float) -> bool:
        allowed = max(LOOSENESS[0] * (primal - dual_at(low)), LOOSENESS[1] * scale)
        is_tight = high - max(low, lam) <= LOOSENESS[0] * low  # for the sake of `kkt`
        return is_tight and abs(dual_at(low) - dual_at(high)) <= allowed

    norm = spectral_norm_bound(residual, right.T, suffices)
    dual, slack = dual_at(norm), abs(lam - (along_y - 2 * loss) / size) if size else 0.0
    return Certificate(max(primal - dual, 0.0) / scale, primal, dual, scale, max(norm - lam, slack), True)


def _intercept_violation(referee: Referee, residual: Floats) -> float:
    """Beside small columns, the intercept counts as a column of the largest one's size; else its rounding rules."""
    if not referee.intercept:
        return 0.0
    return float(np.abs(residual.sum(axis=1)).max()) * (min(float(referee.design.norms.max()), 1.0) or 1.0)
