"""Runs any solver to a tolerance, which the certificate decides, or to a deadline."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..problems import Problem, certify
from ..problems.arrays import Floats
from .deadline import out_of_time
from .interface import Solver, Stretch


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
        if fit.gap < 0.99 * best:
            best, improved = fit.gap, step
        if not np.isfinite(fit.coef).all() or step > 10 * improved + 10_000:  # diverged, or stuck for good
            return
        wait = 2 + step / 4
        if 0 < tol < fit.gap < last_gap < math.inf:
            wait = (step - last_step) * math.log(fit.gap / tol) / math.log(last_gap / fit.gap)
            wait = min(wait if wait < 12 else max(12.0, 0.75 * wait), max(min(2.0 * step, 45.0), step / 3))
        due, last_step, last_gap = step + math.ceil(max(wait, step / 40)), step, fit.gap
    if pending is not None:
        yield certified(problem, lam, tol, *pending[:2])


def one_by_one(
    solver: Solver, problem: Problem, lams: Floats, tol: float, warm_start: bool = True
) -> Iterator[Stretch]:
    """A path from single solves."""
    start = None
    for lam in lams.tolist():
        fit = drive(solver, problem, lam, tol, start)
        start = (fit.coef.copy(), fit.intercept) if warm_start and math.isfinite(fit.gap) else None
        yield Stretch(fit.coef[None], np.array([fit.intercept]), np.array([fit.gap]))
