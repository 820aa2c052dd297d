"""Working sets with Anderson-extrapolated coordinate descent, after Bertrand et al. (2022)."""

from typing import Any

from ...problems import Problem
from ...problems.arrays import Floats
from ..inner.descent.methods import Cycling
from .family import Rounds, needs_blocks, working_set_solver
from .plan import Plan
from .working_set import WorkingSet


@working_set_solver(needs_blocks)
def anderson(
    problem: Problem, lams: Floats, tol: float, start: Any, working_set: bool = True, extrapolate: bool = True
) -> tuple[WorkingSet, Rounds]:
    """Coordinate descent on a working set, with Anderson extrapolation."""
    plan = Plan(gram=False, exact=False, cycling=Cycling(working_set, extrapolate))
    run = WorkingSet(problem, plan, tol, start)
    return run, run.finish(lams, narrow=working_set)
