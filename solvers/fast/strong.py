"""glmnet's scheme: sequential strong rules (Tibshirani et al. 2012), active-set cycling and full KKT sweeps."""

from typing import Any

from ...problems import Problem
from ...problems.arrays import Floats, unknown
from ..inner.descent.methods import Cycling
from .family import Rounds, needs_blocks, working_set_solver
from .lookout import Lookout
from .plan import Plan
from .rounds import SLACK, admit_waiting, scan
from .watch import level, summon_above
from .working_set import WorkingSet

UPDATES = ("naive", "covariance")


@working_set_solver(needs_blocks)
def strong(
    problem: Problem,
    lams: Floats,
    tol: float,
    start: Any,
    strong_rule: bool = True,
    active_set: bool = True,
    updates: str = "naive",
) -> tuple[WorkingSet, Rounds]:
    """Coordinate descent with strong rules, active-set cycling, and naive or covariance updates."""
    if updates not in UPDATES:
        raise unknown("kind of updates", updates, UPDATES)
    plan = Plan(gram=updates == "covariance", exact=False, cycling=Cycling(active_set, extrapolate=False))
    run = WorkingSet(problem, plan, tol, start)
    return run, _screen_and_check(run, lams) if strong_rule and run.can_narrow(lams) else run.finish(
        lams, False
    )


def _screen_and_check(run: WorkingSet, lams: Floats) -> Rounds:
    part, watch, lookout = run.use_general_part(), run.begin_watch(1), Lookout(run.problem, None)
    everything = len(watch.outside)
    run.take_start(watch)
    for i, lam in enumerate(lams):
        # The rule assumes that no score moves faster than λ; far from the last λ, it keeps the violators.
        floor = 2 * lam - level(watch)
        summon_above(watch, floor if floor > 0 else lam, everything)
        while True:
            admit_waiting(watch, part, len(part.blocks))
            scan(watch, lookout, lam, part.attempt(lams[i : i + 1], run.tol, lam)[1][0])
            if not summon_above(watch, SLACK * lam, everything):
                break
            yield None
        yield run.stretch(part.attempted)
