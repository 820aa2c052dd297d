"""Coordinate descent, given a rule that selects the updates of one epoch. Other losses go through IRLS."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import Design
from ...problems.losses import Hessian
from ...problems.penalties import Separable
from ...problems.penalties.fused import FusedTerm
from ..inner.coordinate import Descent, descent_on
from ..inner.irls import Irls
from ..inner.models import compact, diagonal_of, naive_model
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


class _RuleInner:
    tolerated_rate = 0.0

    def __init__(self, rule: Rule, design: Design, hessian: Hessian, members: Ints) -> None:
        self.rule, self.design, self.hessian, self.members, self.sweeps = rule, design, hessian, members, 0.0

    def minimise(
        self, term: Any, lam: float, coef: Floats, correlations: Floats, residual: Floats, accuracy: float
    ) -> None:
        model = naive_model(self.design, self.members, residual, *self.hessian.by_row())
        for breach, epochs in self.rule(descent_on(model, term.units, diagonal_of(model), coef), lam):
            self.sweeps += epochs
            if breach <= accuracy or self.sweeps >= INNER_EPOCHS:
                return


def _reweighted(rule: Rule, problem: Problem, lam: float, coef: Floats, intercept: Floats) -> Steps:
    irls = Irls(problem, partial(_RuleInner, rule), narrow=False)
    irls.place(problem.centred.design.take(np.arange(len(coef))), problem.term, coef, intercept)
    moving = True
    while moving:
        before, breach = irls.sweeps, irls.look(lam)
        moving = breach > 0 and irls.step(lam, 0.1 * breach)
        yield *irls.answer(), irls.sweeps - before + 1
