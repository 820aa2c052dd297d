"""Least squares on a working set: the active-set method or coordinate descent, whichever is cheaper."""

import math

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.designs import DenseDesign
from ...problems.penalties.elastic_net import NetTerm
from ..deadline import out_of_time
from ..inner import active_set
from ..inner.conjugate import descend_by_faces
from ..inner.coordinate import Descent, descent_on
from ..inner.gap import quadratic_gap
from ..inner.gram import GrowingGram
from ..inner.models import Covariance, Naive, compact, covariance_model, naive_model, read_correlations
from .plan import MAX_GRAM_COLUMNS, ROUND_OVERHEAD, Plan, factor_cost, sweep_cost
from .restricted import Forecast, Restricted, Solutions

SWEEPS_AT_A_TIME = 2000


class LeastSquares(Restricted):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self.weights = (
            problem.fit.weights[:1] if problem.sample_weight is None else compact(problem.fit.weights)
        )
        self.gram = GrowingGram(self.weights)
        self.factor: active_set.Factor | None = None
        self.can_be_exact = plan.exact and isinstance(problem.term, NetTerm) and problem.fit.tasks == 1
        self.forecast = Forecast(curved=not isinstance(problem.term, NetTerm))
        self.expected_sweeps = 40.0 if isinstance(problem.centred.design, DenseDesign) else 25.0
        self.strictness = 1.0  # the breach that passed last time, relative to `accuracy`

    def _changed(self, kept: Ints | None) -> None:
        centred = self.problem.centred
        self.descent: Descent | None = None
        self.origin, self.curvatures = (
            centred.null_correlations[self.columns],
            centred.curvatures[self.columns],
        )
        self.forecast.reshape(len(self.columns), kept)
        if kept is not None:
            places = self.gram.keep(kept)
            if self.factor is not None:
                active_set.renumber(self.factor, places)

    def cover_cost(self, lams: Floats) -> float:
        return self.problem.centred.design.gram_cost()

    def _gram_price(self) -> float:
        assert self.design is not None
        count, support = len(self.columns), int(np.count_nonzero(self.coef))
        price = self.design.gram_cost() * (1 - (self.gram.size / count) ** 2)
        if not self.can_be_exact:
            return price + self._sweeps_ahead() * count * max(support, count // 4) / 2
        support = min(max(support, count // 4), count if self.term.smooth_dual else self.problem.n_samples)
        factorings = self.lams_ahead if self.term.smooth_dual else self.factor is None
        return (
            price
            + factorings * factor_cost(support)
            + self.lams_ahead * support * (4 * count + support * math.sqrt(support))
        )

    def _sweeps_ahead(self) -> float:
        return self.expected_sweeps * self.lams_ahead

    def _wants_gram(self) -> bool:
        assert self.design is not None
        count = len(self.columns)
        if self.plan.gram is None and self.design.gram_cost() < ROUND_OVERHEAD:
            return True
        descent = self._sweeps_ahead() * sweep_cost(self.design) * self.coef.shape[1]
        return self.plan.wants_gram(count, self._gram_price(), descent)

    def solve_cost(self) -> float:
        assert self.design is not None
        if self.factor is not None:
            return 4 * len(self.columns) * self.factor.held[0]  # type: ignore[no-any-return]
        return self.expected_sweeps * min(sweep_cost(self.design), self.gram.size**2 or np.inf)

    def solve(self, lams: Floats, tol: float) -> Solutions:
        count = len(lams)
        coefs, gaps = np.empty((count, *self.coef.shape)), np.empty(count)
        done = 0
        while done < count:
            with_gram = self._wants_gram()
            if with_gram and self.can_be_exact:
                self._solve_exactly(lams[done:], coefs[done:], gaps[done:])
                break
            self.factor = None
            if len(self.columns) > MAX_GRAM_COLUMNS:
                self.gram = GrowingGram(self.weights)  # frees the old one
            if (gap := self._descend(float(lams[done]), tol, with_gram)) is not None:
                coefs[done], gaps[done], done = self.coef, gap, done + 1
        if not self.problem.convex:
            return Solutions(coefs, self.intercept[None].repeat(count, 0), gaps)
        gaps /= self.problem.scale
        if not (self.provable(lams[-1]) and self._rounding(coefs[-1]) < 0.01 * tol):
            gaps[:] = np.nan
        return Solutions(coefs, self.intercept[None].repeat(count, 0), gaps)

    def _rounding(self, coef: Floats) -> float:
        """About how far a gap computed from a Gram matrix, or from running sums, may be off."""
        assert self.design is not None
        squares = self.curvatures if self.design.means is None else self.curvatures + self.design.means**2
        sizes, norms = np.abs(coef).ravel(), np.sqrt(squares).repeat(coef.shape[1])
        return 1e-15 * float(sizes.dot(norms) * sizes.sum() * norms.max()) / self.problem.scale

    def _solve_exactly(self, lams: Floats, coefs: Floats, gaps: Floats) -> None:
        assert self.design is not None
        gram, count = self.gram.of(self.design), len(self.columns)
        rank = len(gram) if self.term.smooth_dual else self.problem.n_samples
        if self.factor is None:
            self.factor = active_set.new_factor(len(gram), rank)
        elif self.factor.vectors.shape[1] < count:
            self.factor = active_set.enlarged(self.factor, len(gram), rank)
        origin, coef, rows = self.origin.ravel(), self.coef.ravel(), coefs.reshape(len(lams), count)
        null_value, units = self.problem.null.value, self.term.units
        active_set.solve_along(
            gram, origin, null_value, units, lams, self.factor, coef, np.empty(count), rows, gaps
        )
        self.work += len(lams) * self.solve_cost()

    def _descent(self, with_gram: bool) -> Descent:
        """Coordinate descent at the current point, with what the last λ computed about the same columns."""
        assert self.design is not None
        design, count, coef = self.design, len(self.columns), self.coef.ravel()
        model: Covariance | Naive
        if with_gram:
            gram = self.gram.of(design)
            state = self.origin - gram[:count, :count] @ self.coef
        else:
            state = self.problem.null.residual - design.matvec(self.coef) * self.weights
        if self.descent is not None and isinstance(self.descent.model, Covariance) == with_gram:
            self.descent.trial[:] = coef
            if with_gram:
                self.descent.model.state[:] = state.T
            else:
                self.descent.model.state[:, :-1], self.descent.model.state[:, -1] = state, 0.0
            return self.descent
        if with_gram:
            model = covariance_model(gram, state)
        else:
            model = naive_model(design, np.arange(coef.size), state, self.weights[None])
        self.descent = descent_on(model, self.term.units, self.curvatures.repeat(self.coef.shape[1]), coef)
        return self.descent

    def _descend(self, lam: float, tol: float, with_gram: bool) -> float | None:
        """Coordinate descent to the tolerance; None if it proves so slow that a Gram matrix now pays."""
        assert self.design is not None
        problem, design, units = self.problem, self.design, self.term.units
        if problem.convex and (guess := self.forecast.at(lam, self.term)) is not None:
            self.coef[:] = guess
        descent = self._descent(with_gram)
        model, coef, correlations = descent.model, descent.coef, descent.seen
        cost = coef.size * len(self.columns) / 2 if with_gram else sweep_cost(design) * self.coef.shape[1]
        made, best, stalls = 0, np.inf, 0
        while True:
            allowance = (
                SWEEPS_AT_A_TIME
                if with_gram
                else min(SWEEPS_AT_A_TIME, max(made, 2 * int(self.expected_sweeps)))
            )
            accuracy = self.strictness * self.accuracy(tol, float(np.abs(coef).sum()))
            sweeps, settled = descend_by_faces(
                descent, self.term, lam, accuracy, allowance, self.plan.cycling, cost
            )
            made += sweeps
            self.work += sweeps * (coef.size**2 if with_gram else design.entries)
            read_correlations(model, correlations)
            if not problem.convex:
                gap = error = self.term.violation(coef, correlations, lam) / kkt_scale(problem)
            elif self.provable(lam):
                gap = quadratic_gap(units, coef, correlations, self.origin.ravel(), problem.null.value, lam)
                error = gap / problem.scale
            else:
                breach = self.term.violation(coef, correlations, lam)
                gap, error = np.nan, tol * breach / self.accuracy(tol, float(np.abs(coef).sum()))
            # Only rounding stops the error from falling, and then there is nothing more to gain.
            best, stalls = min(best, error), 0 if error < best else stalls + 1
            if error <= tol or stalls > 8 or out_of_time():
                break
            if settled:
                self.strictness *= min(0.7, max(0.7 * tol / error, 0.01))
            elif not with_gram:
                self.expected_sweeps = max(self.expected_sweeps, 1.5 * made)
                if self._wants_gram():
                    return None
        if error < 0.3 * tol:
            self.strictness = min(self.strictness * min(2.0, 0.4 * tol / (error + 1e-300)), 1e3)
        self.expected_sweeps = max(0.7 * self.expected_sweeps, 0.5 * (self.expected_sweeps + made))
        self.forecast.record(lam, self.coef)
        return gap

    def residuals(self, solutions: Solutions) -> Floats:
        assert self.design is not None
        count, columns, tasks = solutions.coefs.shape
        residuals = self.design.matvec(solutions.coefs.transpose(1, 0, 2).reshape(columns, -1))
        residuals = residuals.reshape(count, tasks, -1)
        residuals *= -self.weights
        residuals += self.problem.null.residual
        return residuals
