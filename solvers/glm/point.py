"""A point of a proximal Newton method: the loss and its gradient there, its duality gap, and the line search.

The methods only call kernels and formulas, so they run equally well from Python and inside another kernel.
"""

import math
from typing import NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints
from ...problems.designs import DenseDesign, Design
from ...problems.designs.blocks import Block, block_of
from ...problems.jit import inlined, kernel, kernel_type
from ...problems.losses.compiled import Formulas, PlainFormulas
from ...problems.memory import copy_into, scratch
from ...problems.penalties.elastic_net import NetUnits
from ...problems.penalties.separable import (
    Units,
    highest_score,
    total_conjugate,
    total_value,
    worst_violation,
)
from .. import policy
from ..kernels.cholesky import dot

IDLE, NEAR, MOVING = range(3)  # a unit's status: whether a model may, should or must cover it
ARMIJO = 1e-4
SHORTEST_STEP = 2.0**-60
NO_MEANS = np.empty(0)
_VALUE, _INFIMUM = range(2)
Rows = tuple[Formulas | PlainFormulas, int, float, Floats, Floats, Floats, Floats]  # a point's first fields


@kernel_type
class Point[U: Units](NamedTuple):
    """A point and the loss there. Coefficients are flat and of the stored columns, after any intercepts."""

    formulas: Formulas
    intercepts: int  # how many: none, or one for each task
    spread: float  # of a typical column, by which an intercept's violation is made comparable to the others
    eta: Floats
    residual: Floats
    balanced: Floats  # the residual itself, if there is no intercept
    loss: Floats  # its value, which is NaN until it is evaluated, and the size of its infimum
    block: Block
    one_pass: bool  # whether the balanced residual is correlated along with the residual
    units: U
    means: Floats  # which the design would subtract, if there are any
    pair: Floats  # the next two, end to end
    coef: Floats
    correlations: Floats
    trial: Floats
    status: Ints

    def is_evaluated(self) -> bool:
        return not math.isnan(self.loss[_VALUE])

    def evaluate_at(self, coef: Floats) -> None:
        _predict(self.block, self.intercepts, coef, self.eta)
        self.loss[_VALUE] = self.formulas.evaluate(self.eta, self.residual)

    def differentiate(self, lam: float, proving: bool) -> tuple[float, float, int]:
        """Compute the gradient and `classify`. If `proving`, also what `gap` needs, where that comes for free."""
        others = self.trial if proving and self.one_pass else self.trial[:0]
        if len(others):
            self.formulas.balance(self.residual, self.balanced)
        _correlate_two(self.block, self.intercepts, self.residual, self.correlations, self.balanced, others)
        return self.classify(lam)

    def classify(self, lam: float) -> tuple[float, float, int]:
        """Returns the worst KKT violation, the sum of the units' norms, and how many coefficients are not idle."""
        return _classify(
            self.units, self.intercepts, self.spread, self.coef, self.correlations, lam, self.status
        )

    def gap(self, lam: float, smooth_dual: bool) -> tuple[float, float]:
        """After `differentiate`: primal − dual, if nothing but the intercept is free.

        Also returns the multiple of the balanced residual that other columns must keep within λ, for the gap to hold.
        """
        units, correlations = self.units, self.trial if self.intercepts else self.correlations
        if self.intercepts and not self.one_pass:
            self.formulas.balance(self.residual, self.balanced)
            correlate(self.block, self.intercepts, self.balanced, correlations)
        norm, best = highest_score(units, correlations), 0.0
        scaling = lam / norm if norm > lam else 1.0
        for attempt in range(1 + (smooth_dual and norm > lam)):
            scaling = 1.0 if attempt else scaling  # a finite conjugate needs none
            conjugate = total_conjugate(units, correlations, scaling, lam) if smooth_dual else 0.0
            best = max(best, self.formulas.dual(self.eta, self.balanced, scaling) - conjugate)
        return max(self.loss[_VALUE] + total_value(units, self.coef, lam) - best, 0.0), scaling

    def rough_gap(self, lam: float, smooth_dual: bool) -> float:
        """After `differentiate`: a low estimate of `gap` that reads no rows."""
        units, first = self.units, self.intercepts
        correlations = self.trial if self.one_pass else self.correlations
        penalty, norm = total_value(units, self.coef, lam), highest_score(units, correlations)
        aligned = dot(self.coef[first:], correlations[first:], len(self.coef) - first)
        if smooth_dual:
            return penalty - aligned + total_conjugate(units, correlations, 1.0, lam)
        scaling = lam / norm if norm > lam else 1.0
        loss: float = self.loss[_VALUE]
        return penalty - scaling * aligned + policy.RESCALING * (1 - scaling) ** 2 * loss

    def centred_violation(self, lam: float) -> float:
        """After `differentiate`: the violation as the certificate measures it, on centred columns."""
        _centre(self.correlations, self.means, self.intercepts, self.trial)
        return worst_violation(self.units, self.coef, self.trial, lam)

    def line_search(self, lam: float) -> float:
        """After `differentiate`: halve the step to `trial` until Armijo's rule accepts it. Returns its length."""
        units, coef, trial, downhill = self.units, self.coef, self.trial, self.correlations
        penalty, trial_penalty = total_value(units, coef, lam), total_value(units, trial, lam)
        fall = dot(downhill, trial, len(coef)) - dot(downhill, coef, len(coef))
        promised, length = min(trial_penalty - penalty - fall, 0.0), 1.0
        ceiling = (self.loss[_VALUE] + penalty) * (1 + 1e-13) + 1e-14 * self.loss[_INFIMUM]  # with rounding
        while True:
            self.evaluate_at(trial)
            if length == 0 or self.loss[_VALUE] + trial_penalty <= ceiling + ARMIJO * length * promised:
                copy_into(coef, trial)
                return length
            factor = 0.5 if length > SHORTEST_STEP else 0.0
            _shorten_step(coef, factor, trial)
            trial_penalty, length = total_value(units, trial, lam), factor * length


@inlined
def smooth_slope(point: Point[NetUnits], lam: float, q: int) -> float:
    """After `differentiate`, for an elastic net: minus the gradient of the loss and the ridge."""
    slope: float = point.correlations[q] - lam * point.units.l2 * point.units.weights[q] * point.coef[q]
    return slope


def unevaluated(problem: Problem, formulas: Formulas | None = None) -> Rows:
    """Only compiled `formulas` suit a kernel."""
    fit, spread = problem.fit, math.sqrt(problem.centred.curvatures.sum() / problem.n_features) or 1.0
    eta, residual, balanced = scratch(3, fit.targets.size).reshape(3, fit.tasks, -1)
    by_row = eta, residual, balanced if problem.intercept else residual, np.array([np.nan, abs(fit.infimum)])
    return formulas or PlainFormulas(fit), fit.tasks * problem.intercept, spread, *by_row


def point_at(rows: Rows, design: Design, units: Units, coef: Floats, intercept: Floats) -> Point[Units]:
    """At a point of the centred problem. `rows` are `unevaluated`, or last served this point on other columns."""
    _, intercepts, *_ = rows
    means = NO_MEANS if design.means is None else design.means
    stored = intercept - means.dot(coef) if len(means) and intercepts else intercept[:intercepts]
    count, status = len(stored) + coef.size, np.empty(units.length(), np.int64)
    pair = np.concatenate([stored, coef.ravel(), np.zeros(count)])
    one_pass = intercepts > 0 and isinstance(design, DenseDesign)  # reading X is then most of the cost
    vectors = pair, pair[:count], pair[count:], np.empty(count)
    return Point._make((*rows, block_of(design), one_pass, units, means, *vectors, status))


def centred_answers(point: Point[Units], points: Floats) -> tuple[Floats, Floats]:
    """The coefficients and intercepts of the centred problem, for each row of `points`."""
    count, tasks = len(points), len(point.eta)
    coefs = points[:, point.intercepts :].reshape(count, -1, tasks)
    intercepts = points[:, :tasks] if point.intercepts else np.zeros((count, tasks))
    return coefs, intercepts + point.means @ coefs if len(point.means) else intercepts


@kernel
def _predict(block: Block, intercepts: int, coef: Floats, eta: Floats) -> None:
    for k in range(len(eta)):
        intercept = coef[k] if intercepts else 0.0
        for i in range(eta.shape[1]):
            eta[k, i] = intercept
        block.combine(coef[intercepts + k :: len(eta)], eta[k])


@inlined
def correlate(block: Block, intercepts: int, residual: Floats, out: Floats) -> None:
    _correlate_two(block, intercepts, residual, out, residual, out[:0])


@kernel
def _correlate_two(
    block: Block, intercepts: int, residual: Floats, out: Floats, other: Floats, other_out: Floats
) -> None:
    """In one pass; `other_out` may be empty. The other must sum to zero in each task."""
    for k in range(len(residual)):
        task = slice(intercepts + k, len(out), len(residual))
        block.correlate_two(residual[k], out[task], other[k], other_out[task])
    for k in range(intercepts):
        total = 0.0
        for i in range(residual.shape[1]):
            total += residual[k, i]
        out[k] = total
        if len(other_out):
            other_out[k] = 0.0


@kernel
def _centre(correlations: Floats, means: Floats, intercepts: int, out: Floats) -> None:
    copy_into(out, correlations)
    for j in range(len(means)):
        for k in range(intercepts):
            out[(j + 1) * intercepts + k] -= means[j] * correlations[k]


@kernel
def _classify(
    units: Units, intercepts: int, spread: float, coef: Floats, correlations: Floats, lam: float, status: Ints
) -> tuple[float, float, int]:
    """Mark which units a model should cover: the non-zero ones, and those that violate KKT most or nearly do."""
    worst, size, strongest, count = 0.0, 0.0, 0.0, 0
    for u in range(len(status)):
        violation, norm = units.violation(u, coef, correlations, lam), math.fabs(coef[units.member(u, 0)])
        for t in range(1, units.size(u)):
            norm = math.sqrt(norm**2 + coef[units.member(u, t)] ** 2)
        moving = norm > 0
        if units.member(u, 0) < intercepts:
            violation, norm, moving = spread * violation, 0.0, True
        elif violation > 0 and not moving:
            score = units.score(u, correlations, 0.0)
            strongest = max(strongest, score)
            moving = score == 0  # an unpenalised unit has no score to wait for
        worst, size, status[u] = max(worst, violation), size + norm, MOVING * moving
    floor = max(policy.NEARLY_VIOLATING * lam, policy.LEADING * strongest)
    for u in range(len(status)):
        if status[u] == IDLE:
            score = units.score(u, correlations, 0.0)
            status[u] = (score >= floor) * (MOVING if score > lam else NEAR)
        count += units.size(u) * (status[u] != IDLE)
    return worst, size, count


@kernel
def _shorten_step(coef: Floats, factor: float, trial: Floats) -> None:
    for q in range(len(coef)):
        trial[q] = coef[q] + factor * (trial[q] - coef[q]) if factor else coef[q]
