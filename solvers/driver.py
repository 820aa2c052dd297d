"""Runs any solver to a tolerance, which the certificate decides, or to a deadline."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..problems import Problem, certify
from ..problems.arrays import Floats
from .deadline import out_of_time
from .interface import Solver, Stretch

PROGRESS = 0.99  # of the best gap so far
PATIENCE = 10_000  # steps without progress
SURE_FORECAST, HEDGE = (
    12.0,
    0.75,
)  # a longer forecast is cut to this share, since solvers speed up near the end
EARLY_WAIT = 45.0  # the longest, until a third of the steps so far is longer
LEAST_WAIT = 1 / 40  # of the steps so far


class Fit(NamedTuple):
    coef: Floats
    intercept: Any
    gap: float  # the stationarity residual, if the problem is not convex
    converged: bool


def certified(problem: Problem, lam: float, tol: float, coef: Any, intercept: Any) -> Fit:
    gap = certify(problem, lam, coef, intercept).gap
    intercept = np.array(intercept, float) if problem.fit.matrix_valued else float(np.ravel(intercept)[0])
    return Fit(np.array(coef, float), intercept, gap, gap <= tol)


def drive(solver: Solver, problem: Problem, lam: float, tol: float, start: Any) -> Fit:
    """The first answer that passes, or else the best one seen."""
    best: Fit | None = None
    for fit in (_follow if solver.yields else _climb)(solver, problem, lam, tol, start):
        if best is None or fit.gap <= best.gap:
            best = fit
        if fit.converged or out_of_time():
            break
    if best is None:
        raise ValueError(f"solver {solver.name!r} ended without an answer")
    return best


def _climb(solver: Solver, problem: Problem, lam: float, tol: float, start: Any) -> Iterator[Fit]:
    for rung in rungs(solver, tol):
        answer = next(solver.iterates(problem, lam, rung, start))
        yield certified(problem, lam, tol, *answer[:2])


def rungs(solver: Solver, tol: float) -> list[float]:
    """The part of a solver's ladder that has a fair chance of reaching `tol`."""
    return [rung for rung in solver.tolerances if rung <= tol] or [solver.tolerances[-1]]


def _follow(solver: Solver, problem: Problem, lam: float, tol: float, start: Any) -> Iterator[Fit]:
    """Certify an iterate now and then: when the gap's recent rate of fall says that it should pass."""
    due, last_step, last_gap, best, improved = 3, 0, math.inf, math.inf, 0
    pending = None
    for step, pending in enumerate(solver.iterates(problem, lam, tol, start), 1):
        if step < due and not out_of_time():
            continue
        fit, pending = certified(problem, lam, tol, *pending[:2]), None
        yield fit
        if fit.gap < PROGRESS * best:
            best, improved = fit.gap, step
        if not np.isfinite(fit.coef).all() or step > 10 * improved + PATIENCE:  # diverged, or stuck for good
            return
        due, last_step, last_gap = step + _wait(step, fit.gap, last_step, last_gap, tol), step, fit.gap
    if pending is not None:
        yield certified(problem, lam, tol, *pending[:2])


def _wait(step: int, gap: float, last_step: int, last_gap: float, tol: float) -> int:
    """How many steps to take before the next certificate, which costs about as much as a few of them."""
    if not 0 < tol < gap < last_gap < math.inf:
        return math.ceil(2 + step / 4)
    needed = (step - last_step) * math.log(gap / tol) / math.log(last_gap / gap)
    hedged = min(needed, max(SURE_FORECAST, HEDGE * needed))
    longest = max(min(2.0 * step, EARLY_WAIT), step / 3)
    return math.ceil(max(min(hedged, longest), LEAST_WAIT * step))


def one_by_one(
    solver: Solver, problem: Problem, lams: Floats, tol: float, warm_start: bool = True
) -> Iterator[Stretch]:
    """A path from single solves."""
    start = None
    for lam in lams.tolist():
        fit = drive(solver, problem, lam, tol, start)
        start = (fit.coef.copy(), fit.intercept) if warm_start and math.isfinite(fit.gap) else None
        yield Stretch(fit.coef[None], np.array([fit.intercept]), np.array([fit.gap]))
