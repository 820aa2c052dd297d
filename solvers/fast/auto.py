"""The fastest of our solvers that fits the problem."""

from collections.abc import Iterator
from typing import Any

from ...problems import Problem
from ...problems.arrays import Floats
from ..interface import Iterate, Stretch, solver
from .family import Rounds, needs_blocks, trace_rounds
from .plan import Plan
from .squares.small import is_small, solve_small
from .working_set import WorkingSet

PLAN = Plan()
UNTRACED_STINT = 10_000_000  # with no iterates to show, only the clock needs a look


def _by_working_set(problem: Problem, lams: Floats, tol: float, start: Any) -> tuple[WorkingSet, Rounds]:
    run = WorkingSet(problem, PLAN, tol, start)
    return run, run.finish(lams)


@solver
def auto(problem: Problem, lam: float, tol: float, start: Any = None) -> Iterator[Iterate]:
    """Chooses among our methods, and switches, by the problem's shape, sparsity and support."""
    if not needs_blocks(problem):
        yield from trace_rounds(_by_working_set, problem, lam, tol, start)
    elif problem.term.has_prox:
        from ..structured import relay

        yield from relay.iterates(problem, lam, tol, start)
    else:
        from ..structured.admm import admm

        yield from admm.iterates(problem, lam, tol, start)


@auto.path
def _path(problem: Problem, lams: Floats, tol: float) -> Iterator[Stretch]:
    if is_small(problem, PLAN):
        return iter([solve_small(problem, lams, tol)])
    if not needs_blocks(problem):
        run, rounds = _by_working_set(problem, lams, tol, None)
        run.stint = UNTRACED_STINT
        return filter(None, rounds)
    if problem.term.has_prox:
        from ..structured import relay

        return relay.stretches(problem, lams, tol)
    from ..driver import one_by_one

    return one_by_one(auto, problem, lams, tol)
