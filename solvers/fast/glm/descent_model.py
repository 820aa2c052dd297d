"""The quadratic model of a loss, minimised by descent. It serves any penalty and any size, from Python."""

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats
from ....problems.designs import Design
from ....problems.penalties import Separable
from ....problems.penalties.elastic_net import NetTerm
from ...inner.descent.coordinate import descent_on
from ...inner.descent.methods import method_for, minimise
from ...inner.descent.models import coordinates, covariance_model, diagonal_of, naive_model
from ...inner.exact import active_set
from ...inner.irls import IDLE, MOVING, Irls
from ..plan import MAX_GRAM_COLUMNS, Plan
from .newton_path import KEPT, RENEWED
from .prices import Prices

STEP_OVERHEAD = 400_000  # Python's share of a Newton step, or of a Hessian
GRAM_SWEEPS, NAIVE_SWEEPS = 1000, 200  # the most for one step


class DescentModel:
    """Within its budget it is a Hessian in β, kept while it makes good steps; otherwise a weight for each row."""

    def __init__(self, problem: Problem, plan: Plan, design: Design, term: Separable) -> None:
        self.fit, self.plan, self.term = problem.fit, plan, term
        self.design = design.after_ones() if problem.intercept else design
        self.gram: Floats | None = None
        self.left_out = np.empty(0, bool)

    def prepare(self, irls: Irls, lam: float, regret: float, prices: Prices) -> int:
        if self.gram is not None and not (irls.status[self.left_out] == MOVING).any():
            price = prices.rows(0, len(self.gram)) + STEP_OVERHEAD
            if regret * (prices.step + STEP_OVERHEAD) < (np.inf if self.fit.least_squares else price):
                return KEPT
        self.left_out = irls.status == IDLE
        units = np.flatnonzero(~self.left_out)
        self.members, self.part = self.term.members(units), self.term.select(units)
        self.hessian, self.gram = self.fit.hessian(irls.eta, irls.residual), None
        count = len(self.members)
        if count <= MAX_GRAM_COLUMNS and prices.hessian(count, count) <= prices.budget:
            self.gram = self.hessian.gram(self.design, *coordinates(self.members, self.fit.tasks))
            self.factor = active_set.new_factor(count, count)
        return RENEWED

    def propose(self, irls: Irls, lam: float, accuracy: float, prices: Prices) -> float:
        coef, correlations, gram = irls.coef[self.members], irls.correlations[self.members], self.gram
        term, sweeps = self.part.tangent(coef, lam), 0
        if gram is None:
            model = naive_model(self.design, self.members, irls.residual, *self.hessian.by_row())
            descent = descent_on(model, term.units, diagonal_of(model), coef)
            method = method_for(descent, term, self.plan.cycling)
            sweeps = minimise(method, descent, lam, accuracy, NAIVE_SWEEPS, True)[0]
        elif self.plan.exact and isinstance(term, NetTerm):
            origin = correlations + gram.dot(coef)
            active_set.minimise(gram, origin, term.units, lam, self.factor, coef, correlations, True)
        else:
            descent = descent_on(
                covariance_model(gram, correlations[:, None]), term.units, gram.diagonal().copy(), coef
            )
            minimise(method_for(descent, term, self.plan.cycling), descent, lam, accuracy, GRAM_SWEEPS, True)
        irls.trial[:] = irls.coef
        irls.trial[self.members] = coef
        return prices.step * (1 + sweeps)

    def learn(self, irls: Irls, lam: float, length: float) -> None:
        """There is nothing to learn."""
