"""Runs any solver to a tolerance, which the certificate decides, or to a deadline."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..problems import Problem, certify
from ..problems.arrays import Floats
from .deadline import out_of_time
from .interface import Iterate, Solver, Start, Stretch
from .results import Fit
from .schedule import Check, Schedule
from .stopping import certified_target

PROGRESS = 0.99  # of the best gap so far
PATIENCE = 10_000  # steps without progress


class Verdict(NamedTuple):
    """An answer that the certificate has judged."""

    fit: Fit
    target: float  # the gap that it has to reach
    objective: float  # above the loss's infimum

    def as_start(self) -> Start:
        return (self.fit.coef.copy(), self.fit.intercept) if math.isfinite(self.fit.gap) else None

    def as_stretch(self) -> Stretch:
        coefs, intercepts, gaps = (np.array([value]) for value in self.fit[:3])
        objectives = np.array([self.objective])
        duals = None if self.fit.dual is None else self.fit.dual[None]
        return Stretch(
            coefs, intercepts, gaps, duals=duals, route=self.fit.route, objectives=objectives, certified=True
        )


def judged(problem: Problem, lam: float, tol: float, answer: Iterate) -> Verdict:
    certificate = certify(problem, lam, answer.coef, answer.intercept, answer.dual)
    target, given = certified_target(problem, lam, tol, certificate), answer.intercept
    intercept = np.array(given, float) if problem.fit.matrix_valued else float(np.ravel(given)[0])
    fit = Fit(np.array(answer.coef, float), intercept, certificate.gap, certificate.gap <= target)
    fit.dual = None if answer.dual is None else np.array(answer.dual, float)
    return Verdict(fit.via(answer.route), target, certificate.primal - problem.fit.infimum)


def drive(solver: Solver, problem: Problem, lam: float, tol: float, start: Start) -> Verdict:
    """The first answer that passes, or else the best one seen."""
    best: Verdict | None = None
    for verdict in (_follow if solver.yields else _climb)(solver, problem, lam, tol, start):
        if best is None or verdict.fit.converged or verdict.fit.gap <= best.fit.gap:
            best = verdict
        if verdict.fit.converged or out_of_time():
            break
    if best is None:
        raise ValueError(f"solver {solver.name!r} ended without an answer")
    return best


def _climb(solver: Solver, problem: Problem, lam: float, tol: float, start: Start) -> Iterator[Verdict]:
    for rung in rungs(solver, tol):
        yield judged(problem, lam, tol, next(solver.iterates(problem, lam, rung, start)))


def rungs(solver: Solver, tol: float) -> list[float]:
    """The part of a solver's ladder that has a fair chance of reaching `tol`."""
    return [rung for rung in solver.tolerances if rung <= tol] or [solver.tolerances[-1]]


def _follow(solver: Solver, problem: Problem, lam: float, tol: float, start: Start) -> Iterator[Verdict]:
    """A solver that ends of itself at the gap that it was asked for is run again, if a smaller one is needed."""
    asked = tol
    while True:
        verdict = None
        for verdict in _sample(solver.iterates(problem, lam, asked, start), problem, lam, tol):
            yield verdict
        if verdict is None or not (solver.takes_tol and verdict.target < verdict.fit.gap <= asked):
            return
        asked, start = verdict.target / 2, verdict.as_start()


def _sample(iterates: Iterator[Iterate], problem: Problem, lam: float, tol: float) -> Iterator[Verdict]:
    """Certify an iterate now and then: when the schedule says that it should pass."""
    schedule, best, improved = Schedule(), math.inf, 0
    pending = None
    for step, pending in enumerate(iterates, 1):
        if not (schedule.is_due(step, pending.violation) or out_of_time()):
            pending = pending._replace(coef=np.array(pending.coef))  # it may be the last, and be overwritten
            continue
        verdict = judged(problem, lam, tol, pending)
        schedule.plan(Check(step, verdict.fit.gap, pending.violation), verdict.target)
        pending = None
        yield verdict
        coef, _, gap, _ = verdict.fit
        if gap < PROGRESS * best:
            best, improved = gap, step
        if not np.isfinite(coef).all() or step > 10 * improved + PATIENCE:  # diverged, or stuck for good
            return
    if pending is not None:
        yield judged(problem, lam, tol, pending)


def one_by_one(
    solver: Solver, problem: Problem, lams: Floats, tol: float, warm_start: bool = True
) -> Iterator[Stretch]:
    """A path from single solves."""
    return along(lams, lambda lam, start: drive(solver, problem, lam, tol, start if warm_start else None))


def along(lams: Floats, solve_at: Callable[[float, Start], Verdict]) -> Iterator[Stretch]:
    """Start each λ from the answer before. Once time is up, that answer stands for the rest."""
    verdict = None
    for lam in lams.tolist():
        if verdict and out_of_time():
            yield verdict.as_stretch()._replace(gaps=None, certified=False)
        else:
            verdict = solve_at(lam, verdict.as_start() if verdict else None)
            yield verdict.as_stretch()
