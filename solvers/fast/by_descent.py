"""Least squares on a working set by coordinate descent, carrying what it learns from one λ to the next."""

from typing import TYPE_CHECKING

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.designs import DenseDesign
from ...problems.penalties.elastic_net import NetTerm
from ..deadline import out_of_time
from ..inner.conjugate import descend_by_faces
from ..inner.coordinate import Descent, descent_on
from ..inner.gap import quadratic_gap
from ..inner.models import Covariance, Naive, covariance_model, naive_model, read_correlations
from .forecast import Forecast
from .plan import sweep_cost

if TYPE_CHECKING:
    from .least_squares import LeastSquares

SWEEPS_AT_A_TIME = 2000


class ByDescent:
    def __init__(self, problem: Problem) -> None:
        self.forecast = Forecast(curved=not isinstance(problem.term, NetTerm))
        self.expected_sweeps = 40.0 if isinstance(problem.centred.design, DenseDesign) else 25.0
        self.strictness = 1.0  # the breach that passed last time, relative to `accuracy`

    def changed(self, columns: int, kept: Ints | None) -> None:
        self.descent: Descent | None = None
        self.forecast.reshape(columns, kept)

    def solve(
        self, part: "LeastSquares", lams: Floats, tol: float, with_gram: bool, coefs: Floats, gaps: Floats
    ) -> int:
        """Solve at the first few `lams`, into rows of `coefs` and `gaps`, and say how many."""
        if (gap := self._descend(part, float(lams[0]), tol, with_gram)) is None:
            return 0
        coefs[0], gaps[0] = part.coef, gap
        return 1

    def _descent(self, part: "LeastSquares", with_gram: bool) -> Descent:
        """Coordinate descent at the current point, with what the last λ computed about the same columns."""
        assert part.design is not None
        design, count, coef = part.design, len(part.columns), part.coef.ravel()
        model: Covariance | Naive
        if with_gram:
            gram = part.gram.of(design)
            state = part.origin - gram[:count, :count] @ part.coef
        else:
            state = part.problem.null.residual - design.matvec(part.coef) * part.weights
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
            model = naive_model(design, np.arange(coef.size), state, part.weights[None])
        self.descent = descent_on(model, part.term.units, part.curvatures.repeat(part.coef.shape[1]), coef)
        return self.descent

    def _descend(self, part: "LeastSquares", lam: float, tol: float, with_gram: bool) -> float | None:
        """Coordinate descent to the tolerance; None if it proves so slow that a Gram matrix now pays."""
        assert part.design is not None
        problem, design, units = part.problem, part.design, part.term.units
        if problem.convex and (guess := self.forecast.at(lam, part.term)) is not None:
            part.coef[:] = guess
        descent = self._descent(part, with_gram)
        model, coef, correlations = descent.model, descent.coef, descent.seen
        cost = coef.size * len(part.columns) / 2 if with_gram else sweep_cost(design) * part.coef.shape[1]
        made, best, stalls = 0, np.inf, 0
        while True:
            allowance = (
                SWEEPS_AT_A_TIME
                if with_gram
                else min(SWEEPS_AT_A_TIME, max(made, 2 * int(self.expected_sweeps)))
            )
            accuracy = self.strictness * part.accuracy(tol, float(np.abs(coef).sum()))
            sweeps, settled = descend_by_faces(
                descent, part.term, lam, accuracy, allowance, part.plan.cycling, cost
            )
            made += sweeps
            part.work += sweeps * (coef.size**2 if with_gram else design.entries)
            read_correlations(model, correlations)
            if not problem.convex:
                gap = error = part.term.violation(coef, correlations, lam) / kkt_scale(problem)
            elif part.provable(lam):
                gap = quadratic_gap(units, coef, correlations, part.origin.ravel(), problem.null.value, lam)
                error = gap / problem.scale
            else:
                breach = part.term.violation(coef, correlations, lam)
                gap, error = np.nan, tol * breach / part.accuracy(tol, float(np.abs(coef).sum()))
            # Only rounding stops the error from falling, and then there is nothing more to gain.
            best, stalls = min(best, error), 0 if error < best else stalls + 1
            if error <= tol or stalls > 8 or out_of_time():
                break
            if settled:
                self.strictness *= min(0.7, max(0.7 * tol / error, 0.01))
            elif not with_gram:
                self.expected_sweeps = max(self.expected_sweeps, 1.5 * made)
                if part.wants_gram():
                    return None
        if error < 0.3 * tol:
            self.strictness = min(self.strictness * min(2.0, 0.4 * tol / (error + 1e-300)), 1e3)
        self.expected_sweeps = max(0.7 * self.expected_sweeps, 0.5 * (self.expected_sweeps + made))
        self.forecast.record(lam, part.coef)
        return gap
