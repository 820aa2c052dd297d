"""Least squares on a working set by coordinate descent, carrying what it learns from one λ to the next."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ....problems import Problem
from ....problems.arrays import Floats, Ints, Mask
from ....problems.certificate import kkt_scale
from ....problems.jit import kernel
from ....problems.penalties.elastic_net import NetTerm
from ...deadline import out_of_time
from ...inner.descent.coordinate import Descent, descent_on
from ...inner.descent.methods import method_for
from ...inner.descent.models import Covariance, Naive, covariance_model, naive_model
from ...inner.gap import Gap, Stationarity
from ..forecast import Forecast, no_forecast, reshaped
from ..plan import sweep_cost
from .costs import likely_sweeps, wants_gram
from .gram_rows import NONE_MISSING, missing_breach, next_rows

if TYPE_CHECKING:
    from .least_squares import LeastSquares

SWEEPS_AT_A_TIME = 2000
WORK_AT_A_TIME = 1e9  # entries read between looks at the clock: a tenth of a second
MOST_STALLS = 8
MEMORY = 0.6  # the weight of the earlier λs in `expected_sweeps`
DOUBT = 10  # a unit that breaches KKT by this multiple of the moving ones will not come right as they settle
LEAP = 1e3  # the most that one measurement may change an accuracy by
AIM = 0.8  # of the tolerance, since the error follows the breach only roughly


class ByDescent:
    def __init__(self, problem: Problem) -> None:
        self.forecast: Forecast | None = None  # until descent is first wanted
        self.expected_sweeps = likely_sweeps(problem)
        self.strictness = 1.0  # the breach that was needed last time, relative to the goal's estimate
        self.curvatures = np.empty((0, problem.fit.tasks))  # of the leading columns
        self.missing = NONE_MISSING

    def changed(self, columns: int, kept: Ints | None) -> None:
        self.descent: Descent | None = None
        if self.forecast is None:
            return
        self.forecast = reshaped(self.forecast, (columns, self.curvatures.shape[1]), kept)
        if kept is not None:
            self.curvatures = self.curvatures[kept[kept < len(self.curvatures)]]

    def solve(
        self, part: "LeastSquares", lams: Floats, tol: float, with_gram: bool, coefs: Floats, gaps: Floats
    ) -> int:
        """Solve at the first few `lams`, into rows of `coefs` and `gaps`, and say how many.

        None may be, if rows of the Gram matrix were lacking, or descent proves so slow that one now pays.
        """
        assert part.design is not None
        if self.descent is None or isinstance(self.descent.model, Covariance) != with_gram:
            self.descent = self._prepare(part, with_gram, part.origin.ravel(), lams[-1])
        assert self.forecast is not None
        problem, size = part.problem, part.coef.size
        cost = size * len(part.columns) if with_gram else sweep_cost(part.design) * problem.fit.tasks
        if lams[0] > 0 and not lams[-1] > 0:  # zero has another goal
            lams = lams[lams > 0]
        goal, rows = _goal(part, lams[0]), coefs.reshape(len(coefs), size)
        spent, best, stalls = 0, np.inf, 0
        while True:
            sweeps = SWEEPS_AT_A_TIME if with_gram else max(spent, 2 * int(self.expected_sweeps))
            sweeps = min(sweeps, SWEEPS_AT_A_TIME)
            batch = lams[: 1 + int(WORK_AT_A_TIME / (sweeps * cost))]
            done, made, self.strictness, lacking = _follow(
                self.method, self.descent, self.origin, self.missing, self.forecast, problem.convex,
                goal, tol, self.strictness, sweeps, not spent, batch, rows, gaps,
            )  # fmt: skip
            spent += made
            part.work += made * (size**2 if with_gram else part.design.entries)
            if problem.convex:
                gaps[: min(done + 1, len(batch))] *= problem.scale
            if lacking and not out_of_time():
                self.descent = self._prepare(part, with_gram, self.descent.seen, lams[done])
                return done
            # Only rounding stops the error from falling, and then there is nothing more to gain.
            best, stalls = min(best, gaps[0]), 0 if gaps[0] < best else stalls + 1
            if done or stalls > MOST_STALLS or out_of_time():
                break
            if not with_gram:
                self.expected_sweeps = max(self.expected_sweeps, 1.5 * spent)
                if wants_gram(part, tol):
                    return 0
        done = max(done, 1)
        memory = MEMORY**done
        self.expected_sweeps = memory * self.expected_sweeps + (1 - memory) * spent / done
        return done

    def _prepare(self, part: "LeastSquares", with_gram: bool, correlations: Floats, lam: float) -> Descent:
        """Set up on the present columns. Of a Gram matrix by rows, fetch those that `lam` is likely to need."""
        assert part.design is not None
        coef, tasks, by_rows = part.coef.ravel(), part.coef.shape[1], part.gram_by_rows
        diagonal, known = part.curvatures.repeat(tasks), self.curvatures.ravel()
        if self.forecast is None:
            self.forecast = reshaped(no_forecast(not isinstance(part.term, NetTerm)), part.coef.shape, None)
        model: Covariance | Naive
        if by_rows:
            by_rows.fetch(next_rows(by_rows, part.term, part.coef, correlations, lam))
            self.missing, known = by_rows.missing, known[:0]
            diagonal[self.missing.repeat(tasks)] = 0.0  # which holds them at zero
        if with_gram:
            model = covariance_model(by_rows.buffer if by_rows else part.gram.of(part.design), part.origin)
        else:
            residual = part.problem.null.residual
            model = naive_model(part.design, np.arange(coef.size), residual, part.weights[None])
        descent = descent_on(model, part.term.units, diagonal, coef, known)
        self.curvatures = descent.curvatures.reshape(-1, tasks)
        self.origin = model.state.copy()  # at β = 0
        self.method = method_for(descent, part.term, part.plan.cycling)
        return descent


def _goal(part: "LeastSquares", lam: float) -> Gap | Stationarity:
    problem = part.problem
    if part.provable(lam):
        return Gap(
            part.origin.ravel(), problem.null.value, problem.scale, 0.5 if part.term.smooth_dual else 1.0
        )
    return Stationarity(kkt_scale(problem), problem.scale if problem.convex else 0.0)


@kernel
def _follow(
    method: Any,
    descent: Descent,
    origin: Floats,
    missing: Mask,
    forecast: Forecast,
    convex: bool,
    goal: Any,
    tol: float,
    strictness: float,
    sweeps: int,
    fresh: bool,
    lams: Floats,
    coefs: Floats,
    errors: Floats,
) -> tuple[int, int, float, bool]:
    """Solve at each λ until one takes more than `sweeps` or lacks rows of the Gram matrix.

    Returns how many are done, the sweeps made, the new strictness, and whether rows are lacking.
    """
    units, coef, total = descent.units, descent.coef, 0
    for i in range(len(lams)):
        lam, left = lams[i], sweeps
        if fresh:
            if convex:
                forecast.guess(lam, units, coef)
            descent.resume(origin)
        estimate = goal.breach_for(tol, coef)
        accuracy = strictness * estimate
        while True:
            made, worst = method.minimise(descent, lam, accuracy, left, fresh)
            errors[i], left, fresh = goal.error(units, coef, descent.seen, lam), left - max(made, 1), False
            accuracy = worst * goal.breach_ratio(AIM * tol / max(errors[i], tol / LEAP))
            lacking = (
                errors[i] > tol and missing_breach(units, coef, descent.seen, lam, missing) > DOUBT * worst
            )
            if not errors[i] > tol or left <= 0 or lacking:
                break
        if 0 < accuracy < np.inf and estimate < np.inf and not lacking:
            strictness = min(max(accuracy / estimate, strictness / LEAP), 2 * strictness)
        forecast.record(lam, coef)
        for q in range(len(coef)):
            coefs[i, q] = coef[q]
        total, fresh = total + sweeps - left, True
        if not errors[i] <= tol:
            return i, total, strictness, lacking
    return len(lams), total, strictness, False
