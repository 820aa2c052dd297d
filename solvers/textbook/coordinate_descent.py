"""Coordinate descent, given a rule that selects the updates of one epoch. Other losses take proximal Newton steps."""

from collections.abc import Callable, Iterator
from typing import cast

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties import Separable
from ...problems.penalties.fused import FusedTerm
from ..glm.point import centred_answers, point_at, unevaluated
from ..quadratic.coordinate import Descent, descent_on
from ..quadratic.models import compact, diagonal_of, naive_model
from .screening import Algorithm, Steps, Sweeps

# After each run of updates: its worst KKT violation, and its length in epochs.
Epochs = Iterator[tuple[float, float]]
Rule = Callable[[Descent, Separable, float], Epochs]

INNER_EPOCHS = 50


def supports(problem: Problem) -> str | None:
    if isinstance(problem.term, Separable):
        return None
    if isinstance(problem.term, FusedTerm) and problem.fit.least_squares:
        return None  # it may stick at a wrong point, which the certificate shows
    return f"it has no coordinate update for the {problem.penalty.name} penalty with this loss"


def coordinate_descent(rule: Rule) -> Algorithm:
    def algorithm(problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps | Sweeps:
        return (_direct if problem.fit.least_squares else _proximal_newton)(
            rule, problem, lam, coef, intercept
        )

    return algorithm


def _direct(rule: Rule, problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Sweeps:
    design, _, curvatures, _ = problem.centred
    weights, residual = compact(problem.fit.weights), problem.null.residual
    if coef.any():
        residual = residual - weights * design.matvec(coef)
    model = naive_model(design, np.arange(coef.size), residual, weights[None])
    term = cast(Separable, problem.term)  # the fused lasso has units too, though it is not separable
    descent = descent_on(model, term.units, curvatures.repeat(coef.shape[1]), coef.ravel())
    for worst, epochs in rule(descent, term, lam):
        yield coef, problem.null.intercept, epochs, worst


def _proximal_newton(rule: Rule, problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps:
    design, term = problem.centred.design.take(np.arange(len(coef))), problem.term
    assert isinstance(term, Separable)
    term = term.after_intercepts() if problem.intercept else term
    point = point_at(unevaluated(problem), design, term.units, coef, intercept)
    point.evaluate_at(point.coef)
    design, moving = design.after_ones() if problem.intercept else design, True
    while moving:
        violation, made = point.differentiate(lam, False)[0], 0.0
        weights = problem.fit.hessian(point.eta, point.residual).by_row()
        model = naive_model(design, np.arange(len(point.coef)), point.residual, *weights)
        point.trial[:] = point.coef
        tangent = term.tangent(point.coef, lam)
        descent = descent_on(model, tangent.units, diagonal_of(model), point.trial)
        for worst, epochs in rule(descent, tangent, lam):
            made += epochs
            if worst <= 0.1 * violation or made >= INNER_EPOCHS:
                break
        moving = violation > 0 and point.line_search(lam) > 0
        coefs, intercepts = centred_answers(point, point.coef[None])
        yield coefs[0], intercepts[0], made + 1
