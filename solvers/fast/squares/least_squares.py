"""Least squares on a working set: the active-set method or coordinate descent, whichever is cheaper."""

import math

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints
from ....problems.designs import DenseDesign
from ....problems.jit import kernel
from ....problems.penalties.elastic_net import NetTerm
from ...inner.descent.models import compact
from ...inner.exact import active_set
from ...inner.gram import GramByRows, GrowingGram
from ..plan import MAX_GRAM_COLUMNS, ROUND_OVERHEAD, Plan, sweep_cost
from ..restricted import Restricted, Solutions
from .by_active_set import ByActiveSet
from .by_descent import ByDescent
from .costs import rows_beat_a_working_set, wants_gram


class LeastSquares(Restricted):
    def __init__(self, problem: Problem, plan: Plan) -> None:
        super().__init__(problem, plan)
        self.weights = (
            problem.fit.weights[:1] if problem.sample_weight is None else compact(problem.fit.weights)
        )
        self.gram = GrowingGram(self.weights)
        self.gram_by_rows: GramByRows | None = None
        self.by_active_set = ByActiveSet()
        self.can_be_exact = plan.exact and isinstance(problem.term, NetTerm) and problem.fit.tasks == 1
        design = problem.centred.design
        by_rows = self.can_be_exact or (plan.gram is None and problem.term.has_entries())
        self._by_rows = by_rows and isinstance(design, DenseDesign) and design.gram_cost() > ROUND_OVERHEAD
        self.by_descent = ByDescent(problem)

    def _changed(self, kept: Ints | None) -> None:
        centred = self.problem.centred
        self.origin, self.curvatures = (
            centred.null_correlations[self.columns],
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
        return not rows_beat_a_working_set(self.problem.centred.design, len(lams), self.depth(lams))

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
            with_gram = self.gram_by_rows is not None or wants_gram(self)
            if with_gram and self.can_be_exact:
                self.by_active_set.solve(self, lams[done:], tol, coefs[done:], gaps[done:])
                self.work += (count - done) * self.solve_cost()
                break
            self.by_active_set.factor = None
            if len(self.columns) > MAX_GRAM_COLUMNS:
                self.gram = GrowingGram(self.weights)  # frees the old one
            done += self.by_descent.solve(self, lams[done:], tol, with_gram, coefs[done:], gaps[done:])
        problem = self.problem
        if problem.convex and self.provable(lams[-1]):
            _, means, curvatures, _ = problem.centred
            _relate(gaps, problem.scale, tol, coefs[-1], self.columns, curvatures, means)
        elif problem.convex:
            gaps[:] = np.nan
        return Solutions(coefs, self.intercept[None].repeat(count, 0), gaps)

    def residuals(self, solutions: Solutions) -> Floats:
        assert self.design is not None
        count, columns, tasks = solutions.coefs.shape
        residuals = self.design.matvec(solutions.coefs.transpose(1, 0, 2).reshape(columns, -1))
        residuals = residuals.reshape(count, tasks, -1)
        residuals *= -self.weights
        residuals += self.problem.null.residual
        return residuals


@kernel
def _relate(
    gaps: Floats, scale: float, tol: float, coef: Floats, columns: Ints, curvatures: Floats, means: Floats
) -> None:
    """Make the gaps relative, or NaN if the rounding of a Gram matrix or of running sums could be hiding them."""
    reach = size = largest = 0.0
    for q, j in enumerate(columns):
        norm = math.sqrt(curvatures[j] + means[j] ** 2)
        for k in range(coef.shape[1]):
            reach, size, largest = reach + abs(coef[q, k]) * norm, size + abs(coef[q, k]), max(largest, norm)
    for i in range(len(gaps)):
        gaps[i] = gaps[i] / scale if 1e-15 * reach * size * largest < 0.01 * tol * scale else np.nan
