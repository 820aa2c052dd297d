"""Proximal Newton steps to a tolerance, at each λ in turn: minimise a quadratic model, and search along the step."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from ...problems.arrays import TINY, Floats, Record
from ...problems.jit import kernel
from ...problems.memory import copy_into
from ...problems.penalties.separable import Units, total_value
from .. import policy
from ..policy import NewtonCosts
from ..working_set.predictor import Predictor
from .point import Point

RENEWED, KEPT, DECLINED = range(3)  # what `Model.prepare` did; it declines if it is over budget
FALLING = 1 - 1e-11  # an objective below this share of the last has fallen by more than rounding

_PROGRESS = np.dtype(
    [
        ("done", np.int64),  # λs
        ("wanted", np.int64),  # coefficients that a model should cover
        ("steps", np.int64),  # at this λ
        ("stalls", np.int64),  # steps since the least violation
        ("opening", np.float64),  # the first violation at this λ
        ("least", np.float64),  # the least one
        ("violation", np.float64),  # the latest one
        ("objective", np.float64),
        ("length", np.float64),  # of the last step; NaN once it has been learnt from
        ("rate", np.float64),  # of convergence: the ratio of the last two violations
        ("waste", np.float64),  # steps that a fresh model would have saved
        ("work", np.float64),  # in the units of `NewtonCosts`
    ]
)


class Model[U: Units](Protocol):
    """A quadratic model of the loss. `newton_steps` can be compiled if it is a kernel type."""

    def prepare(self, point: Point[U], lam: float, regret: float, costs: NewtonCosts) -> int:
        """Renew the model if that costs less than `regret` steps, or else extend it to the units that move."""

    def propose(self, point: Point[U], lam: float, accuracy: float, costs: NewtonCosts) -> float:
        """Put its minimiser in `point.trial`. Returns the cost of the step."""

    def learn(self, point: Point[U], lam: float, length: float) -> None:
        """Be told how much of that step was taken, once the new gradient is known."""


class Goal(NamedTuple):
    gap: float
    violation: float  # for a concave penalty, or if all the coefficients are zero
    convex: bool
    provable: bool  # whether the rescaled residual is a feasible dual point
    smooth_dual: bool
    leaps: bool  # whether the first step at a λ may use the gradient that the predictor foretells


class Answers(NamedTuple):
    """A row per λ."""

    lams: Floats
    points: Floats
    errors: Floats  # the gap if it is provable and the violation if not; NaN where the goal was missed
    residuals: Floats  # of the dual points; no rows if they are not wanted


def new_progress() -> Record:
    """A record of where `newton_steps` is, so that it can pause."""
    progress = np.zeros(1, _PROGRESS)[0]
    progress["opening"] = np.inf
    progress["length"] = np.nan
    progress["rate"] = policy.FRESH_RATE
    return progress


def newton_steps[U: Units](
    point: Point[U],
    model: Model[U],
    costs: NewtonCosts,
    predictor: Predictor,
    goal: Goal,
    out: Answers,
    progress: Record,
    pause: float,
) -> bool:
    """Go on until every λ is done, the work reaches `pause`, or the model declines. Says whether it did that."""
    while progress["done"] < len(out.lams) and progress["work"] < pause:
        lam, error, scaling = out.lams[progress["done"]], np.inf, 1.0
        foretold = point.pair[: predictor.points.shape[1]]
        predicted = progress["steps"] == 0 and _predict(predictor, lam, point.units, foretold)
        leaping, provable = predicted and goal.leaps, goal.provable and lam > 0
        if leaping:
            point.loss[0] = np.inf  # so that the line search takes the whole step
            violation, size, progress["wanted"] = point.classify(lam)
        else:
            if predicted or not point.is_evaluated():
                point.evaluate_at(point.coef)
            violation, size, progress["wanted"] = point.differentiate(lam, provable)

        accuracy = goal.gap / size if goal.convex and size > 0 else goal.violation
        if not (leaping or provable):
            error = point.centred_violation(lam)
        elif not leaping and (violation <= accuracy or point.rough_gap(lam, goal.smooth_dual) <= goal.gap):
            error, scaling = point.gap(lam, goal.smooth_dual)
        reached = error <= (goal.gap if provable else accuracy)

        if not math.isnan(progress["length"]):
            model.learn(point, lam, progress["length"])
        regret = _note_progress(progress, violation, accuracy, reached)
        # Near a kink the violation falls only at the end, so a falling objective is progress too.
        objective = point.loss[0] + total_value(point.units, point.coef, lam)
        if objective < FALLING * progress["objective"]:
            progress["stalls"] = 0
        progress["objective"] = objective
        stalled = progress["stalls"] >= policy.PATIENCE + policy.STALL_SHARE * progress["steps"]
        if not (reached or stalled or progress["steps"] >= policy.MAX_STEPS):
            verdict = model.prepare(point, lam, regret, costs)
            if verdict == DECLINED:
                return True
            if verdict == RENEWED:
                progress["waste"], progress["rate"] = 0.0, policy.FRESH_RATE
            slack = max(policy.INNER_SHARE * violation, policy.FINAL_SHARE * min(accuracy, violation))
            progress["work"] += model.propose(point, lam, slack, costs)
            progress["length"] = point.line_search(lam)
            progress["steps"] += 1
            if leaping:  # a foretold gradient says nothing about the model
                progress["length"] = np.nan
                continue
            if progress["length"] > 0 or verdict == KEPT:
                continue

        error, scaling = (error, scaling) if reached else (np.nan, 1.0)
        residual = point.balanced if reached and provable else point.residual
        _finish(predictor, point.pair, error, scaling, residual, out, progress["done"])
        progress["done"], progress["steps"] = progress["done"] + 1, 0
        progress["length"] = np.nan
        progress["work"] += costs.step
    return False


compiled_newton_steps = kernel(newton_steps)
_predict = kernel(Predictor.predict)  # so that it is compiled even where `newton_steps` is not


@kernel
def _note_progress(progress: Record, violation: float, accuracy: float, reached: bool) -> float:
    """Note a violation, and return the regret: the steps, past and to come, that a fresh model would save."""
    length, stepped = progress["length"], not math.isnan(progress["length"])
    if progress["steps"] == 0:
        progress["opening"], progress["least"], progress["stalls"] = violation, violation, 0
    elif stepped:
        progress["rate"] = min(violation / (progress["violation"] + TINY), policy.WORST_RATE)
        progress["stalls"] = 0 if violation < progress["least"] else progress["stalls"] + 1
    progress["least"], progress["length"] = min(violation, progress["least"]), np.nan
    progress["violation"] = violation
    speed = -math.log(max(progress["rate"], policy.FRESH_RATE))
    shortfall = 1 + speed / math.log(policy.FRESH_RATE)  # the share of a step that is lost to a stale model
    if length == 0:
        return np.inf
    if stepped and not reached:
        progress["waste"] += shortfall - math.log2(length)
    ahead = math.log(violation / max(accuracy, 1e-16 * violation)) / speed if violation > accuracy else 0.0
    waste: float = progress["waste"]
    return waste + ahead * shortfall


@kernel
def _finish(
    predictor: Predictor, pair: Floats, error: float, scaling: float, residual: Floats, out: Answers, row: int
) -> None:
    predictor.record(out.lams[row], pair)  # each takes as much of the pair as it has room for
    copy_into(out.points[row], pair)
    out.errors[row] = error
    for k in range(len(residual) if len(out.residuals) else 0):
        target, source = out.residuals[row, k], residual[k]
        for i in range(len(source)):
            target[i] = scaling * source[i]
