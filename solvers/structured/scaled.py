"""The square-root lasso as a scaled lasso (Sun and Zhang 2012): least squares at μ = λσ, σ being its own residual.

While a lasso's support stays the same, σ² is linear in μ², so the secant method in those squares finds μ quickly.
"""

import copy
import math
from collections.abc import Iterator

import numpy as np

from ...problems import Problem, Squared
from ...problems.arrays import Floats
from ...problems.losses.square_root import SquareRootFit
from ...problems.penalties import Separable
from .. import policy
from ..driver import Verdict
from ..interface import Iterate, Start
from ..quadratic.least_squares import LeastSquares
from ..results import Fit
from ..stopping import target_gap
from ..working_set.run import TIGHTEST, Run

LEAST_STEP = 0.03  # times μ; if the optimum fits y exactly, the secant points to zero
SHORT_STEP = 0.8  # times μ: few columns enter, so the others are checked only once the root is found
NOISY = 1e-5  # of the null model's: a smaller residual has too few digits to be a dual point
ROUNDING = 1e-11  # of a gap found without the certificate, which decides any tighter tolerance
MAX_SOLVES = 60  # at one λ; by then rounding is what holds it back


def suits(problem: Problem, lams: Floats) -> bool:
    separable = isinstance(problem.term, Separable) and problem.convex
    return isinstance(problem.fit, SquareRootFit) and separable and policy.allows_working_set(problem, lams)


class ScaledLasso:
    """One run of the working-set loop, which goes on from each μ to the next."""

    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.fit, SquareRootFit)
        centred, self.top = problem.centred, problem.null.value or 1.0
        self.lasso = lasso = copy.copy(problem)
        lasso.loss, lasso.fit, lasso.term = Squared(), problem.fit.squares, problem.term
        lasso.centred = centred._replace(null_correlations=self.top * centred.null_correlations)
        self.run: Run | None = None
        self.known = [(lasso.lambda_max() ** 2, self.top**2)] * 2  # the last two (μ², σ²)
        self.dual: Floats | None = None
        self.last: tuple[Iterate, Floats, float] | None = None  # the answer found, its residual and its σ

    def iterates(self, lam: float, tol: float, start: Start) -> Iterator[Iterate]:
        """Ends once the gap should be below `tol`."""
        mu, inside, self.last = self._next_mu(lam), False, None
        for solves in range(1, MAX_SOLVES + 1):
            run = self._solve(mu, max(tol * mu / (lam * self.top) / 2, TIGHTEST), start, inside)
            subproblem, coef = run.subproblem, run.subproblem.coef
            fitted = subproblem.design.matvec(coef) if len(coef) else np.zeros((1, self.lasso.n_samples))
            half_square, residual = self.lasso.fit.evaluate(fitted + self.lasso.null.intercept)
            sigma = math.sqrt(2 * half_square)
            # At a lasso's solution the gap is σ·(1 − λσ ÷ μ) above the root; below it, the penalty counts too.
            size = sigma + (subproblem.term.value(coef, lam) if len(coef) and mu < lam * sigma else 0.0)
            found = size * abs(1 - lam * sigma / mu) <= max(tol / 4, TIGHTEST) * self.top
            self.known = [self.known[mu**2 != self.known[1][0]], (mu**2, sigma**2)]
            if not inside:
                if not (noisy := sigma < NOISY * self.top):
                    self.dual = residual[0]
                answer = subproblem.iterate(run.screening.passes if run.screening else 1)
                yield (answer := answer._replace(dual=self.dual if noisy else None, route="scaled lasso"))
                if found:
                    if subproblem.provable(mu) and not (noisy or self.lasso.term.smooth_dual):
                        self.last = answer, residual, sigma
                    return
            last, mu = mu, mu if found else self._next_mu(lam)
            inside = not found and len(coef) > 0 and solves < MAX_SOLVES / 2 and mu > SHORT_STEP * last

    def proof(self, lam: float, tol: float) -> Verdict | None:
        """The last answer, if the gap of its rescaled residual passes. That spares setting the certificate up."""
        if self.last is None:
            return None
        (answer, residual, sigma), term = self.last, self.lasso.term
        coef, correlations = answer.coef[:, None], self.lasso.centred.design.rmatvec(residual)
        multiple = lam / max(term.dual_norm(correlations), lam * sigma)
        primal = sigma + term.value(coef, lam)
        gap = max(primal - multiple * (sigma**2 + float(np.vdot(correlations, coef))), 0.0) / self.top
        if not gap + ROUNDING <= (target := target_gap(tol, primal, self.top, 0.0)):
            return None
        return Verdict(Fit(answer.coef, answer.intercept, gap, True).via(answer.route), target, primal)

    def _next_mu(self, lam: float) -> float:
        (old_t, old_s), (t, s) = self.known
        slope = (s - old_s) / (t - old_t) if t != old_t else 0.0
        if not 0 <= slope * lam**2 < 1:
            slope = 0.0
        root = lam**2 * (s - slope * t) / (1 - slope * lam**2)
        return math.sqrt(max(root, LEAST_STEP**2 * min(t, lam**2 * s), (TIGHTEST * lam * self.top) ** 2))

    def _solve(self, mu: float, tol: float, start: Start, inside: bool) -> Run:
        """The whole lasso or, if `inside`, only that on the working set."""
        lams = np.array([mu])
        if self.run is None:
            scan = policy.choose_scan(self.lasso, lams, start is not None, "naive")  # "gram" cannot resume
            self.run = Run(LeastSquares(self.lasso, policy.Route(scan), 1), lams, tol, start)
        self.run.lams, self.run.tol = lams, tol
        if inside:
            self.run.subproblem.solve(lams, tol, mu)
        else:
            for _ in self.run.rounds():
                self.run.warm = False
        return self.run
