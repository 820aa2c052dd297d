"""Least squares on a working set, as both of its solvers read it."""

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign
from .. import policy
from ..kernels.gram import GramCache
from ..working_set.subproblem import Subproblem
from .gap import Gap
from .models import compact


class Squares(Subproblem):
    def __init__(self, problem: Problem, route: policy.Route, lam_count: int, capacity: int) -> None:
        super().__init__(problem, route, lam_count)
        weights = problem.fit.weights
        self.weights = weights[:1] if problem.sample_weight is None else compact(weights)
        self.gram, self.on_a_path = GramCache(self.weights, capacity), lam_count > 1

    def _changed(self, kept: Ints | None) -> None:
        centred = self.problem.centred
        self.xty = centred.null_correlations.take(self.columns, 0)
        self.curvatures = centred.curvatures[self.columns]

    def gram_matrix(self) -> Floats:
        if self.route.scan != "gram":
            return self.gram.of(self.design)
        whole = self.problem.centred.design
        assert isinstance(whole, DenseDesign)
        return self.gram.with_rows(whole, self.columns)

    def gap(self) -> Gap:
        problem = self.problem
        return Gap(self.xty.ravel(), problem.null.value, problem.scale, 0.5 if self.term.smooth_dual else 1.0)

    def residuals_at(self, coefs: Floats) -> Floats:
        count, columns, tasks = coefs.shape
        residuals = self.design.matvec(coefs.transpose(1, 0, 2).reshape(columns, -1))
        residuals = residuals.reshape(count, tasks, -1)
        residuals *= -self.weights
        residuals += self.problem.null.residual
        return residuals

    def likely_share(self) -> float:
        """Of the working set, that will be non-zero."""
        return policy.likely_share(np.count_nonzero(self.coef) / self.coef.size)
