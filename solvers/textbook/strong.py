"""glmnet's scheme: the sequential strong rule (Tibshirani et al. 2012) around coordinate descent.

At λ, after λ′, a block is discarded if it scored below 2λ − λ′ at the solution for λ′. That can be wrong, so the
KKT conditions are checked on all the blocks, and the violators added until there are none.
"""

from collections.abc import Iterator

from ...problems import Problem
from ...problems.arrays import Floats, unknown
from ..glm.smooth_loss import subproblem_for
from ..interface import Start, Stretch
from ..policy import Route, allows_working_set
from ..working_set.run import Run, working_set_solver
from ..working_set.screening import ROUNDING
from ..working_set.subproblem import needs_blocks

UPDATES = ("naive", "covariance")


class StrongRule(Run):
    def rounds(self) -> Iterator[Stretch | None]:
        subproblem, screening = self.subproblem, self.screening
        if screening is None:
            yield from super().rounds()
            return
        outside, ever_active = screening.outside, screening.pinned
        tol = subproblem.final_tol = self.assured_tol()
        for i, lam in enumerate(self.lams):
            ever_active[subproblem.blocks[subproblem.support()]] = True
            scores = screening.scores.newer
            eligible = ever_active | (scores >= min(2 * lam - screening.lam, scores.max()))
            if not (kept := eligible[subproblem.blocks]).all() and kept.any():
                outside[subproblem.blocks] = ~kept
                subproblem.keep(kept)
            entering = (eligible & outside).nonzero()[0]
            while True:
                screening.admit(entering)
                solution = subproblem.solve(self.lams[i : i + 1], tol, lam)
                screening.scan(lam, solution)
                entering = ((screening.scores.newer > ROUNDING * lam) & outside).nonzero()[0]
                if not len(entering):
                    break
                yield None
            yield subproblem.stretch(solution, 1)


@working_set_solver(needs_blocks)
def strong(
    problem: Problem,
    lams: Floats,
    tol: float,
    start: Start,
    strong_rule: bool = True,
    active_set: bool = True,
    updates: str = "naive",
) -> Run:
    """Coordinate descent with strong rules, active-set cycling, and naive or covariance updates."""
    if updates not in UPDATES:
        raise unknown("kind of updates", updates, UPDATES)
    scan = "exact" if strong_rule and allows_working_set(problem, lams) else "none"
    route = Route(scan, updates, textbook=True, cycle_active=active_set)
    return StrongRule(subproblem_for(problem, route, len(lams)), lams, tol, start)
