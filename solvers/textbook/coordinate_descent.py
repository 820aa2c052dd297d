"""Coordinate descent, given a rule that selects the updates of one epoch. Other losses go through IRLS."""

from collections.abc import Callable, Iterator

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties import Separable
from ...problems.penalties.fused import FusedTerm
from ..inner.descent.coordinate import Descent, descent_on
from ..inner.descent.models import compact, diagonal_of, naive_model
from ..inner.irls import centred_answers, irls_at
from .screening import Algorithm, Steps

Epochs = Iterator[
    tuple[float, float]
]  # after each run of updates: its worst breach, and its length in epochs
Rule = Callable[[Descent, float], Epochs]

INNER_EPOCHS = 50


def supports(problem: Problem) -> str | None:
    if isinstance(problem.term, Separable):
        return None
    if isinstance(problem.term, FusedTerm) and problem.fit.least_squares:
        return None  # it may stick at a wrong point, which the certificate shows
    return f"it has no coordinate update for the {problem.penalty.name} penalty with this loss"


def coordinate_descent(rule: Rule) -> Algorithm:
    def algorithm(problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps:
        return (_direct if problem.fit.least_squares else _reweighted)(rule, problem, lam, coef, intercept)

    return algorithm


def _direct(rule: Rule, problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps:
    design, _, curvatures, _ = problem.centred
    weights, residual = compact(problem.fit.weights), problem.null.residual
    if coef.any():
        residual = residual - weights * design.matvec(coef)
    model = naive_model(design, np.arange(coef.size), residual, weights[None])
    units = problem.term.units  # type: ignore[attr-defined]
    for _, epochs in rule(descent_on(model, units, curvatures.repeat(coef.shape[1]), coef.ravel()), lam):
        yield coef, problem.null.intercept, epochs


def _reweighted(rule: Rule, problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps:
    design, term = problem.centred.design.take(np.arange(len(coef))), problem.term
    assert isinstance(term, Separable)
    term = term.after_intercepts() if problem.intercept else term
    irls = irls_at(problem, design, term.units, coef, intercept)
    irls.visit(irls.coef)
    design, moving = design.after_ones() if problem.intercept else design, True
    while moving:
        breach, made = irls.look(lam, False)[0], 0.0
        weights = problem.fit.hessian(irls.eta, irls.residual).by_row()
        model = naive_model(design, np.arange(len(irls.coef)), irls.residual, *weights)
        irls.trial[:] = irls.coef
        descent = descent_on(model, term.tangent(irls.coef, lam).units, diagonal_of(model), irls.trial)
        for worst, epochs in rule(descent, lam):
            made += epochs
            if worst <= 0.1 * breach or made >= INNER_EPOCHS:
                break
        moving = breach > 0 and irls.search(lam) > 0
        coefs, intercepts = centred_answers(irls, irls.coef[None])
        yield coefs[0], intercepts[0], made + 1
