"""Proximal Newton steps to a tolerance, at each λ in turn.

`follow` is compiled if its model is a kernel type, and otherwise runs as Python. A model offers:

    prepare(irls, lam, regret, prices)      renews itself if that costs less than `regret` steps, or else makes
                                            sure to cover the units that move; answers RENEWED, KEPT or DECLINED
    propose(irls, lam, accuracy, prices)    puts its minimiser in `irls.trial`, and returns the step's price
    learn(irls, lam, length)                is told how much of that step was taken, once the gradient is known
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ....problems.arrays import Floats
from ....problems.jit import kernel
from ....problems.memory import copy_into
from ...inner.irls import Irls
from ..forecast import Forecast
from .prices import Prices

RENEWED, KEPT, DECLINED = range(3)
MAX_STEPS = 20_000
PATIENCE = 30  # steps without a new least breach, beyond a third of all steps, that only rounding explains
SETBACKS = 3  # so many of them condemn a model
FRESH_RATE, WORST_RATE = 0.01, 0.9  # by which a step shrinks the breach
INNER_SHARE, FINAL_SHARE = 0.03, 0.3  # a model's minimiser may leave these shares of the breach, or the goal

_PROGRESS = np.dtype(
    [
        ("done", np.int64),  # λs
        ("wanted", np.int64),  # coefficients that a model should cover
        ("steps", np.int64),  # at this λ
        ("stalls", np.int64),
        ("opening", np.float64),  # the first breach at this λ
        ("least", np.float64),
        ("breach", np.float64),
        ("expected", np.float64),  # at the next look
        ("accuracy", np.float64),  # the breach at which the goal should be met
        ("length", np.float64),  # of the last step; NaN once it has been learnt from
        ("rate", np.float64),
        ("waste", np.float64),  # steps that a fresh model would have saved
        ("work", np.float64),
    ]
)


class Goal(NamedTuple):
    gap: float
    breach: float  # for a concave penalty, or if all the coefficients are zero
    convex: bool
    provable: bool  # whether the rescaled residual is a feasible dual point
    smooth_dual: bool


class Answers(NamedTuple):
    """A row per λ."""

    lams: Floats
    points: Floats
    errors: Floats  # the gap if it is provable and the breach if not; NaN where the goal was missed
    residuals: Floats  # of the dual points; no rows if they are not wanted


def new_progress() -> Any:
    """A record of where `follow` is, so that it can pause."""
    progress = np.zeros(1, _PROGRESS)[0]
    progress["opening"] = progress["expected"] = np.inf
    progress["length"] = np.nan
    progress["rate"] = FRESH_RATE
    return progress


def follow(
    irls: Irls,
    model: Any,
    prices: Prices,
    forecast: Forecast,
    goal: Goal,
    out: Answers,
    progress: Any,
    pause: float,
) -> bool:
    """Go on until every λ is done, the work reaches `pause`, or the model declines. Says whether it did that."""
    while progress["done"] < len(out.lams) and progress["work"] < pause:
        lam, error, shrink = out.lams[progress["done"]], np.inf, 1.0
        guessed = progress["steps"] == 0 and goal.convex and _guess(forecast, lam, irls.units, irls.coef)
        if guessed or not irls.visited():
            irls.visit(irls.coef)

        # With an intercept, the gap and the gradient take a pass each, so start with the likelier to suffice.
        provable = goal.provable and lam > 0
        hopeful = provable and irls.intercepts > 0 and progress["expected"] <= progress["accuracy"]
        if hopeful:
            error, shrink = irls.gap(lam, goal.smooth_dual)
        breach, size, progress["wanted"] = irls.look(lam, error <= goal.gap)
        accuracy = goal.gap / size if goal.convex and size > 0 else goal.breach
        if not provable:
            error = irls.centred_breach(lam)
        elif not hopeful and (breach <= accuracy or irls.rough_gap(lam, goal.smooth_dual) <= goal.gap):
            error, shrink = irls.gap(lam, goal.smooth_dual)
        reached = error <= (goal.gap if provable else accuracy)

        if not math.isnan(progress["length"]):
            model.learn(irls, lam, progress["length"])
        regret = _take_stock(progress, breach, accuracy, reached)
        stuck = progress["stalls"] >= PATIENCE + progress["steps"] / 3 or progress["steps"] >= MAX_STEPS
        if not (reached or stuck):
            verdict = model.prepare(irls, lam, regret, prices)
            if verdict == DECLINED:
                return True
            if verdict == RENEWED:
                progress["waste"], progress["rate"] = 0.0, FRESH_RATE
            slack = max(INNER_SHARE * breach, FINAL_SHARE * min(accuracy, breach))
            progress["work"] += model.propose(irls, lam, slack, prices)
            progress["length"], progress["expected"] = irls.search(lam), progress["rate"] * breach
            progress["steps"] += 1
            if progress["length"] > 0 or verdict == KEPT:
                continue

        error, shrink = (error, shrink) if reached else (np.nan, 1.0)
        residual = irls.balanced if reached and provable else irls.residual
        _finish(forecast, irls.coef, error, shrink, residual, out, progress)
        progress["work"] += prices.step
    return False


follow_compiled = kernel(follow)


@kernel
def _take_stock(progress: Any, breach: float, accuracy: float, reached: bool) -> float:
    """Note a breach, and return the regret: the steps, past and to come, that a fresh model would save."""
    length, stepped = progress["length"], not math.isnan(progress["length"])
    if progress["steps"] == 0:
        progress["opening"], progress["least"], progress["stalls"] = breach, breach, 0
    elif stepped:
        progress["rate"] = (
            breach / progress["breach"] if breach < WORST_RATE * progress["breach"] else WORST_RATE
        )
        progress["stalls"] = 0 if breach < progress["least"] else progress["stalls"] + 1
    progress["least"], progress["length"] = min(breach, progress["least"]), np.nan
    progress["breach"], progress["accuracy"] = breach, accuracy
    speed = -math.log(max(progress["rate"], FRESH_RATE))
    shortfall = 1 + speed / math.log(FRESH_RATE)
    if length == 0 or progress["stalls"] >= SETBACKS:
        return np.inf
    if stepped and not reached:
        progress["waste"] += shortfall - math.log2(length)
    ahead = math.log(breach / max(accuracy, 1e-16 * breach)) / speed if breach > accuracy else 0.0
    return progress["waste"] + ahead * shortfall  # type: ignore[no-any-return]


@kernel
def _guess(forecast: Forecast, lam: float, units: Any, out: Floats) -> bool:
    return forecast.guess(lam, units, out)


@kernel
def _finish(
    forecast: Forecast,
    coef: Floats,
    error: float,
    shrink: float,
    residual: Floats,
    out: Answers,
    progress: Any,
) -> None:
    row = progress["done"]
    forecast.record(out.lams[row], coef)
    copy_into(out.points[row], coef)
    for k in range(len(residual) if len(out.residuals) else 0):
        for i in range(residual.shape[1]):
            out.residuals[row, k, i] = shrink * residual[k, i]
    out.errors[row] = error
    progress["done"], progress["steps"] = row + 1, 0
    progress["length"], progress["expected"] = np.nan, progress["opening"]
