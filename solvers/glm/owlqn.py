"""The quadratic model of a lasso or elastic net as limited-memory BFGS, orthant by orthant.

This is OWL-QN (Andrew and Gao 2007). A step costs two passes and needs no Hessian, which suits a large support.
It works on columns centred and scaled by the loss's curvature, where the intercept is out of everyone's way.
Without an intercept the means stay, as a term of rank one in the first guess at the Hessian.
"""

import math
from typing import NamedTuple

import numpy as np

from ...problems.arrays import TINY, Floats, Record
from ...problems.jit import inlined, kernel, kernel_type
from ...problems.losses.hessian import Curvature
from ...problems.penalties.elastic_net import NetUnits
from .. import policy
from ..kernels.cholesky import dot
from ..policy import NewtonCosts
from .point import Point, correlate, smooth_slope
from .proximal_newton import KEPT, RENEWED

MEMORY = policy.OWLQN_MEMORY
_STATE = np.dtype([("age", np.int64), ("pairs", np.int64), ("diagonal", np.int64)])


@kernel_type
class OwlQN(NamedTuple):
    curvature: Curvature
    centred: bool  # whether a shift of η is free
    means: Floats  # of the columns, weighted by the curvature; this and the next six are by coefficient
    inverses: Floats  # of the Hessian's diagonal, on centred columns
    slopes: Floats
    gradient: Floats  # minus the pseudo-gradient
    free: Floats  # one if the coefficient may move, else zero
    direction: Floats
    spare: Floats
    totals: Floats  # of the curvature, by task
    steps: Floats  # the last few
    changes: Floats  # of the gradient along each
    products: Floats  # scratch, by pair
    state: Record  # how many steps it has taken and pairs it has stored; whether it has given up the means

    def prepare(self, point: Point[NetUnits], lam: float, regret: float, costs: NewtonCosts) -> int:
        state, means, inverses = self.state, self.means, self.inverses
        if state["age"] % policy.SELDOM == 0 or state["age"] == policy.EARLY:
            point.formulas.curve(point.eta, point.residual, self.curvature)
            weights, tasks = self.curvature.diagonal, len(point.eta)
            correlate(point.block, point.intercepts, weights, means)
            for k in range(tasks):
                point.block.squares(weights[k], inverses[point.intercepts + k :: tasks])
                total = TINY
                for i in range(weights.shape[1]):
                    total += weights[k, i]
                self.totals[k] = total
                for q in range(k, len(means), tasks):
                    square = inverses[q] if q >= point.intercepts else total
                    means[q] *= (q >= point.intercepts and not state["diagonal"]) / total
                    square = max(square - total * means[q] ** 2, policy.FLATTEST * square)
                    square += lam * point.units.l2 * point.units.weights[q]
                    inverses[q] = 1 / square if square > 0 else 0.0
        state["age"] += 1
        return KEPT if state["pairs"] else RENEWED

    def slopes_at(self, point: Point[NetUnits], lam: float, out: Floats) -> None:
        """Minus the gradient of the loss and the ridge, on centred columns."""
        for q in range(len(out)):
            out[q] = smooth_slope(point, lam, q)
        for k in range(point.intercepts):
            for q in range(k, len(out), point.intercepts):
                out[q] -= self.means[q] * point.correlations[k]

    def propose(self, point: Point[NetUnits], lam: float, accuracy: float, costs: NewtonCosts) -> float:
        units, coef, state = point.units, point.coef, self.state
        slopes, gradient, free, direction = self.slopes, self.gradient, self.free, self.direction
        self.slopes_at(point, lam, slopes)
        for q in range(len(coef)):
            rate = lam * units.l1 * units.weights[q]
            entering = math.copysign(max(units.pull(q, slopes[q]) - rate, 0.0), slopes[q])
            gradient[q] = slopes[q] - math.copysign(rate, coef[q]) if coef[q] else entering
            free[q] = (coef[q] != 0) | (entering * self.inverses[q] != 0) | (q < point.intercepts)
        while True:
            coupled = not (self.centred or state["diagonal"])
            _two_loops(self, state["pairs"], coupled)
            # Stopping at zero moves the mean of η, along which the loss is by far the steepest.
            while _stop_at_orthant(self, point, lam) and coupled:
                _offset_mean(self, point.trial, self.spare, direction)
            if dot(direction, gradient, len(coef)) > 0 or not (state["pairs"] or coupled):
                break
            # Stopping has spoilt the direction. Drop the memory, and next the means: a diagonal cannot fail.
            if state["pairs"] == 0:
                state["diagonal"], state["age"] = 1, 0
            state["pairs"] = 0
        for k in range(point.intercepts):
            for q in range(k, len(coef), point.intercepts):
                point.trial[k] -= self.means[q] * direction[q]
        return costs.step

    def learn(self, point: Point[NetUnits], lam: float, length: float) -> None:
        state = self.state
        if length == 0:
            state["age"] = state["pairs"] = 0
            return
        step, change = self.steps[state["pairs"] % MEMORY], self.changes[state["pairs"] % MEMORY]
        self.slopes_at(point, lam, change)
        for q in range(len(step)):
            step[q], change[q] = length * self.direction[q], self.slopes[q] - change[q]
        state["pairs"] += 1


@kernel
def _stop_at_orthant(model: OwlQN, point: Point[NetUnits], lam: float) -> int:
    """Stop at zero the coefficients that would change sign, and count them. Leaves what was cut in `spare`."""
    units, coef, direction, count = point.units, point.coef, model.direction, 0
    for q in range(len(coef)):
        end = coef[q] + direction[q]
        stops = (lam * units.l1 * units.weights[q] > 0) | units.positive[q]
        crosses = stops & (end * (coef[q] if coef[q] else model.gradient[q]) < 0)
        point.trial[q], count = 0.0 if crosses else end, count + crosses
        direction[q], model.spare[q] = point.trial[q] - coef[q], point.trial[q] - end
    return count


@kernel
def _offset_mean(model: OwlQN, movable: Floats, cause: Floats, out: Floats) -> None:
    """Let the entries of `out` where `movable` is not zero take back what `cause` adds to the mean of η."""
    means, inverses, tasks = model.means, model.inverses, len(model.totals)
    for k in range(tasks):
        excess, ease = 0.0, 1 / model.totals[k]
        for q in range(np.uint64(k), np.uint64(len(out)), np.uint64(tasks)):
            excess += means[q] * cause[q]
            ease += (movable[q] != 0) * inverses[q] * means[q] ** 2
        share = excess / ease
        for q in range(np.uint64(k), np.uint64(len(out)), np.uint64(tasks)):
            out[q] -= share * (movable[q] != 0) * inverses[q] * means[q]


@kernel
def _first_guess(model: OwlQN, coupled: bool, scale: float, vector: Floats, out: Floats) -> None:
    """Multiply by the inverse Hessian as it is guessed before any step, on the free coefficients."""
    for q in range(len(out)):
        out[q] = scale * model.free[q] * model.inverses[q] * vector[q]
    if coupled:  # Sherman and Morrison's formula
        _offset_mean(model, model.free, out, out)


@inlined
def _two_loops(model: OwlQN, pairs: int, coupled: bool) -> None:
    """Nocedal's recursion, on the free coefficients."""
    free, direction, products = model.free, model.direction, model.products
    scale = 0.0  # of the first guess, from the latest pair that curves upwards
    for q in range(len(free)):
        direction[q] = free[q] * model.gradient[q]
    for pair in range(pairs - 1, max(pairs - MEMORY, 0) - 1, -1):
        step, change = model.steps[pair % MEMORY], model.changes[pair % MEMORY]
        curved = along = 0.0
        for q in range(len(free)):
            curved, along = curved + free[q] * step[q] * change[q], along + step[q] * direction[q]
        inverse = 1 / curved if curved > 0 else 0.0
        products[pair % MEMORY, 0], products[pair % MEMORY, 1] = inverse, inverse * along
        if inverse and not scale:
            _first_guess(model, coupled, 1.0, change, model.spare)
            square = dot(change, model.spare, len(free))
            scale = curved / square if square > 0 else 0.0
        for q in range(len(free)):
            direction[q] -= inverse * along * free[q] * change[q]
    _first_guess(model, coupled, scale or policy.OWLQN_FIRST_SCALE, direction, direction)
    for pair in range(max(pairs - MEMORY, 0), pairs):
        step, change = model.steps[pair % MEMORY], model.changes[pair % MEMORY]
        weight = products[pair % MEMORY, 1] - products[pair % MEMORY, 0] * dot(change, direction, len(free))
        for q in range(len(free)):
            direction[q] += weight * free[q] * step[q]


def new_owlqn(curvature: Curvature, centred: bool, count: int) -> OwlQN:
    vectors, history = np.empty((7, count)), np.empty((2, MEMORY, count))
    totals, state = np.empty(len(curvature.diagonal)), np.zeros(1, _STATE)[0]
    return OwlQN._make((curvature, centred, *vectors, totals, *history, np.empty((MEMORY, 2)), state))
