"""The least-squares subproblem: by the active-set method or by descent, whichever the policy expects to be faster."""

from functools import partial

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.penalties.elastic_net import NetTerm
from .. import policy
from ..interface import Stretch
from ..kernels.gram import GramCache
from ..working_set.subproblem import Solutions
from .active_set import ActiveSet, new_active_set, renumber
from .descending import Descending
from .grid import solve_grid
from .squares import Squares


class LeastSquares(Squares):
    def __init__(self, problem: Problem, route: policy.Route, lam_count: int) -> None:
        may_be_active_set = route.inner in (None, "active_set")
        self.room = policy.active_set_room(problem, lam_count > 1) if may_be_active_set else 0
        super().__init__(problem, route, lam_count, self.room)
        self.by_active_set = self.room > 0
        self.gram_limit = policy.gram_limit(problem.centred.design, self.on_a_path)
        self.active: ActiveSet | None = None
        self.descending: Descending | None = None  # until descent is first considered

    def _changed(self, kept: Ints | None) -> None:
        super()._changed(kept)
        if self.descending is not None:
            self.descending.changed(self, kept)
        if kept is not None:
            places = self.gram.keep(kept)
            if self.active is not None:
                renumber(self.active, places)

    def solve(self, lams: Floats, tol: float, goal: float) -> Solutions:
        coefs, gaps, done = np.empty((len(lams), *self.coef.shape)), np.empty(len(lams)), 0
        while done < len(lams):
            self.inner = self._choose_inner(tol, goal)
            rest = lams[done:], tol, coefs[done:].reshape(len(lams) - done, -1), gaps[done:]
            if self.inner == "active_set":
                done += self._by_active_set(*rest, goal)
            else:
                descending, self.active, self.by_active_set = self._descending(), None, False
                done += descending.solve(
                    self, self.inner == "naive", partial(self._needs_gram, tol, goal), *rest
                )
        self.last_tol, lam, provable = tol, float(lams[-1]), self.provable(lams[-1])
        if self.problem.convex and not provable:
            gaps[:] = np.nan
        if self.on_a_path or self.inner == "active_set" or self.route.scan == "none" or not provable:
            return Solutions(coefs, self.intercept[None], gaps)
        slack = self._descending().slack(self, lam) if gaps[-1] <= self.final_tol else 1.0
        return Solutions(coefs, self.intercept[None], gaps, self._descending().objective(self, lam), slack)

    def _choose_inner(self, tol: float, goal: float) -> str:
        if len(self.columns) > self.gram_limit:
            self.gram, self.active = GramCache(self.weights), None  # which frees the old ones
            return "naive"
        if self.route.inner:
            return self.route.inner
        if not self._needs_gram(tol, goal):
            return "naive"
        return "active_set" if policy.allows_active_set(self.problem) else "covariance"

    def _needs_gram(self, tol: float, goal: float) -> bool:
        problem, in_room = self.problem, len(self.columns) <= self.room
        if self.route.inner or len(self.columns) > self.gram_limit:
            return False
        if self.route.scan == "gram" or (in_room and (self.on_a_path or policy.fills_rank(problem, goal))):
            return True
        if policy.is_cheap_gram(self.design, self.gram.size, in_room, self.on_a_path):
            return True
        descending, rounds = self._descending(), policy.ROUGH_ROUNDS if tol > self.final_tol else 1
        sweeps = rounds * descending.slowness * descending.usual_sweeps(self, tol)
        facts = self.gram.size, self.likely_share(), sweeps, descending.sweep_cost(self, naive=True)
        return policy.gram_pays(problem, self.design, *facts, self.lams_ahead)

    def _descending(self) -> Descending:
        if self.descending is None:
            self.descending = Descending(self, policy.first_slowness(self.problem, self._unexplained()))
        return self.descending

    def _unexplained(self) -> Floats:
        """The share of each active column's variance that the earlier ones do not explain, as far as that is known."""
        if self.active is None:
            return np.empty(0)
        size = int(self.active.state["size"])
        pivots: Floats = self.active.L[self.active.slots[:size], np.arange(size)]
        return pivots**2 / self.curvatures[self.active.members[:size]]

    def _by_active_set(self, lams: Floats, tol: float, coefs: Floats, gaps: Floats, goal: float) -> int:
        assert isinstance(self.term, NetTerm)
        gram, units, size = self.gram_matrix(), self.term.units, len(self.columns)
        if self.active is None or len(self.active.signs) <= size:
            rank = len(gram) if units.l2 else self.problem.n_samples
            self.active = new_active_set(len(gram), rank, self.active)
        if units.l2 and goal < lams[0]:  # on the way, take the goal's ridge, so that one factor serves
            units = units._replace(l2=units.l2 * float(goal / lams[0]))
        coefs[0], norms, tol = self.coef.ravel(), np.sqrt(self.curvatures), tol * self.provable(lams[-1])
        solve_grid(gram, norms, units, self.gap(), tol, self.active, lams, coefs, gaps, np.empty((3, size)))
        self.coef[:, 0] = coefs[-1]
        self.work += len(lams) * self.solve_cost()
        return len(lams)

    def residuals(self, solutions: Solutions) -> Floats:
        known = self._descending().residuals if self.inner == "naive" else None
        if known is not None and len(known) == len(solutions.coefs):
            return known
        return self.residuals_at(solutions.coefs)

    def solve_cost(self) -> float:
        if self.active is not None:
            return 4.0 * len(self.columns) * int(self.active.state["size"])
        descending = self._descending()
        sweeps = descending.slowness * descending.usual_sweeps(self, self.final_tol)
        return sweeps * descending.sweep_cost(self, self.inner == "naive")

    def stretch(self, solutions: Solutions, count: int) -> Stretch:
        """Gaps that the rounding of a Gram matrix or of running sums could be hiding are left to the certificate."""
        sizes, means = np.abs(self.coef).sum(axis=1), self.problem.centred.means[self.columns]
        norms = np.sqrt(self.curvatures + means * means)
        rounding = 1e-15 * sizes.dot(norms) * sizes.sum() * norms.max()
        if self.problem.convex and not rounding < 0.01 * self.last_tol * self.problem.scale:
            solutions.gaps[:] = np.nan
        return super().stretch(solutions, count)
