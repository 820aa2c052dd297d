"""Least squares on a working set: the active-set method or coordinate descent, whichever is cheaper."""

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints
from ....problems.designs import DenseDesign
from ....problems.penalties.elastic_net import NetTerm
from ...inner.descent.models import compact
from ...inner.exact import active_set
from ...inner.gap import relate
from ...inner.gram import GramByRows, GrowingGram
from ..plan import MAX_GRAM_COLUMNS, ROUND_OVERHEAD, Plan, sweep_cost
from ..restricted import Restricted, Solutions, depth
from .by_active_set import ByActiveSet
from .by_descent import ByDescent
from .costs import gram_limit, rows_beat_a_working_set, wants_gram


def can_be_exact(problem: Problem, plan: Plan) -> bool:
    return plan.exact and type(problem.term) is NetTerm and problem.fit.tasks == 1


def row_weights(problem: Problem) -> Floats:
    """Just one, if they are all equal."""
    return problem.fit.weights[:1] if problem.sample_weight is None else compact(problem.fit.weights)


class LeastSquares(Restricted):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self.weights = row_weights(problem)
        self.gram = GrowingGram(self.weights)
        self.gram_by_rows: GramByRows | None = None
        self.by_active_set = ByActiveSet()
        self.can_be_exact = can_be_exact(problem, plan)
        design = problem.centred.design
        by_rows = self.can_be_exact or (plan.gram is None and problem.term.has_entries())
        self._by_rows = by_rows and isinstance(design, DenseDesign) and design.gram_cost() > ROUND_OVERHEAD
        self.by_descent = ByDescent(problem)

    def _changed(self, kept: Ints | None) -> None:
        centred = self.problem.centred
        self.origin, self.curvatures = (
            centred.null_correlations.take(self.columns, 0),
            centred.curvatures[self.columns],
        )
        self.by_descent.changed(len(self.columns), kept)
        if kept is not None:
            places = self.gram.keep(kept)
            if self.by_active_set.factor is not None:
                active_set.renumber(self.by_active_set.factor, places)

    def worth_narrowing(self, lams: Floats) -> bool:
        if not self._by_rows:
            return super().worth_narrowing(lams)
        return not rows_beat_a_working_set(self.problem.centred.design, len(lams), depth(self.problem, lams))

    def cover(self, start: Floats | None) -> None:
        super().cover(start)
        design = self.design
        if self._by_rows and isinstance(design, DenseDesign) and design.shape[1] <= MAX_GRAM_COLUMNS:
            self.gram_by_rows = GramByRows(design, self.weights)

    def cover_cost(self, lams: Floats) -> float:
        return self.problem.centred.design.gram_cost()

    def solve_cost(self) -> float:
        assert self.design is not None
        if self.by_active_set.factor is not None:
            return 4 * len(self.columns) * self.by_active_set.factor.held[0]  # type: ignore[no-any-return]
        return self.by_descent.expected_sweeps * min(sweep_cost(self.design), self.gram.size**2 or np.inf)

    def solve(self, lams: Floats, tol: float) -> Solutions:
        count = len(lams)
        coefs, gaps = np.empty((count, *self.coef.shape)), np.empty(count)
        done = 0
        while done < count:
            with_gram = self.gram_by_rows is not None or wants_gram(self, tol)
            if with_gram and self.can_be_exact:
                self.by_active_set.solve(self, lams[done:], tol, coefs[done:], gaps[done:])
                self.work += (count - done) * self.solve_cost()
                break
            self.by_active_set.factor = None
            if len(self.columns) > gram_limit(self):
                self.gram = GrowingGram(self.weights)  # frees the old one
            done += self.by_descent.solve(self, lams[done:], tol, with_gram, coefs[done:], gaps[done:])
        problem = self.problem
        if problem.convex and self.provable(lams[-1]):
            _, means, curvatures, _ = problem.centred
            relate(gaps, problem.scale, tol, coefs[-1], self.columns, curvatures, means)
        elif problem.convex:
            gaps[:] = np.nan
        return Solutions(coefs, self.intercept[None], gaps)

    def residuals(self, solutions: Solutions) -> Floats:
        assert self.design is not None
        count, columns, tasks = solutions.coefs.shape
        residuals = self.design.matvec(solutions.coefs.transpose(1, 0, 2).reshape(columns, -1))
        residuals = residuals.reshape(count, tasks, -1)
        residuals *= -self.weights
        residuals += self.problem.null.residual
        return residuals
