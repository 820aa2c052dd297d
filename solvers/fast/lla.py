"""Local linear approximation (Zou and Li 2008): a sequence of weighted lassos, to stationarity."""

from typing import Any

from ...problems import Problem
from ...problems.arrays import Floats
from .family import Rounds, working_set_solver
from .plan import Plan
from .working_set import WorkingSet


@working_set_solver(lambda problem: "it is for MCP and SCAD" if problem.convex else None)
def lla(problem: Problem, lams: Floats, tol: float, start: Any) -> tuple[WorkingSet, Rounds]:
    """Local linear approximation of a concave penalty by weighted lassos."""
    run = WorkingSet(problem, Plan(linearise=True), tol, start)
    return run, run.finish(lams)
