"""Nonlinear conjugate gradients (Hestenes and Stiefel), for penalties that depend on each unit's norm.

Sweeps crawl along any direction that many columns share, and wherever the support nears the rank. But the
objective is smooth while no unit is at zero. So a unit that reaches zero stops there, one that violates its KKT
condition joins in, and the conjugate directions carry on. A sweep restarts them after a step that fell short.
Units join by proportioning (Dostál 1997), and directions restart by Powell's test (1977).
"""

from typing import NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import inlined, kernel_type
from ...problems.memory import copy_into, scratch
from ...problems.simd import larger
from .. import policy
from .coordinate import Descent, sweep
from .models import Model, add_state, move_from_zero, read_correlations
from .radial import along, downhill, extra_curvature


@kernel_type
class Conjugate(NamedTuple):
    everything: Ints
    image: Model  # the model, moved along `direction` from a state of zeros
    gradient: Floats  # downhill, as are the next three
    previous: Floats
    scaled: Floats  # `gradient`, preconditioned
    direction: Floats
    norms: Floats  # of each unit
    aligned: Floats  # each unit's product with `direction`

    def minimise(
        self, descent: Descent, lam: float, accuracy: float, sweeps: int, fresh: bool
    ) -> tuple[int, float]:
        made, restart = 0, fresh
        while True:
            if restart:
                self.direction[:] = 0.0
                for _ in range(policy.RESTART_SWEEPS):
                    made += 1
                    if sweep(descent, lam, self.everything) <= accuracy:
                        break
            if made:
                read_correlations(descent.model, descent.correlations)
            worst = _gradients(self, descent, lam)
            if worst <= accuracy or made >= sweeps:
                return made, worst
            _next_direction(self)
            made, restart = made + 1, not _line_search(self, descent, lam)


def conjugate_for(descent: Descent) -> Conjugate:
    count, image = descent.units.length(), descent.model._replace(state=scratch(*descent.model.state.shape))
    return Conjugate(np.arange(count), image, *np.zeros((4, len(descent.coef))), *np.empty((2, count)))


@inlined
def _gradients(method: Conjugate, descent: Descent, lam: float) -> float:
    """Fill in the gradients, and return the worst KKT violation."""
    units, worst, moving, waiting = descent.units, 0.0, 0.0, 0.0
    norms, violations = method.norms, method.aligned
    for u in range(len(norms)):
        norms[u], violations[u] = downhill(descent, u, lam, method.gradient, method.scaled)
    for u in range(len(norms)):
        worst, square = larger(worst, violations[u]), violations[u] ** 2
        moving, waiting = moving + square * (norms[u] > 0), waiting + square * (norms[u] == 0)
    admitted = waiting > policy.PROPORTION * moving
    for u in range(units.length()):
        free = norms[u] > 0
        for t in range(units.size(u) if units.size(u) == 1 or not free else 0):
            method.direction[units.member(u, t)] *= free
            method.scaled[units.member(u, t)] *= free | admitted
    return worst


@inlined
def _next_direction(method: Conjugate) -> None:
    """Hestenes and Stiefel's update, or a restart if successive gradients are far from orthogonal."""
    gradient, previous, scaled, direction = method.gradient, method.previous, method.scaled, method.direction
    square = overlap = curvature = 0.0
    for q in range(len(direction)):
        square, overlap = square + scaled[q] * gradient[q], overlap + scaled[q] * previous[q]
        curvature += direction[q] * (previous[q] - gradient[q])
    conjugate = curvature > 0 and abs(overlap) < policy.RELAPSE * square
    momentum = (square - overlap) / curvature if conjugate else 0.0
    for q in range(len(direction)):
        direction[q], previous[q] = scaled[q] + momentum * direction[q], gradient[q]


@inlined
def _line_search(method: Conjugate, descent: Descent, lam: float) -> bool:
    """Step to the lowest point along `direction`, stopping units at zero. False if that had to be cut short."""
    units, coef, trial = descent.units, descent.coef, descent.trial
    direction, image, norms, aligned = method.direction, method.image, method.norms, method.aligned
    move_from_zero(image, direction)
    penalty_curvature = 0.0
    for u in range(units.length()):
        curvature, aligned[u] = along(descent, u, norms[u], direction, lam)
        penalty_curvature += curvature
    step = _exact_step(method, penalty_curvature)
    if not 0 < step < np.inf:
        return False
    _add(coef, step, direction, trial)
    extra, stopped = 0.0, False
    for u in range(units.length()):
        extra += extra_curvature(descent, u, norms[u], direction, lam, step, aligned[u])
        if (-step * aligned[u] >= norms[u] ** 2) & (norms[u] > 0) and units.stops(u, lam):
            stopped = True
            for t in range(units.size(u)):
                q = units.member(u, t)
                image.move(q, -trial[q] / step)
                direction[q], trial[q] = -coef[q] / step, 0.0
    best = _exact_step(method, penalty_curvature + extra) if stopped or extra > 0 else step
    whole = policy.SHORTFALL * step < best
    if not whole:
        step = best
        _add(coef, step, direction, trial)
    copy_into(coef, trial)
    add_state(descent.model, step, image.state)
    return whole


@inlined
def _exact_step(method: Conjugate, penalty_curvature: float) -> float:
    descending = 0.0
    for q in range(len(method.direction)):
        descending += method.direction[q] * method.gradient[q]
    curvature: float = method.image.energy(method.direction) + penalty_curvature
    return descending / curvature if descending > 0 and curvature > 0 else 0.0


@inlined
def _add(start: Floats, step: float, direction: Floats, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = start[i] + step * direction[i]
