"""Descent on a least-squares subproblem: what it learns from one solve for the next, and when it gives up."""

from collections.abc import Callable

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.penalties.elastic_net import NetTerm
from ...problems.penalties.group import GroupTerm
from .. import policy
from ..deadline import out_of_time
from ..kernels.single import SingleCopy
from ..working_set.predictor import new_predictor, resized
from ..working_set.subproblem import Subproblem
from .coordinate import Descent, descent_on
from .descent_path import descend_along, method_for
from .gap import Gap, Stationarity
from .models import Model, Naive


class Descending:
    def __init__(self, subproblem: Subproblem) -> None:
        problem, shape = subproblem.problem, subproblem.coef.shape
        degree = 1 if isinstance(problem.term, NetTerm) else 2
        predicts = problem.convex and not subproblem.route.textbook
        self.predictor = resized(new_predictor(degree * predicts), shape, None)
        self.descent: Descent | None = None  # until a model of the present columns is given
        self.single = SingleCopy()
        self.strictness = 1.0  # the KKT violation that was last needed, over the estimate of that
        self.block_bounds = np.empty((0, shape[1]))  # `Descent.curvatures` of the leading columns

    def changed(self, shape: tuple[int, ...], kept: Ints | None) -> None:
        """The coefficients gained rows or, given `kept`, lost the other rows."""
        self.descent, self.predictor = None, resized(self.predictor, shape, kept)
        if kept is not None:
            self.single.keep(kept)
            self.block_bounds = self.block_bounds[kept[kept < len(self.block_bounds)]]

    def prepare(self, subproblem: Subproblem, model: Model, curvatures: Floats) -> None:
        term, tasks, self.is_naive = subproblem.term, subproblem.coef.shape[1], isinstance(model, Naive)
        diagonal, bounds = curvatures.repeat(tasks), self.block_bounds.ravel()
        if self.is_naive and tasks == 1 and not subproblem.route.textbook and isinstance(term, GroupTerm):
            # Conjugate gradients seldom sweep, so Cauchy-Schwarz will do; a tight bound reads each pair of columns.
            bounds = diagonal * term.size_by_member()
        self.descent = descent_on(model, term.units, diagonal, subproblem.coef.ravel(), bounds)
        self.block_bounds = self.descent.curvatures.reshape(-1, tasks)
        self.state_at_zero, self.method = model.state.copy(), method_for(self.descent, term, subproblem.route)

    def solve(
        self,
        goal: Gap | Stationarity,
        tol: float,
        sweep_cost: float,
        expected_sweeps: float,
        gives_up: Callable[[int], bool],
        lams: Floats,
        coefs: Floats,
        gaps: Floats,
    ) -> tuple[int, int]:
        """Solve at the first few `lams`. Returns how many, none if it `gives_up` after some sweeps, and the sweeps."""
        assert self.descent is not None
        state = self.method, self.descent, self.state_at_zero, self.predictor
        spent, best, stalls = 0, np.inf, 0
        while True:
            sweeps = max(spent, 2 * int(expected_sweeps), 2) if self.is_naive else policy.SWEEPS_AT_A_TIME
            sweeps = min(sweeps, policy.SWEEPS_AT_A_TIME)
            batch = lams[: 1 + int(policy.WORK_AT_A_TIME / (sweeps * sweep_cost))]
            done, made, self.strictness = descend_along(
                *state, goal, tol, self.strictness, sweeps, not spent, batch, coefs, gaps
            )
            spent += made
            best, stalls = min(best, gaps[0]), 0 if gaps[0] < best else stalls + 1
            if done or stalls > policy.MOST_STALLS or out_of_time():
                return max(done, 1), spent
            if gives_up(spent):
                return 0, spent
