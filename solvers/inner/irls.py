"""Proximal Newton: replace the loss by its quadratic model, minimise that, and search along the step.

The methods of `Irls` only call kernels and formulas, so they run equally well from Python and inside another kernel.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...problems import Problem
from ...problems.arrays import Floats
from ...problems.designs import Design
from ...problems.designs.blocks import block_of
from ...problems.jit import kernel, kernel_type
from ...problems.losses.compiled import PlainFormulas
from ...problems.memory import copy_into, scratch
from ...problems.penalties.separable import largest_entry, total_cost, total_surplus, worst_breach
from .exact.cholesky import dot

NEARLY_VIOLATING = 0.85
LEADING = 0.5  # a unit waits at zero while its score is below this share of the best: many would fall back
SHRINKING = 0.3  # scaling a dual point by s costs at least about this times (1 − s)² times the loss
IDLE, NEAR, MOVING = range(3)  # a unit's status: whether a model may, should or must cover it
ARMIJO = 1e-4
HALVINGS = 60
NO_MEANS = np.empty(0)
_VALUE, _INFIMUM = range(2)
_FIXED = 7  # the fields of `Irls` before `block`, which do not depend on the columns


@kernel_type
class Irls(NamedTuple):
    """A point and the loss there. Coefficients are flat and of the stored columns, after any intercepts."""

    formulas: Any
    intercepts: int  # how many: none, or one for each task
    spread: float  # of a typical column, by which an intercept's breach is made comparable to the others
    eta: Floats
    residual: Floats
    balanced: Floats  # the residual itself, if there is no intercept
    loss: Floats  # its value, and the size of its infimum
    block: Any
    units: Any
    means: Floats  # which the design would subtract, if there are any
    coef: Floats
    trial: Floats
    correlations: Floats
    status: NDArray[np.int8]

    def visited(self) -> bool:
        return not math.isnan(self.loss[_VALUE])

    def visit(self, coef: Floats) -> None:
        """Compute the loss at `coef`."""
        _predict(self.block, self.intercepts, coef, self.eta)
        self.loss[_VALUE] = self.formulas.evaluate(self.eta, self.residual)

    def look(self, lam: float, proved: bool) -> tuple[float, float, int]:
        """Compute the gradient, or take the one with which `gap` has just `proved` the point good enough.

        Returns the worst KKT breach, the sum of the units' norms, and how many coefficients are not idle.
        """
        if proved:
            copy_into(self.correlations, self.trial)
        else:
            correlate(self.block, self.intercepts, self.residual, self.correlations)
        return _survey(
            self.units, self.intercepts, self.spread, self.coef, self.correlations, lam, self.status
        )

    def gap(self, lam: float, smooth_dual: bool) -> tuple[float, float]:
        """Primal − dual, if nothing but the intercept is free; without one, `look` must come first.

        Also returns the multiple of the balanced residual that other columns must keep within λ, for the gap to hold.
        """
        units, correlations = self.units, self.trial if self.intercepts else self.correlations
        if self.intercepts:
            self.formulas.balance(self.residual, self.balanced)
            correlate(self.block, self.intercepts, self.balanced, correlations)
        norm, best = largest_entry(units, correlations), 0.0
        shrink = lam / norm if norm > lam else 1.0
        for attempt in range(1 + (smooth_dual and norm > lam)):
            shrink = 1.0 if attempt else shrink  # where the conjugate is finite, there is no need to shrink
            surplus = total_surplus(units, correlations, shrink, lam) if smooth_dual else 0.0
            best = max(best, self.formulas.dual(self.eta, self.balanced, shrink) - surplus)
        return max(self.loss[_VALUE] + total_cost(units, self.coef, lam) - best, 0.0), shrink

    def rough_gap(self, lam: float, smooth_dual: bool) -> float:
        """After `look`: a low estimate of `gap` that reads no rows."""
        units, correlations, first = self.units, self.correlations, self.intercepts
        cost, norm = total_cost(units, self.coef, lam), largest_entry(units, correlations)
        aligned, shrink = dot(self.coef[first:], correlations[first:], len(self.coef) - first), 1.0
        if smooth_dual:
            return cost - aligned + total_surplus(units, correlations, shrink, lam)
        shrink = lam / norm if norm > lam else 1.0
        return cost - shrink * aligned + SHRINKING * (1 - shrink) ** 2 * self.loss[_VALUE]  # type: ignore[no-any-return]

    def centred_breach(self, lam: float) -> float:
        """After `look`: the breach as the certificate measures it, on centred columns."""
        _centre(self.correlations, self.means, self.intercepts, self.trial)
        return worst_breach(self.units, self.coef, self.trial, lam)

    def search(self, lam: float) -> float:
        """After `look`: halve the step to `trial` until the objective falls enough. Returns its length, or zero."""
        units, coef, trial = self.units, self.coef, self.trial
        cost, trial_cost = total_cost(units, coef, lam), total_cost(units, trial, lam)
        promised = min(trial_cost - cost - _descent(self.correlations, coef, trial), 0.0)
        rounding = 1e-14 * self.loss[_INFIMUM]
        ceiling = (self.loss[_VALUE] + cost) * (1 + 1e-13) + rounding
        for halvings in range(HALVINGS + 1):
            length = 0.5**halvings
            self.visit(trial if halvings < HALVINGS else coef)
            if halvings < HALVINGS and self.loss[_VALUE] + trial_cost <= ceiling + ARMIJO * length * promised:
                copy_into(coef, trial)
                return length
            move_towards(trial, coef, 0.5)
            trial_cost = total_cost(units, trial, lam)
        return 0.0


def irls_at(
    problem: Problem, design: Design, units: Any, coef: Floats, intercept: Floats, formulas: Any = None
) -> Irls:
    """At a point of the centred problem, which is not `visited` yet. Only compiled `formulas` suit a kernel."""
    fit, spread = problem.fit, math.sqrt(problem.centred.curvatures.sum() / problem.n_features) or 1.0
    rows = scratch(3, fit.targets.size).reshape(3, fit.tasks, -1)
    by_row = rows[0], rows[1], rows[1 + problem.intercept], np.array([np.nan, abs(fit.infimum)])
    fixed = formulas or PlainFormulas(fit), fit.tasks * problem.intercept, spread, *by_row
    return on_columns(fixed, design, units, coef, intercept)


def on_columns(former: tuple[Any, ...], design: Design, units: Any, coef: Floats, intercept: Floats) -> Irls:
    """The same point as in `former`, on other columns."""
    intercepts, means = former[1], NO_MEANS if design.means is None else design.means
    vectors, status = np.empty((3, intercepts + coef.size)), np.empty(units.length(), np.int8)
    vectors[0, intercepts:] = coef.ravel()
    if intercepts:
        vectors[0, :intercepts] = intercept - means.dot(coef) if len(means) else intercept
    return Irls._make(
        (*former[:_FIXED], block_of(design), units, means, vectors[0], vectors[1], vectors[2], status)
    )


def centred_answers(irls: Irls, points: Floats) -> tuple[Floats, Floats]:
    """The coefficients and intercepts of the centred problem, for each row of `points`."""
    count, tasks = len(points), len(irls.eta)
    coefs = points[:, irls.intercepts :].reshape(count, -1, tasks)
    intercepts = points[:, :tasks] if irls.intercepts else np.zeros((count, tasks))
    return coefs, intercepts + irls.means @ coefs if len(irls.means) else intercepts


@kernel
def _predict(block: Any, intercepts: int, coef: Floats, eta: Floats) -> None:
    for k in range(len(eta)):
        intercept = coef[k] if intercepts else 0.0
        for i in range(eta.shape[1]):
            eta[k, i] = intercept
        block.combine(coef[intercepts + k :: len(eta)], eta[k])


@kernel
def correlate(block: Any, intercepts: int, residual: Floats, out: Floats) -> None:
    for k in range(len(residual)):
        block.correlate(residual[k], out[intercepts + k :: len(residual)])
    for k in range(intercepts):
        total = 0.0
        for i in range(residual.shape[1]):
            total += residual[k, i]
        out[k] = total


@kernel
def _centre(correlations: Floats, means: Floats, intercepts: int, out: Floats) -> None:
    for q in range(len(out)):
        out[q] = correlations[q]
    for j in range(len(means)):
        for k in range(intercepts):
            out[(j + 1) * intercepts + k] -= means[j] * correlations[k]


@kernel
def _survey(
    units: Any,
    intercepts: int,
    spread: float,
    coef: Floats,
    correlations: Floats,
    lam: float,
    status: NDArray[np.int8],
) -> tuple[float, float, int]:
    worst, size, strongest, count = 0.0, 0.0, 0.0, 0
    for u in range(len(status)):
        breach, norm = units.breach(u, coef, correlations, lam), math.fabs(coef[units.member(u, 0)])
        for t in range(1, units.size(u)):
            norm = math.sqrt(norm**2 + coef[units.member(u, t)] ** 2)
        moving = norm > 0
        if units.member(u, 0) < intercepts:
            breach, norm, moving = spread * breach, 0.0, True
        elif breach > 0 and not moving:
            entry = units.entry(u, correlations, 0.0)
            strongest, moving = (
                max(strongest, entry),
                entry == 0,
            )  # an unpenalised unit has no score to wait for
        worst, size, status[u] = max(worst, breach), size + norm, MOVING * moving
    floor = max(NEARLY_VIOLATING * lam, LEADING * strongest)
    for u in range(len(status)):
        if status[u] == IDLE:
            entry = units.entry(u, correlations, 0.0)
            status[u] = (entry >= floor) * (MOVING if entry > lam else NEAR)
        count += units.size(u) * (status[u] != IDLE)
    return worst, size, count


@kernel
def _descent(correlations: Floats, coef: Floats, trial: Floats) -> float:
    total = 0.0
    for q in range(len(coef)):
        total += correlations[q] * (trial[q] - coef[q])
    return total


@kernel
def move_towards(point: Floats, target: Floats, share: float) -> None:
    for q in range(len(point)):
        point[q] = point[q] + share * (target[q] - point[q])
