"""How `auto` solves what is not for a working set: a method made for the problem, then FISTA if need be."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties import Separable
from ..compile_clock import COMPILE_CLOCK
from ..deadline import out_of_time
from ..driver import Verdict, along, drive, judged
from ..interface import Iterate, Solver, Start, Stretch, Unsupported
from ..start import starting_point
from ..textbook.fista import fista
from ..textbook.screening import Steps, run
from . import clusters, completion, interior_point, ridge, runs, scaled, splitting
from .admm import admm

# An `Algorithm` that also takes `tol`, and ends when it can do no more; and the name of its route.
Method = tuple[Callable[..., Steps], str]

FISTA = fista.configured(restart=True, backtracking=True)
CLOSING_STEPS = 4  # about the time of one more step and a certificate, which both decompose β


def suits(problem: Problem, lams: Floats) -> bool:
    return (
        not isinstance(problem.term, Separable) or ridge.suits(problem, lams) or scaled.suits(problem, lams)
    )


def iterates(problem: Problem, lam: float, tol: float, start: Start) -> Iterator[Iterate]:
    for iterate in _iterates(problem, lam, tol, start):
        yield _no_worse_than_null(problem, lam, iterate) if out_of_time() else iterate


def _iterates(problem: Problem, lam: float, tol: float, start: Start) -> Iterator[Iterate]:
    if interior_point.suits(problem):
        yield from interior_point.iterates(problem, lam, tol)
        return
    if scaled.suits(problem, np.array([lam])):  # at an exact fit, gradient steps would undo its answer
        yield from scaled.ScaledLasso(problem).iterates(lam, tol, start)
        return
    if ridge.suits(problem, np.array([lam])):
        first = ridge.ridge.iterates(problem, lam, tol)
    else:
        first = _special(_method(problem, 1), problem, lam, tol, start)
    epochs = 0.0
    for iterate in first:
        start, epochs = iterate[:2], iterate.epochs or 0.0
        yield iterate
    general = _general(problem)
    for iterate in general.iterates(problem, lam, tol, start):
        yield iterate._replace(epochs=epochs + (iterate.epochs or 0.0), route=general.name)


def stretches(problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
    """The same along a path, with one certificate for all the steps of the special method."""
    if ridge.suits(problem, lams):
        return ridge.stretches(problem, lams, tol)
    if interior_point.suits(problem):  # it gains nothing from a start, and no other method could add to it
        return along(lams, partial(_trend, problem, tol))
    if scaled.suits(problem, lams):
        return along(lams, partial(_scaled, scaled.ScaledLasso(problem), problem, tol))
    if clusters.suits(problem) and lams[-1] > 0:
        return clusters.stretches(problem, lams, tol)
    if completion.suits(problem):
        return _completed(problem, lams, tol)
    return along(lams, partial(_solve, _method(problem, len(lams)), problem, tol))


def _trend(problem: Problem, tol: float, lam: float, _: Start) -> Verdict:
    return _verdict(problem, lam, tol, _last_in_time(interior_point.iterates(problem, lam, tol))[0])


def _scaled(lasso: scaled.ScaledLasso, problem: Problem, tol: float, lam: float, _: Start) -> Verdict:
    answer = _last_in_time(lasso.iterates(lam, tol, None))[0]
    return lasso.proof(lam, tol) or _verdict(problem, lam, tol, answer)


def _completed(problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
    """β is made dense only once for each λ, for as long as its rank is low."""
    algorithm = completion.DenseCompletion(problem)
    rest, coef = yield from algorithm.stretches(lams, tol)
    method = algorithm, completion.ROUTE
    yield from along(rest, lambda lam, start: _solve(method, problem, tol, lam, start or (coef, 0.0)))


def _method(problem: Problem, lam_count: int) -> Method | None:
    if clusters.suits(problem):
        return clusters.Clusters(problem), clusters.ROUTE
    if completion.suits(problem):
        return completion.DenseCompletion(problem), completion.ROUTE
    if problem.term.has_prox and splitting.suits(problem, lam_count):
        return splitting.Splitting(problem), "splitting"
    return (runs.RunGeneration(problem), "column generation") if runs.suits(problem) else None


def _special(
    method: Method | None, problem: Problem, lam: float, tol: float, start: Start
) -> Iterator[Iterate]:
    if method and lam > 0:
        algorithm, route = method
        for iterate in run(partial(algorithm, tol=tol), problem, lam, start):
            yield iterate._replace(route=route)


def _general(problem: Problem) -> Solver:
    if problem.term.has_prox:
        return FISTA
    if reason := admm.refusal(problem):
        raise Unsupported(
            f"a generalised lasso other than least squares with X = I goes to admm, but {reason}"
        )
    return admm


def _no_worse_than_null(problem: Problem, lam: float, answer: Iterate) -> Iterate:
    """These methods do not descend, so one that is cut short may be above the null model."""
    if problem.objective(lam, *answer[:2]) <= problem.null.value + problem.fit.infimum:
        return answer
    return Iterate(*problem.from_centred(*starting_point(problem, None)), answer.epochs, route=answer.route)


def _last_in_time(steps: Iterator[Iterate]) -> tuple[Iterate, bool]:
    """The last step that there is time for, and whether time is up."""
    is_late, now = False, COMPILE_CLOCK.now()
    for answer in steps:  # noqa: B007 (the last one is kept)
        before, now = now, COMPILE_CLOCK.now()
        if is_late := out_of_time(CLOSING_STEPS * (now - before)):
            break
    return answer, is_late


def _verdict(problem: Problem, lam: float, tol: float, answer: Iterate) -> Verdict:
    verdict = judged(problem, lam, tol, answer)
    if not (verdict.fit.converged or verdict.objective <= problem.null.value):
        verdict = judged(problem, lam, tol, _no_worse_than_null(problem, lam, answer))
    return verdict


def _solve(method: Method | None, problem: Problem, tol: float, lam: float, start: Start) -> Verdict:
    steps = _special(method, problem, lam, tol, start)
    if first := next(steps, None):
        answer, is_late = _last_in_time(chain([first], steps))
        verdict = _verdict(problem, lam, tol, answer)
        if verdict.fit.converged or is_late or out_of_time():
            return verdict
        start = verdict.as_start()
    general = _general(problem)
    verdict = drive(general, problem, lam, tol, start)
    verdict.fit.via(general.name)
    return verdict
