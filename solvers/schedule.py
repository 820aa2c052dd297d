"""When to certify a running solver next. `solve` counts its work in steps, and a race in seconds."""

import math
from typing import NamedTuple

# In certificates' worth of work:
SURE_FORECAST = 8.0  # a longer forecast is cut to HEDGE of itself, since solvers speed up near the end
AFFORDABLE = 30.0  # a wait after which one more certificate hardly matters
BLIND_WAIT = 4 / 3  # with no forecast, beside BLIND_SHARE

HEDGE = 0.75
BLIND_SHARE, LEAST_SHARE = 1 / 4, 1 / 40  # of the work so far

FIRST_STEP = 3
SIGHTED_WAIT = 4  # times the usual wait, while a solver's violation shows that the gap is still too large


class Check(NamedTuple):
    step: int
    gap: float
    violation: float | None  # the solver's own word, which costs it nothing


class Schedule:
    """For `solve`. A step is certified after a wait, or once its violation says that it should pass."""

    def __init__(self) -> None:
        self._last = Check(0, math.inf, None)
        self._due_step, self._due_violation = FIRST_STEP, 0.0

    def is_due(self, step: int, violation: float | None) -> bool:
        return step >= self._due_step or (violation is not None and violation < self._due_violation)

    def plan(self, now: Check, tol: float) -> None:
        last, self._last = self._last, now
        steps = wait(now.step, now.gap, last.step, last.gap, tol)
        self._due_violation = _passing_violation(now, last, tol)
        self._due_step = now.step + math.ceil(SIGHTED_WAIT * steps if self._due_violation else steps)


def _passing_violation(now: Check, last: Check, tol: float) -> float:
    """Zero if it is unknown. The gap goes as a power of the violation: 1 for a lasso, 2 if the dual is smooth."""
    if not (now.violation and 0 < now.violation < math.inf and 0 < tol < now.gap < math.inf):
        return 0.0
    power = 2.0  # errs on the early side
    if last.violation and last.violation / now.violation > 1 and now.gap < last.gap < math.inf:
        power = math.log(last.gap / now.gap) / math.log(last.violation / now.violation)
    return now.violation * math.pow(tol / now.gap, 1 / min(max(power, 1.0), 2.0))


def wait(
    work: float,
    gap: float,
    last_work: float,
    last_gap: float,
    tol: float,
    cost: float = 1.5,
    shares: tuple[float, float] = (1 / 3, 2.0),
) -> float:
    """The work to do before the next certificate: what linear convergence from the last one would need.

    `cost` is the work of one certificate. The longest wait is an affordable one, kept between the two
    `shares` of the work so far.
    """
    longest = min(max(AFFORDABLE * cost, shares[0] * work), shares[1] * work)
    if not 0 < tol < gap < last_gap < math.inf:
        return min(BLIND_WAIT * cost + BLIND_SHARE * work, longest)
    needed = (work - last_work) * math.log(gap / tol) / (math.log(last_gap / gap) or math.ulp(1))
    hedged = min(needed, max(SURE_FORECAST * cost, HEDGE * needed))
    return max(min(hedged, longest), LEAST_SHARE * work)
