"""Least squares on a working set: the active-set method or coordinate descent, whichever is cheaper."""

import math

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign
from ...problems.jit import kernel
from ...problems.penalties.elastic_net import NetTerm
from ..inner import active_set
from ..inner.gram import GramByRows, GrowingGram
from ..inner.models import compact
from .by_active_set import ByActiveSet
from .by_descent import ByDescent
from .plan import MAX_GRAM_COLUMNS, ROUND_OVERHEAD, Plan, factor_cost, sweep_cost
from .restricted import Restricted, Solutions

# Up to this many columns, Gram rows beat a working set at λmax/10; deeper, and along a path, up to three times.
BY_ROWS_WIDTH = 333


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
        design = self.problem.centred.design
        if not self._by_rows:
            return super().worth_narrowing(lams)
        # The larger the share of the columns that enter, the less a working set saves.
        p, small = design.shape[1], design.entries < ROUND_OVERHEAD / 8
        if p <= BY_ROWS_WIDTH * (1 + small) or p > 3 * BY_ROWS_WIDTH:
            return p > 3 * BY_ROWS_WIDTH
        return len(lams) < 10 and p > BY_ROWS_WIDTH * self.depth(lams) / math.log(10)

    def cover(self, start: Floats | None) -> None:
        super().cover(start)
        design = self.design
        if self._by_rows and isinstance(design, DenseDesign) and design.shape[1] <= MAX_GRAM_COLUMNS:
            self.gram_by_rows = GramByRows(design, self.weights)

    def cover_cost(self, lams: Floats) -> float:
        return self.problem.centred.design.gram_cost()

    def _gram_price(self) -> float:
        assert self.design is not None
        count, support = len(self.columns), int(np.count_nonzero(self.coef))
        price = self.design.gram_cost() * (1 - (self.gram.size / count) ** 2)
        if not self.can_be_exact:
            return price + self._sweeps_ahead() * count * (2 * max(support, count // 4) + 100)
        support = min(max(support, count // 4), count if self.term.smooth_dual else self.problem.n_samples)
        factorings = 1 + self.lams_ahead / 10 if self.term.smooth_dual else self.by_active_set.factor is None
        return (
            price
            + factorings * factor_cost(support)
            + self.lams_ahead * support * (4 * count + support * math.sqrt(support))
        )

    def _sweeps_ahead(self) -> float:
        return self.by_descent.expected_sweeps * self.lams_ahead

    def wants_gram(self) -> bool:
        assert self.design is not None
        count = len(self.columns)
        if self.plan.gram is None and self.design.gram_cost() < ROUND_OVERHEAD:
            return True
        descent = self._sweeps_ahead() * sweep_cost(self.design) * self.coef.shape[1]
        return self.plan.wants_gram(count, self._gram_price(), descent)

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
            with_gram = self.gram_by_rows is not None or self.wants_gram()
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
