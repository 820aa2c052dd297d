"""The quadratic model of a loss, minimised by descent. It serves any penalty and any size, from Python."""

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.designs import Design
from ...problems.penalties import Separable
from ...problems.penalties.elastic_net import NetTerm
from ...problems.penalties.separable import Units
from .. import policy
from ..policy import NewtonCosts
from ..quadratic import active_set
from ..quadratic.coordinate import descent_on
from ..quadratic.descent_path import descend, method_for
from ..quadratic.models import Model, coordinates, covariance_model, diagonal_of, naive_model
from .point import IDLE, MOVING, Point
from .proximal_newton import KEPT, RENEWED


class DescentModel:
    """Within its budget it is a Hessian in β, kept while it makes good steps; otherwise a weight for each row."""

    def __init__(self, problem: Problem, route: policy.Route, design: Design, term: Separable) -> None:
        self.fit, self.route, self.term, self.inner = problem.fit, route, term, ""
        self.design = design.after_ones() if problem.intercept else design
        self.gram: Floats | None = None
        self.left_out = np.empty(0, bool)

    def prepare(self, point: Point[Units], lam: float, regret: float, costs: NewtonCosts) -> int:
        if self.gram is not None and not (point.status[self.left_out] == MOVING).any():
            cost = costs.rows(0, len(self.gram)) + policy.STEP_COST
            if regret * (costs.step + policy.STEP_COST) < (np.inf if self.fit.least_squares else cost):
                return KEPT
        self.left_out = point.status == IDLE
        units = np.flatnonzero(~self.left_out)
        self.members, self.covered = self.term.members(units), self.term.select(units)
        self.hessian, self.gram = self.fit.hessian(point.eta, point.residual), None
        count = len(self.members)
        if count <= policy.MAX_GRAM_COLUMNS and costs.hessian(count, count) <= costs.budget:
            self.gram = self.hessian.gram(self.design, *coordinates(self.members, self.fit.tasks))
            self.active = active_set.new_active_set(count, count)
        return RENEWED

    def propose(self, point: Point[Units], lam: float, accuracy: float, costs: NewtonCosts) -> float:
        coef, correlations, gram = point.coef[self.members], point.correlations[self.members], self.gram
        term, sweeps = self.covered.tangent(coef, lam), 0
        if gram is not None and isinstance(term, NetTerm) and self.route.inner in (None, "active_set"):
            self.inner, (weights, positive, l1, l2) = "active_set", term.units
            linear, norms = correlations + gram.dot(coef), np.sqrt(np.maximum(gram.diagonal(), 0.0))
            problem = active_set.Quadratic(gram, linear, norms, weights, positive, lam * l1, lam * l2)
            active_set.minimise(problem, self.active, coef, correlations, True)
        else:
            if gram is None:
                model: Model = naive_model(self.design, self.members, point.residual, *self.hessian.by_row())
                self.inner, most = "naive", policy.NAIVE_SWEEPS
            else:
                model = covariance_model(gram, correlations[:, None])
                self.inner, most = "covariance", policy.GRAM_SWEEPS
            descent = descent_on(model, term.units, diagonal_of(model), coef)
            sweeps = descend(method_for(descent, term, self.route), descent, lam, accuracy, most, True)[0]
        point.trial[:] = point.coef
        point.trial[self.members] = coef
        return costs.step * (1 + sweeps if gram is None else 1)

    def learn(self, point: Point[Units], lam: float, length: float) -> None:
        """There is nothing to learn."""
