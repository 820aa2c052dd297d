"""Any other loss on a working set, by proximal Newton steps."""

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints
from ....problems.certificate import kkt_scale
from ...deadline import out_of_time
from ...inner.irls import Irls, centred_answers, irls_at, on_columns
from ..forecast import no_forecast, reshaped
from ..plan import Plan
from ..restricted import Restricted, Solutions
from .model_choice import ModelChoice
from .newton_path import Answers, Goal, follow, follow_compiled, new_progress


class Reweighted(Restricted):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self.irls: Irls | None = None
        self.models = ModelChoice(problem, plan)
        self.forecast, self.progress = no_forecast(curved=True), new_progress()

    def _changed(self, kept: Ints | None) -> None:
        first, self.placed = int(self.problem.intercept), False
        if kept is not None:
            kept = np.append(0, kept + 1) if first else kept
            self.models.forget_hessian()
        self.forecast = reshaped(self.forecast, (len(self.columns) + first, self.coef.shape[1]), kept)

    def _placed(self) -> Irls:
        """The run, carried over to the current columns."""
        assert self.design is not None
        if self.irls is None or not self.placed:
            term = self.term.after_intercepts() if self.problem.intercept else self.term
            point, compiled = (self.design, term.units, self.coef, self.intercept), self.models.compiled
            if self.irls is None:
                self.irls = irls_at(self.problem, *point, compiled and compiled.formulas())
            else:
                self.irls = on_columns(self.irls, *point)
            self.models.place(self.design, self.irls.block, term)
            self.placed = True
        return self.irls

    def cover_cost(self, lams: Floats) -> float:
        design, steps = self.problem.centred.design, 8 + 3 * len(lams)
        # The model is narrowed anyway, so what more columns cost is a copy, and a pass at each step.
        reach = 1 if design.shape[1] <= design.shape[0] else 5
        return reach * design.pass_cost * (design.take_cost + 0.7 * steps) * self.problem.fit.tasks

    def solve_cost(self) -> float:
        assert self.design is not None
        return self.problem.fit.tasks * (self.design.pass_cost + 12 * self.problem.n_samples)

    def solve(self, lams: Floats, tol: float) -> Solutions:
        problem, irls, count = self.problem, self._placed(), len(lams)
        watched = self.design is not problem.centred.design  # only then is there a use for the residuals
        residuals = self.last_residuals = np.empty((count * watched, *irls.eta.shape))
        out = Answers(np.array(lams), np.empty((count, len(irls.coef))), np.empty(count), residuals)
        if (done := self._follow(irls, out, tol)) < count:
            out.points[done:], out.errors[done:], out.residuals[done:] = irls.coef, np.nan, irls.residual
        coefs, intercepts = centred_answers(irls, out.points)
        self.coef, self.intercept = coefs[-1], intercepts[-1]
        gaps = out.errors / (problem.scale if problem.convex else kkt_scale(problem))
        if problem.convex and not self.provable(lams[-1]):
            gaps[:] = np.nan
        return Solutions(coefs, intercepts, gaps)

    def _follow(self, irls: Irls, out: Answers, tol: float) -> int:
        """Says how many λ were finished in time."""
        problem, progress, models = self.problem, self.progress, self.models
        goal = Goal(
            tol * problem.scale,
            tol * kkt_scale(problem),
            problem.convex,
            self.provable(1.0),
            self.term.smooth_dual,
        )
        run, done, declined = follow_compiled if models.compiled else follow, 0, False
        progress["done"] = 0
        while True:
            model, prices, allowance = models.choose(progress, tol, self.lams_ahead - done, declined)
            progress["work"] = 0.0
            declined = run(irls, model, prices, self.forecast, goal, out, progress, allowance)
            work, finished = float(progress["work"]), int(progress["done"]) - done
            models.review(progress, work, finished)
            self.work, done = self.work + work, done + finished
            if done == len(out.lams) or (out_of_time() and not declined):
                return done

    def residuals(self, solutions: Solutions) -> Floats:
        return self.last_residuals
