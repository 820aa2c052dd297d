"""The quadratic model of a lasso or elastic net as limited-memory BFGS, orthant by orthant.

This is OWL-QN (Andrew and Gao 2007). A step costs two passes and needs no Hessian, which suits a large support.
It works on columns centred and scaled by the loss's curvature, where the intercept is out of everyone's way.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ....problems.arrays import TINY, Floats
from ....problems.jit import inlined, kernel_type
from ...inner.irls import Irls, correlate
from .newton_path import KEPT, RENEWED
from .prices import Prices

MEMORY = 8  # steps, with the change of gradient along each
ADMISSION = 0.2  # a coefficient leaves zero once its breach is this share of the worst
FIRST_SCALE = 0.3
EARLY, SELDOM = 3, 20  # the curvature is measured at first, after so many steps, then at these intervals
FLATTEST = 1e-7  # the least share of a column's curvature that centring leaves
_MEANS, _INVERSES, _SLOPES, _GRADIENT, _FREE, _DIRECTION, _STEPS = range(7)
_CHANGES = _STEPS + MEMORY
_STATE = np.dtype([("age", np.int64), ("pairs", np.int64), ("reach", np.float64)])


@kernel_type
class SecantModel(NamedTuple):
    curvature: Any
    centred: bool  # whether a shift of η is free
    vectors: Floats  # rows named above, by coefficient
    products: Floats  # scratch, by pair
    state: Any

    def prepare(self, irls: Irls, lam: float, regret: float, prices: Prices) -> int:
        state, means, inverses = self.state, self.vectors[_MEANS], self.vectors[_INVERSES]
        if state["age"] % SELDOM == 0 or state["age"] == EARLY:
            irls.formulas.curve(irls.eta, irls.residual, self.curvature)
            weights, tasks = self.curvature.diagonal, len(irls.eta)
            correlate(irls.block, irls.intercepts, weights, means)
            for k in range(tasks):
                irls.block.squares(weights[k], inverses[irls.intercepts + k :: tasks])
                total = TINY
                for i in range(weights.shape[1]):
                    total += weights[k, i]
                for q in range(k, len(means), tasks):
                    square = inverses[q] if q >= irls.intercepts else total
                    means[q] *= (self.centred and q >= irls.intercepts) / total
                    square = max(square - total * means[q] ** 2, FLATTEST * square)
                    square += lam * irls.units.l2 * irls.units.weights[q]
                    inverses[q] = 1 / square if square > 0 else 0.0
        state["age"] += 1
        return KEPT if state["pairs"] else RENEWED

    def slopes_at(self, irls: Irls, lam: float, out: Floats) -> None:
        """Minus the gradient of the loss and the ridge, on centred columns."""
        for q in range(len(out)):
            out[q] = irls.correlations[q] - lam * irls.units.l2 * irls.units.weights[q] * irls.coef[q]
        for k in range(irls.intercepts):
            for q in range(k, len(out), irls.intercepts):
                out[q] -= self.vectors[_MEANS, q] * irls.correlations[k]

    def propose(self, irls: Irls, lam: float, accuracy: float, prices: Prices) -> float:
        units, coef, vectors, state = irls.units, irls.coef, self.vectors, self.state
        slopes, gradient, free, direction = (
            vectors[_SLOPES],
            vectors[_GRADIENT],
            vectors[_FREE],
            vectors[_DIRECTION],
        )
        self.slopes_at(irls, lam, slopes)
        worst = 0.0
        for q in range(len(coef)):
            rate = lam * units.l1 * units.weights[q]
            pull = math.copysign(max(units.pull(q, slopes[q]) - rate, 0.0), slopes[q])
            gradient[q] = slopes[q] - math.copysign(rate, coef[q]) if coef[q] else pull
            free[q] = gradient[q] ** 2 * vectors[_INVERSES, q]
            worst = max(worst, free[q])
        for q in range(len(coef)):
            free[q] = (coef[q] != 0) | (free[q] > ADMISSION**2 * worst) | (q < irls.intercepts)
        while True:
            _two_loops(vectors, self.products, state["pairs"])
            descent = 0.0
            for q in range(len(coef)):
                end = coef[q] + state["reach"] * direction[q]
                stops = (lam * units.l1 * units.weights[q] > 0) | units.positive[q]
                irls.trial[q] = 0.0 if stops & (end * (coef[q] if coef[q] else gradient[q]) < 0) else end
                direction[q] = irls.trial[q] - coef[q]
                descent += direction[q] * gradient[q]
            if descent > 0 or state["pairs"] == 0:
                break
            state["pairs"] = 0  # stopping at zero has spoilt the direction, as it cannot without a memory
        for k in range(irls.intercepts):
            for q in range(k, len(coef), irls.intercepts):
                irls.trial[k] -= vectors[_MEANS, q] * direction[q]
        return prices.step

    def learn(self, irls: Irls, lam: float, length: float) -> None:
        vectors, state = self.vectors, self.state
        if length == 0:
            state["age"], state["pairs"], state["reach"] = 0, 0, 1.0
            return
        step, change = vectors[_STEPS + state["pairs"] % MEMORY], vectors[_CHANGES + state["pairs"] % MEMORY]
        self.slopes_at(irls, lam, change)
        for q in range(len(step)):
            step[q], change[q] = length * vectors[_DIRECTION, q], vectors[_SLOPES, q] - change[q]
        state["pairs"] += 1
        state["reach"] = min(2 * length * state["reach"], 1.0)


@inlined
def _two_loops(vectors: Floats, products: Floats, pairs: int) -> None:
    """Nocedal's recursion, on the free coefficients."""
    free, inverses, direction, scale = vectors[_FREE], vectors[_INVERSES], vectors[_DIRECTION], 0.0
    for q in range(len(free)):
        direction[q] = free[q] * vectors[_GRADIENT, q]
    for pair in range(pairs - 1, max(pairs - MEMORY, 0) - 1, -1):
        step, change = vectors[_STEPS + pair % MEMORY], vectors[_CHANGES + pair % MEMORY]
        bent = along = square = 0.0
        for q in range(len(free)):
            bent, along = bent + free[q] * step[q] * change[q], along + step[q] * direction[q]
            square += free[q] * change[q] * change[q] * inverses[q]
        inverse = 1 / bent if bent > 0 and square > 0 else 0.0
        products[pair % MEMORY, 0], products[pair % MEMORY, 1] = inverse, inverse * along
        scale = bent / square if inverse and not scale else scale
        for q in range(len(free)):
            direction[q] -= inverse * along * free[q] * change[q]
    for q in range(len(free)):
        direction[q] *= (scale or FIRST_SCALE) * inverses[q]
    for pair in range(max(pairs - MEMORY, 0), pairs):
        step, change = vectors[_STEPS + pair % MEMORY], vectors[_CHANGES + pair % MEMORY]
        along = 0.0
        for q in range(len(free)):
            along += change[q] * direction[q]
        weight = products[pair % MEMORY, 1] - products[pair % MEMORY, 0] * along
        for q in range(len(free)):
            direction[q] += weight * free[q] * step[q]


def secant_model(curvature: Any, centred: bool, count: int) -> SecantModel:
    vectors, state = np.empty((_CHANGES + MEMORY, count)), np.zeros(1, _STATE)[0]
    state["reach"] = 1.0
    return SecantModel(curvature, centred, vectors, np.empty((MEMORY, 2)), state)
