"""When an answer is good enough."""

import math
from typing import NamedTuple

from ..problems import Certificate, Problem
from ..problems.jit import inlined

ROUNDING = 1e-14  # of the null model's objective: no smaller gap can be told from zero


@inlined
def target_gap(tol: float, objective: float, scale: float, infimum: float) -> float:
    """The relative gap at which to stop: `tol`, or less if the objective is far below the null model's.

    `objective` and `scale` are measured above the loss's `infimum`. For a stationarity residual they are λ and λmax.
    """
    return min(tol, max(math.sqrt(tol) * objective, ROUNDING * (scale + abs(infimum))) / scale)


def certified_target(problem: Problem, lam: float, tol: float, certificate: Certificate) -> float:
    """`target_gap` for an answer that has this certificate."""
    if not certificate.convex:
        return assured_target(problem, lam, tol)
    return target_gap(tol, certificate.primal - problem.fit.infimum, certificate.scale, problem.fit.infimum)


def assured_target(problem: Problem, lam: float, tol: float) -> float:
    """A gap that is small enough whatever the answer's objective is. It never falls as λ grows."""
    if not problem.convex:
        top = problem.lambda_max() or 1.0
        return target_gap(tol, lam or top, top, 0.0)
    share = 0.0
    if problem.term.sets_zeros() and not problem.term.has_free_directions():
        # The optimal objective is concave in λ, and is the null model's from λmax on.
        share = lam / top if (top := problem.lambda_max()) > lam else 1.0
    return target_gap(tol, share * problem.scale, problem.scale, problem.fit.infimum)


class Target(NamedTuple):
    """The gap at which a solver may stop, which is larger the more it knows of its answer's objective."""

    problem: Problem
    tol: float  # the caller's
    assured: float  # enough whatever the objective is

    def at(self, objective: float) -> float:
        """`objective` is zero if it is not known."""
        if not objective:
            return self.assured
        return max(
            target_gap(self.tol, objective, self.problem.scale, self.problem.fit.infimum), self.assured
        )
