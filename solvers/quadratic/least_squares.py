"""The least-squares subproblem: by the active-set method or by descent, whichever the policy expects to be faster."""

from functools import cached_property

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.certificate import kkt_scale
from ...problems.designs import DenseDesign
from ...problems.penalties.elastic_net import NetTerm
from .. import policy
from ..deadline import out_of_time
from ..interface import Stretch
from ..kernels.gram import GramCache
from ..working_set.subproblem import Solutions, Subproblem
from .active_set import ActiveSet, new_active_set, renumber
from .descending import Descending
from .gap import Gap, Stationarity, measure
from .grid import solve_grid
from .models import Model, compact, covariance_model, naive_model


class LeastSquares(Subproblem):
    def __init__(self, problem: Problem, route: policy.Route, lam_count: int) -> None:
        super().__init__(problem, route, lam_count)
        weights = problem.fit.weights
        self.weights = weights[:1] if problem.sample_weight is None else compact(weights)
        self.room = (
            policy.active_set_room(problem, lam_count > 1) if route.inner in (None, "active_set") else 0
        )
        self.by_active_set, self.gram_limit = (
            self.room > 0,
            policy.gram_limit(problem.centred.design, lam_count > 1),
        )
        self.gram = GramCache(self.weights, self.room)
        self.active: ActiveSet | None = None
        self.descending: Descending | None = None  # until descent is first wanted
        self.prepared_for = False, False  # whether its model is naive, and whether that is rounded
        self.slowness = 1.0  # the sweeps that descent takes, over the usual number
        self.on_a_path = lam_count > 1
        self.known_residuals: Floats | None = None  # of the last solutions, if confirming them gave these

    @cached_property
    def may_round(self) -> bool:
        return not self.route.textbook and policy.allows_rounding(self.problem)

    def _changed(self, kept: Ints | None) -> None:
        centred = self.problem.centred
        self.xty, self.curvatures = (
            centred.null_correlations.take(self.columns, 0),
            centred.curvatures[self.columns],
        )
        if self.descending is not None:
            self.descending.changed(self.coef.shape, kept)
        if kept is not None:
            places = self.gram.keep(kept)
            if self.active is not None:
                renumber(self.active, places)

    def solve(self, lams: Floats, tol: float, goal: float) -> Solutions:
        coefs, gaps, done = np.empty((len(lams), *self.coef.shape)), np.empty(len(lams)), 0
        self.goal = goal
        while done < len(lams):
            self.inner, self.known_residuals = self._choose_inner(tol), None
            rest = lams[done:], tol, coefs[done:].reshape(len(lams) - done, -1), gaps[done:]
            done += (self._by_active_set if self.inner == "active_set" else self._by_descent)(*rest)
        if self.problem.convex and not self.provable(lams[-1]):
            gaps[:] = np.nan
        self.last_tol, self.by_active_set = tol, self.by_active_set and self.inner == "active_set"
        lam, slack = float(lams[0]), 1.0
        if self.on_a_path or self.inner == "active_set" or not self.provable(lam):
            return Solutions(coefs, self.intercept[None], gaps)
        if gaps[0] <= self.final_tol and not self.term.smooth_dual:
            slack = max(self.term.dual_norm(self._correlations()) / lam, 1.0)
        return Solutions(coefs, self.intercept[None], gaps, self._objective(lam), slack)

    def _correlations(self) -> Floats:
        assert self.descending is not None and self.descending.descent is not None
        return self.descending.descent.correlations

    def _objective(self, lam: float) -> float:
        """A little less than that at the current point, by what rounding could add."""
        coef, null_value = self.coef.ravel(), self.problem.null.value
        fall = 0.5 * float(coef.dot(self.xty.ravel()) + coef.dot(self._correlations()))
        return self.term.value(self.coef, lam) + max((1 - policy.ROUNDED_LOSS) * null_value - fall, 0.0)

    def _choose_inner(self, tol: float) -> str:
        size, forced = len(self.columns), self.route.inner
        if size > self.gram_limit:
            self.gram, self.active = GramCache(self.weights), None  # which frees the old ones
            return "naive"
        by_gram = "active_set" if policy.allows_active_set(self.problem) else "covariance"
        if forced or self.route.scan == "gram":
            return forced or by_gram
        in_room = size <= self.room
        if (
            in_room and (self.on_a_path or policy.fills_rank(self.problem, self.goal))
        ) or policy.is_cheap_gram(self.design, self.gram.size, in_room):
            return by_gram
        if self.active is not None and self.descending is None:
            self.slowness = policy.first_slowness(self._unexplained(self.active), self.problem.n_samples)
        sweeps = (
            self.slowness * self._usual_sweeps(tol) * (policy.ROUGH_ROUNDS if tol > self.final_tol else 1)
        )
        facts = self.gram.size, self._likely_support(), sweeps, self._sweep_cost(), self.lams_ahead
        return by_gram if policy.gram_pays(self.problem, self.design, *facts) else "naive"

    def _unexplained(self, active: ActiveSet) -> Floats:
        """The share of each active column's variance that the earlier ones do not explain."""
        size = int(active.state["size"])
        pivots: Floats = active.L[active.slots[:size], np.arange(size)]
        return pivots**2 / self.curvatures[active.members[:size]]

    def _likely_support(self) -> float:
        """As a share of the working set."""
        return policy.likely_share(np.count_nonzero(self.coef) / self.coef.size)

    def _usual_sweeps(self, tol: float) -> float:
        blocks = self._likely_support() * self.term.block_count()
        return policy.usual_sweeps(self.problem, blocks, tol, self.on_a_path)

    def _sweep_cost(self) -> float:
        return policy.sweep_cost(self.design, self._rounds_to(self.final_tol)) * self.problem.fit.tasks

    def _rounds_to(self, tol: float) -> bool:
        return tol >= policy.ROUNDED_TOL and self.may_round

    def _gram_matrix(self) -> Floats:
        if self.route.scan != "gram":
            return self.gram.of(self.design)
        whole = self.problem.centred.design
        assert isinstance(whole, DenseDesign)
        return self.gram.with_rows(whole, self.columns)

    def _gap(self) -> Gap:
        problem = self.problem
        return Gap(self.xty.ravel(), problem.null.value, problem.scale, 0.5 if self.term.smooth_dual else 1.0)

    def _by_active_set(self, lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> int:
        assert isinstance(self.term, NetTerm)
        gram, units, size = self._gram_matrix(), self.term.units, len(self.columns)
        if self.active is None or len(self.active.signs) <= size:
            self.active = new_active_set(
                len(gram), len(gram) if units.l2 else self.problem.n_samples, self.active
            )
        if units.l2 and self.goal < lams[0]:  # on the way, take the goal's ridge, so that one factor serves
            units = units._replace(l2=units.l2 * float(self.goal / lams[0]))
        coefs[0], norms, tol = self.coef.ravel(), np.sqrt(self.curvatures), tol * self.provable(lams[-1])
        solve_grid(gram, norms, units, self._gap(), tol, self.active, lams, coefs, gaps, np.empty((3, size)))
        self.coef[:, 0] = coefs[-1]
        self.work += len(lams) * self.solve_cost()
        return len(lams)

    def _by_descent(self, lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> int:
        """Solve at the first few `lams`, and say how many: none, if it must go on by another model."""
        problem, naive, self.active = self.problem, self.inner == "naive", None
        if lams[0] > 0 and not lams[-1] > 0:  # zero has another goal
            lams = lams[lams > 0]
        provable = self.provable(lams[0])
        rounded = naive and provable and self._rounds_to(min(tol, self.final_tol))
        descending = self._descending(naive, rounded)
        estimate = Stationarity(kkt_scale(problem), problem.scale if problem.convex else 0.0)
        goal = self._gap() if provable else estimate
        cost = self._sweep_cost() if naive else policy.gram_sweep_cost(*self.coef.shape)
        usual = self._usual_sweeps(tol)

        def gram_now_pays(spent: int) -> bool:
            self.slowness = max(self.slowness, policy.UNFINISHED * spent / usual)
            return naive and self._choose_inner(tol) != "naive"

        aim = policy.ROUNDED_SHARE * tol if rounded else tol
        done, spent = descending.solve(
            goal, aim, cost, self.slowness * usual, gram_now_pays, lams, coefs, gaps
        )
        self.work += spent * (self.design.entries if naive else self.coef.size * len(self.columns))
        if done:
            memory = policy.PACE_MEMORY**done
            self.slowness = memory * self.slowness + (1 - memory) * spent / done / usual
        if rounded and done and gaps[:done].min() <= self.final_tol:
            return self._confirmed(lams[:done], tol, coefs, gaps)
        if rounded:  # these are only on the way, and not worth confirming
            gaps[:done] = np.nan
        return done

    def _descending(self, naive: bool, rounded: bool) -> Descending:
        """Ready for the present columns."""
        descending = self.descending = self.descending or Descending(self)
        if descending.descent is None or self.prepared_for != (naive, rounded):
            if naive:
                design, members = (
                    descending.single.of(self.design) if rounded else self.design,
                    self.coef.size,
                )
                model: Model = naive_model(
                    design, np.arange(members), self.problem.null.residual, self.weights[None]
                )
            else:
                model = covariance_model(self._gram_matrix(), self.xty)
            descending.prepare(self, model, self.curvatures)
            self.prepared_for = naive, rounded
        return descending

    def _confirmed(self, lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> int:
        """Measure on X itself the gaps that were reached on rounded columns. Returns how many of them hold."""
        count, (size, tasks) = len(lams), self.coef.shape
        residuals = self._residuals_at(coefs[:count].reshape(count, size, tasks))
        correlations = self.design.rmatvec(residuals.reshape(count * tasks, -1)).reshape(size, count, tasks)
        by_lam = np.ascontiguousarray(correlations.transpose(1, 0, 2)).reshape(count, -1)
        measure(self._gap(), self.term.units, lams, coefs, by_lam, gaps)
        self.known_residuals, self._correlations()[:] = residuals, by_lam[-1]
        if gaps[:count].max() <= tol or out_of_time():
            return count
        self.may_round, self.known_residuals = False, None
        held = int((gaps[:count] <= tol).argmin())
        self.coef[:] = coefs[held].reshape(size, tasks)
        return held

    def residuals(self, solutions: Solutions) -> Floats:
        known, coefs = self.known_residuals, solutions.coefs
        return known if known is not None and len(known) == len(coefs) else self._residuals_at(coefs)

    def _residuals_at(self, coefs: Floats) -> Floats:
        count, columns, tasks = coefs.shape
        residuals = self.design.matvec(coefs.transpose(1, 0, 2).reshape(columns, -1))
        residuals = residuals.reshape(count, tasks, -1)
        residuals *= -self.weights
        residuals += self.problem.null.residual
        return residuals

    def solve_cost(self) -> float:
        if self.active is not None:
            return 4.0 * len(self.columns) * int(self.active.state["size"])
        cost = self._sweep_cost() if self.inner == "naive" else policy.gram_sweep_cost(*self.coef.shape)
        return self.slowness * self._usual_sweeps(self.final_tol) * cost

    def stretch(self, solutions: Solutions, count: int) -> Stretch:
        """Gaps that the rounding of a Gram matrix or of running sums could be hiding are left to the certificate."""
        sizes, means = np.abs(self.coef).sum(axis=1), self.problem.centred.means[self.columns]
        norms = np.sqrt(self.curvatures + means * means)
        rounding = 1e-15 * sizes.dot(norms) * sizes.sum() * norms.max()
        if self.problem.convex and not rounding < 0.01 * self.last_tol * self.problem.scale:
            solutions.gaps[:] = np.nan
        return super().stretch(solutions, count)
