"""The subproblem of any other loss, by proximal Newton steps on the model that the policy expects to be fastest."""

from typing import cast

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.losses.compiled import CompiledFit
from ...problems.penalties.separable import Units
from .. import policy
from ..deadline import out_of_time
from ..quadratic.least_squares import LeastSquares
from ..working_set.predictor import new_predictor, resized
from ..working_set.subproblem import Solutions, Subproblem
from .descent_model import DescentModel
from .hessian_model import HessianModel, new_hessian_model
from .owlqn import OwlQN, new_owlqn
from .point import Point, centred_answers, point_at, unevaluated
from .proximal_newton import Answers, Goal, Model, compiled_newton_steps, new_progress, newton_steps

NAMES = {HessianModel: "active_set", OwlQN: "owlqn"}


def subproblem_for(problem: Problem, route: policy.Route, lam_count: int) -> Subproblem:
    return (LeastSquares if problem.fit.least_squares else SmoothLoss)(problem, route, lam_count)


class SmoothLoss(Subproblem):
    def __init__(self, problem: Problem, route: policy.Route, lam_count: int) -> None:
        super().__init__(problem, route, lam_count)
        # The lasso and elastic net have compiled models. Other penalties, and a user's loss, have the general one.
        suited = policy.allows_active_set(problem) and route.inner in (None, "active_set", "owlqn")
        self.compiled = problem.fit if suited and isinstance(problem.fit, CompiledFit) else None
        self.rows = unevaluated(problem, self.compiled.formulas() if self.compiled else None)
        self.point: Point[Units] | None = None  # until the present columns are first solved on
        self.hessian: HessianModel | None = None
        # Extrapolated with the same weights, solutions and their gradients give a point and nearly its gradient,
        # even across a kink. That needs the gradient's past, which a column new to a working set has not.
        self.foretells_gradient = route.scan == "none"
        degree = 2 if problem.convex and not route.textbook else 0
        self.predictor = new_predictor(degree, straightens=not self.foretells_gradient)
        self.progress, self.pace = new_progress(), policy.FIRST_PACE

    def _changed(self, kept: Ints | None) -> None:
        first, self.point = int(self.problem.intercept), None
        if kept is not None:
            kept = np.append(0, kept + 1) if first else kept
            self._forget_hessian()
        count = (len(self.columns) + first) * (1 + self.foretells_gradient)
        self.predictor = resized(self.predictor, (count, self.coef.shape[1]), kept)

    def _forget_hessian(self) -> None:
        if self.hessian is not None:
            self.hessian.state["size"] = 0

    def _current_point(self) -> Point[Units]:
        if self.point is None:
            self.full_term = self.term.after_intercepts() if self.problem.intercept else self.term
            self.point = point_at(self.rows, self.design, self.full_term.units, self.coef, self.intercept)
            self.costs = policy.newton_costs(self.design, self.coef.shape[1])
            self.other: OwlQN | DescentModel | None = None  # the model in use, if it is not `hessian`
        return self.point

    def solve(self, lams: Floats, tol: float, goal: float) -> Solutions:
        problem, point, count = self.problem, self._current_point(), len(lams)
        residuals = np.empty((0 if self.route.scan == "none" else count, *point.eta.shape))
        out = Answers(np.array(lams), np.empty((count, len(point.coef))), np.empty(count), residuals)
        if (done := self._take_steps(point, out, tol)) < count:
            out.points[done:], out.errors[done:], out.residuals[done:] = point.coef, np.nan, point.residual
        coefs, intercepts = centred_answers(point, out.points)
        self.coef, self.intercept, self.last_residuals = coefs[-1], intercepts[-1], residuals
        gaps = out.errors / (problem.scale if problem.convex else kkt_scale(problem))
        if problem.convex and not self.provable(lams[-1]):
            gaps[:] = np.nan
        lone = problem.convex and count == self.lams_ahead == 1
        return Solutions(coefs, intercepts, gaps, float(self.progress["objective"]) if lone and done else 0.0)

    def _take_steps(self, point: Point[Units], out: Answers, tol: float) -> int:
        """Returns how many λs were finished in time."""
        problem, progress, done, declined = self.problem, self.progress, 0, False
        tols = tol * problem.scale, tol * kkt_scale(problem)
        steps, progress["done"] = compiled_newton_steps if self.compiled else newton_steps, 0
        while True:
            model, costs, work_budget = self._choose_model(point, tol, self.lams_ahead - done, declined)
            progress["work"], leaps = 0.0, self.foretells_gradient and model is self.hessian
            goal = Goal(*tols, problem.convex, self.provable(1.0), self.term.smooth_dual, leaps)
            suited = cast(Model[Units], model)  # the compiled models are chosen only for an elastic net
            declined = steps(point, suited, costs, self.predictor, goal, out, progress, work_budget)
            work, finished = float(progress["work"]), int(progress["done"]) - done
            self.inner = model.inner if isinstance(model, DescentModel) else NAMES[type(model)]
            self._measure_pace(work, finished)
            self.work, done = self.work + work, done + finished
            if done == len(out.lams) or (out_of_time() and not declined):
                return done

    def _choose_model(
        self, point: Point[Units], tol: float, lam_count: int, declined: bool
    ) -> tuple[HessianModel | OwlQN | DescentModel, policy.NewtonCosts, float]:
        """A Hessian wherever it costs less than the steps that it saves; and the work after which to choose again."""
        problem, fit, progress = self.problem, self.problem.fit, self.progress
        size = int(progress["wanted"])
        support = min(size, fit.targets.size)
        costs = policy.NewtonCosts(*self.costs[:3], self._hessian_budget(tol, lam_count, size, support))
        cost, hessian = costs.hessian(size, support), self.hessian
        if self.compiled and size <= policy.MAX_GRAM_COLUMNS:
            if cost <= costs.budget and (hessian is None or size > len(hessian.gram)):
                capacity = policy.hessian_capacity(problem, size, len(self.columns))
                rank, declined = capacity if self.term.smooth_dual else fit.targets.size, False
                curvature = self.compiled.empty_curvature()
                hessian = self.hessian = new_hessian_model(curvature, point.block, capacity, rank)
            if hessian is not None and not declined and (cost <= costs.budget or hessian.state["size"]):
                if self.other is not None:  # a model learns only from its own steps
                    self.other, progress["length"] = None, np.nan
                return hessian, costs, policy.NEWTON_WORK_AT_A_TIME
        if self.other is None:
            self._forget_hessian()
            self.other, self.steps_without_hessian, progress["length"] = self._other_model(), 0.0, np.nan
        review = min(policy.HESSIAN_REVIEW * cost + 1, policy.NEWTON_WORK_AT_A_TIME)
        return self.other, costs, review if self.compiled else policy.CHEAP_HESSIAN

    def _other_model(self) -> OwlQN | DescentModel:
        problem = self.problem
        if not self.compiled:
            return DescentModel(problem, self.route, self.design, self.full_term)
        centred = problem.intercept or not problem.loss.has_intercept
        return new_owlqn(self.compiled.empty_curvature(), centred, self.full_term.units.length())

    def _hessian_budget(self, tol: float, lam_count: int, size: int, support: int) -> float:
        if self.route.inner:
            return np.inf if self.route.inner in ("active_set", "covariance") else -np.inf
        depth = policy.depth_between(policy.FIRST_GAP if lam_count == 1 else policy.PREDICTED_GAP, tol)
        return policy.hessian_budget(self.costs, size, support, self.pace, depth, lam_count)

    def _measure_pace(self, work: float, finished: int) -> None:
        """Learn how many steps without a Hessian divide the violation by e."""
        progress = self.progress
        if self.inner in ("owlqn", "naive"):
            self.steps_without_hessian += work / self.costs.step
            if progress["least"] < progress["opening"]:
                depth = policy.depth_between(progress["opening"], progress["least"])
                self.pace = self.steps_without_hessian / max(finished, 1) / depth
            if finished:
                self.steps_without_hessian = 0.0

    def residuals(self, solutions: Solutions) -> Floats:
        return self.last_residuals

    def solve_cost(self) -> float:
        return self.problem.fit.tasks * (self.design.pass_cost + policy.ROW_COST * self.problem.n_samples)
