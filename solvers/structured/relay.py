"""How `auto` solves the fused lasso and nuclear norm: a method made for least squares, then FISTA if need be."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ..deadline import out_of_time
from ..driver import certified, drive
from ..interface import Iterate, Stretch
from ..textbook.fista import fista
from ..textbook.screening import Steps, run
from . import runs, splitting

Method = Callable[..., Steps]  # an `Algorithm` that also takes `tol`, and ends when it can do no more

FINISHER = fista.configured(restart=True, backtracking=True)


def _method(problem: Problem, lam_count: int) -> Method | None:
    if splitting.suits(problem, lam_count):
        return splitting.Splitting(problem)
    return runs.RunGeneration(problem) if runs.suits(problem) else None


def _first_leg(
    method: Method | None, problem: Problem, lam: float, tol: float, start: Any
) -> Iterator[Iterate]:
    if method and lam > 0:
        yield from run(partial(method, tol=tol), problem, lam, start)


def iterates(problem: Problem, lam: float, tol: float, start: Any) -> Iterator[Iterate]:
    epochs = 0.0
    for iterate in _first_leg(_method(problem, 1), problem, lam, tol, start):
        start, epochs = iterate[:2], iterate.epochs or 0.0
        yield iterate
    for iterate in FINISHER.iterates(problem, lam, tol, start):
        yield iterate._replace(epochs=epochs + (iterate.epochs or 0.0))


def stretches(problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
    """The same along a path, with one certificate for the whole first leg."""
    method, start = _method(problem, len(lams)), None
    for lam in lams.tolist():
        answer = None
        for iterate in _first_leg(method, problem, lam, tol, start):
            answer = iterate[:2]
            if out_of_time():
                break
        fit = certified(problem, lam, tol, *answer) if answer else None
        if fit is None or not fit.converged:
            fit = drive(FINISHER, problem, lam, tol, answer or start)
        start = fit[:2] if np.isfinite(fit.gap) else None
        yield Stretch(fit.coef[None], np.array([fit.intercept]), np.array([fit.gap]))
