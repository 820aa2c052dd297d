"""Descent on a least-squares subproblem: its model, what it learns from one solve for the next, and when it stops."""

from collections.abc import Callable

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.penalties.elastic_net import NetTerm
from ...problems.penalties.group import GroupTerm
from .. import policy
from ..deadline import out_of_time
from ..kernels.single import SingleCopy
from ..working_set.predictor import new_predictor, resized
from .coordinate import descent_on
from .descent_path import descend_along, method_for
from .gap import Stationarity, measure
from .models import Model, covariance_model, naive_model
from .squares import Squares


class Descending:
    """Its methods are given the subproblem, since a cycle of references would keep large arrays alive."""

    def __init__(self, squares: Squares, slowness: float) -> None:
        problem, shape, textbook = squares.problem, squares.coef.shape, squares.route.textbook
        degree = 1 if isinstance(problem.term, NetTerm) else 2
        self.predictor = resized(new_predictor(degree if problem.convex and not textbook else 0), shape, None)
        self.slowness = slowness  # the sweeps that it takes, over the usual number
        self.strictness = 1.0  # the KKT violation that it last needed, over the estimate of that
        self.single = SingleCopy()
        self.rounding: bool | None = False if textbook else None  # whether it may use that; None until asked
        self.block_bounds = np.empty((0, shape[1]))  # `Descent.curvatures` of the leading columns
        self.model_kind: tuple[bool, bool] | None = None  # whether the present one is naive, and rounded
        self.residuals: Floats | None = None  # of the last solutions, if confirming them gave these

    def changed(self, squares: Squares, kept: Ints | None) -> None:
        self.model_kind, self.predictor = None, resized(self.predictor, squares.coef.shape, kept)
        if kept is not None:
            self.block_bounds = self.block_bounds[kept[kept < len(self.block_bounds)]]
            self.single.keep(kept)

    def usual_sweeps(self, squares: Squares, tol: float) -> float:
        blocks = squares.likely_share() * squares.term.block_count()
        return policy.usual_sweeps(squares.problem, blocks, tol, squares.on_a_path)

    def sweep_cost(self, squares: Squares, naive: bool) -> float:
        if not naive:
            return policy.gram_sweep_cost(*squares.coef.shape)
        return policy.sweep_cost(squares.design, self._may_round(squares)) * squares.coef.shape[1]

    def _may_round(self, squares: Squares) -> bool:
        if self.rounding is None:
            self.rounding = policy.allows_rounding(squares.problem)
        return self.rounding and squares.final_tol >= policy.ROUNDED_TOL

    def solve(
        self,
        squares: Squares,
        naive: bool,
        gives_up: Callable[[], bool],
        lams: Floats,
        tol: float,
        coefs: Floats,
        gaps: Floats,
    ) -> int:
        """Solve at the first few `lams`, and say how many: none, if it must go on by another model."""
        problem, provable = squares.problem, squares.provable(lams[0])
        rounded = naive and provable and tol >= policy.ROUNDED_TOL and self._may_round(squares)
        if self.model_kind != (naive, rounded):
            self._prepare(squares, naive, rounded)
        if lams[0] > 0 and not lams[-1] > 0:  # zero has another goal
            lams = lams[lams > 0]
        estimate = Stationarity(kkt_scale(problem), problem.scale if problem.convex else 0.0)
        goal, aim = squares.gap() if provable else estimate, policy.ROUNDED_SHARE * tol if rounded else tol
        usual, cost = self.usual_sweeps(squares, tol), self.sweep_cost(squares, naive)
        state = self.method, self.descent, self.state_at_zero, self.predictor
        spent, best, stalls = 0, np.inf, 0
        while True:
            sweeps = max(spent, 2 * int(self.slowness * usual), 2) if naive else policy.SWEEPS_AT_A_TIME
            sweeps = min(sweeps, policy.SWEEPS_AT_A_TIME)
            batch = lams[: 1 + int(policy.WORK_AT_A_TIME / (sweeps * cost))]
            done, made, self.strictness = descend_along(
                *state, goal, aim, self.strictness, sweeps, not spent, batch, coefs, gaps
            )
            spent += made
            squares.work += made * (
                squares.design.entries if naive else squares.coef.size * len(squares.columns)
            )
            best, stalls = min(best, gaps[0]), 0 if gaps[0] < best else stalls + 1
            if done or stalls > policy.MOST_STALLS or out_of_time():
                break
            self.slowness = max(self.slowness, policy.UNFINISHED * spent / usual)
            if naive and gives_up():
                return 0
        done, self.residuals = max(done, 1), None
        memory = policy.PACE_MEMORY**done
        self.slowness = memory * self.slowness + (1 - memory) * spent / done / usual
        return self._confirmed(squares, lams[:done], tol, coefs[:done], gaps[:done]) if rounded else done

    def _prepare(self, squares: Squares, naive: bool, rounded: bool) -> None:
        term, coef, tasks = squares.term, squares.coef.ravel(), squares.coef.shape[1]
        diagonal, bounds = squares.curvatures.repeat(tasks), self.block_bounds.ravel()
        if naive:
            design = self.single.of(squares.design) if rounded else squares.design
            residual, weights = squares.problem.null.residual, squares.weights[None]
            model: Model = naive_model(design, np.arange(coef.size), residual, weights)
            if tasks == 1 and not squares.route.textbook and isinstance(term, GroupTerm):
                # Conjugate gradients seldom sweep, so Cauchy-Schwarz will do; a tight bound reads each pair of columns.
                bounds = diagonal * term.size_by_member()
        else:
            model = covariance_model(squares.gram_matrix(), squares.xty)
        self.descent = descent_on(model, term.units, diagonal, coef, bounds)
        self.model_kind, self.block_bounds = (naive, rounded), self.descent.curvatures.reshape(-1, tasks)
        self.state_at_zero, self.method = model.state.copy(), method_for(self.descent, term, squares.route)

    def _confirmed(self, squares: Squares, lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> int:
        """Measure on X itself the gaps that were reached on rounded columns. Returns how many of them hold."""
        count, (size, tasks) = len(lams), squares.coef.shape
        if not gaps.min() <= squares.final_tol:  # they are only on the way, so nothing is claimed
            gaps[:] = np.nan
            return count
        residuals = squares.residuals_at(coefs.reshape(count, size, tasks))
        by_column = squares.design.rmatvec(residuals.reshape(count * tasks, -1)).reshape(size, count, tasks)
        correlations = np.ascontiguousarray(by_column.transpose(1, 0, 2)).reshape(count, -1)
        measure(squares.gap(), squares.term.units, lams, coefs, correlations, gaps)
        if gaps.max() <= tol or out_of_time():
            self.residuals, self.descent.correlations[:] = residuals, correlations[-1]
            return count
        self.rounding, held = False, int((gaps <= tol).argmin())
        squares.coef[:] = coefs[held].reshape(size, tasks)
        return held

    def objective(self, squares: Squares, lam: float) -> float:
        """That of the last solution, less what rounding could have added."""
        coef, null_value = squares.coef.ravel(), squares.problem.null.value
        fall = 0.5 * float(coef.dot(squares.xty.ravel()) + coef.dot(self.descent.correlations))
        return squares.term.value(coef, lam) + max((1 - policy.ROUNDED_LOSS) * null_value - fall, 0.0)

    def slack(self, squares: Squares, lam: float) -> float:
        """What the last solution's residual was divided by, to be a dual point."""
        term = squares.term
        return 1.0 if term.smooth_dual else max(term.dual_norm(self.descent.correlations) / lam, 1.0)
