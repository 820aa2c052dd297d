"""Any other loss on a working set: IRLS around the active-set method or coordinate descent."""

from typing import Any

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.designs import Design
from ...problems.losses import Hessian
from ...problems.penalties.elastic_net import NetTerm
from ..deadline import out_of_time
from ..inner import active_set
from ..inner.coordinate import descent_on
from ..inner.irls import Inner, Irls
from ..inner.methods import Cycling, method_for, minimise
from ..inner.models import coordinates, covariance_model, diagonal_of, naive_model
from .forecast import no_forecast, reshaped
from .plan import Plan, factor_cost, sweep_cost
from .restricted import Restricted, Solutions

MAX_STEPS = 2000
STEP_OVERHEAD = 200_000  # Python's share of a Newton step


class GramInner:
    """The model is a Hessian in β, which is dear enough to keep while it still makes good steps."""

    def __init__(self, gram: Floats, plan: Plan, tolerated_rate: float) -> None:
        self.gram, self.plan, self.tolerated_rate, self.sweeps = gram, plan, tolerated_rate, 0.0
        self.factor = active_set.new_factor(len(gram), len(gram))

    def minimise(
        self, term: Any, lam: float, coef: Floats, correlations: Floats, residual: Floats, accuracy: float
    ) -> None:
        if self.plan.exact and isinstance(term, NetTerm):
            origin = correlations + self.gram.dot(coef)
            active_set.minimise(self.gram, origin, term.units, lam, self.factor, coef, correlations, True)
        else:
            model = covariance_model(self.gram, correlations[:, None])
            descent = descent_on(model, term.units, self.gram.diagonal().copy(), coef)
            minimise(method_for(descent, term, self.plan.cycling), descent, lam, accuracy, 1000, True)


class NaiveInner:
    """The model is a weight for each row, cheap enough to renew at every step."""

    tolerated_rate = 0.0

    def __init__(self, design: Design, hessian: Hessian, members: Ints, cycling: Cycling) -> None:
        self.design, self.hessian, self.members, self.cycling, self.sweeps = (
            design,
            hessian,
            members,
            cycling,
            0.0,
        )

    def minimise(
        self, term: Any, lam: float, coef: Floats, correlations: Floats, residual: Floats, accuracy: float
    ) -> None:
        model = naive_model(self.design, self.members, residual, *self.hessian.by_row())
        descent = descent_on(model, term.units, diagonal_of(model), coef)
        self.sweeps += minimise(method_for(descent, term, self.cycling), descent, lam, accuracy, 200, True)[0]


class Reweighted(Restricted):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self.irls = Irls(problem, self._make_inner, narrow=True)
        self.forecast = no_forecast(curved=True)
        self.sweeps_per_model = 12.0  # what coordinate descent has needed to do the work of one Hessian

    def _changed(self, kept: Ints | None) -> None:
        first = self.irls.first
        self.placed = False
        if kept is not None and first:
            kept = np.append(0, kept + 1)
        self.forecast = reshaped(self.forecast, (len(self.columns) + first, self.coef.shape[1]), kept)

    def _make_inner(self, design: Design, hessian: Hessian, members: Ints) -> Inner:
        columns, tasks = coordinates(members, self.problem.fit.tasks)
        count, share = len(members), len(members) / design.shape[1]
        price = design.gram_cost() * share**2 + factor_cost(count)
        if count > 64 or self.plan.gram is not None:
            descent = self.sweeps_per_model * sweep_cost(design) * share
            descent *= 1 if hessian.splits_by_row else 30  # a mere bound on the Hessian takes many more steps
            if not self.plan.wants_gram(count, price, descent):
                return NaiveInner(design, hessian, members, self.plan.cycling)
        self.work += price
        rate = min(
            0.35,
            0.03 * (price + STEP_OVERHEAD) / (2 * design.pass_cost + 40 * design.shape[0] + STEP_OVERHEAD),
        )
        return GramInner(
            hessian.gram(design, columns, tasks), self.plan, 0.9 if self.problem.fit.least_squares else rate
        )

    def cover_cost(self, lams: Floats) -> float:
        design, steps = self.problem.centred.design, 8 + 3 * len(lams)
        # The model is narrowed anyway, so what more columns cost is a copy, and two passes at each step.
        reach = 1 if design.shape[1] <= design.shape[0] else 5
        return reach * design.pass_cost * (design.take_cost + 1.5 * steps) * self.problem.fit.tasks

    def solve_cost(self) -> float:
        assert self.design is not None
        return 20 * self.design.pass_cost * self.problem.fit.tasks + 4 * STEP_OVERHEAD

    def solve(self, lams: Floats, tol: float) -> Solutions:
        assert self.design is not None
        irls, count = self.irls, len(lams)
        if not self.placed:
            irls.place(self.design, self.term, self.coef, self.intercept)
            self.placed = True
        coefs, intercepts = np.empty((count, *self.coef.shape)), np.empty((count, self.coef.shape[1]))
        gaps, residuals = np.empty(count), []
        for i, lam in enumerate(lams.tolist()):
            gaps[i], residual = self._converge(lam, tol)
            coefs[i], intercepts[i] = self.coef, self.intercept = irls.answer()
            residuals.append(residual)
        return Solutions(coefs, intercepts, gaps, residuals)

    def _converge(self, lam: float, tol: float) -> tuple[float, Floats]:
        irls, problem = self.irls, self.problem
        guess = np.empty(irls.coef.shape)
        if problem.convex and self.forecast.guess(lam, irls.term.units, guess.ravel()):
            irls.jump(guess)
        irls.breach, best, stalls, gap, residual = np.inf, np.inf, 0, np.nan, None
        for _ in range(MAX_STEPS):
            breach, sweeps = irls.look(lam), irls.sweeps
            accuracy = self.accuracy(tol, irls.size)
            self.work += 2 * irls.design.entries
            if not self.provable(lam):
                if breach <= accuracy and (breach := irls.centred_breach(lam)) <= accuracy:
                    diverging = (
                        not problem.convex and np.abs(irls.eta).max() > 50
                    )  # η's running sum loses digits
                    gap = np.nan if problem.convex or diverging else breach / kkt_scale(problem)
                    break
            elif breach <= accuracy * (100 if irls.term.smooth_dual else 2):
                excess, dual_residual = irls.gap(lam)
                if excess <= tol * problem.scale:
                    gap, residual = excess / problem.scale, dual_residual
                    break
            best, stalls = min(best, breach), stalls + 1 if breach >= best else 0
            if (
                stalls > 30
                or out_of_time()
                or not irls.step(lam, max(0.3 * min(accuracy, breach), 0.03 * breach))
            ):
                break
            if irls.sweeps > sweeps:
                self.sweeps_per_model = 0.5 * self.sweeps_per_model + (irls.sweeps - sweeps)
                self.work += (irls.sweeps - sweeps) * irls.design.entries
        self.forecast.record(lam, irls.coef.ravel())
        return gap, irls.residual if residual is None else residual

    def residuals(self, solutions: Solutions) -> Floats:
        return np.array(solutions.residuals)
