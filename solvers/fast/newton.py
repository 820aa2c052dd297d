"""The exact active-set method on a cached Gram matrix, inside a working set."""

from typing import Any

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.penalties.elastic_net import NetTerm
from .family import Rounds, working_set_solver
from .plan import Plan
from .working_set import WorkingSet


def _supports(problem: Problem) -> str | None:
    if not isinstance(problem.term, NetTerm):
        return "it needs the lasso or the elastic net, which are quadratic once signs are fixed"
    if problem.fit.least_squares and problem.fit.tasks > 1:
        return "it solves one least-squares task at a time"
    return None


@working_set_solver(_supports)
def newton(
    problem: Problem, lams: Floats, tol: float, start: Any, working_set: bool = True
) -> tuple[WorkingSet, Rounds]:
    """Exact active-set Newton steps on a cached Gram matrix."""
    run = WorkingSet(problem, Plan(gram=True), tol, start)
    return run, run.finish(lams, narrow=working_set)
