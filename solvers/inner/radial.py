"""The local shape of a penalty that depends only on each unit's norm N.

With slope s in N, it curves across the unit's own direction e by s·(I − e·eᵀ) ÷ N. A single coefficient has
nothing across it, and the compiler drops the branch that a penalty's units never take.
"""

import math
from typing import Any

import numpy as np

from ...problems.arrays import Floats
from ...problems.jit import inlined
from .coordinate import TINY, Descent


@inlined
def squared_norm(units: Any, u: int, vector: Floats) -> float:
    total = 0.0
    for t in range(units.size(u)):
        total += vector[units.member(u, t)] ** 2
    return total


@inlined
def downhill(descent: Descent, u: int, lam: float, gradient: Floats, scaled: Floats) -> tuple[float, float]:
    """Write unit u's least downhill subgradient, plain and preconditioned. Returns the unit's norm and its.

    The preconditioner is the model's diagonal plus the penalty's Hessian, inverted as by Sherman and Morrison.
    """
    units, coef, seen, diagonal = descent.units, descent.coef, descent.seen, descent.diagonal
    if units.size(u) == 1:
        q = units.member(u, 0)
        norm, breach = math.fabs(coef[q]), units.breach(u, coef, seen, lam) * (diagonal[q] > 0)
        slope, curve = units.radial(u, norm, lam)
        gradient[q] = math.copysign(breach, seen[q] - math.copysign(slope, coef[q]) * (norm > 0))
        scaled[q] = gradient[q] / (diagonal[q] + curve + TINY)
        return norm, breach
    norm = math.sqrt(squared_norm(units, u, coef))
    slope = units.radial(u, norm, lam)[0]
    # A unit at zero leaves it along its correlations, if they outweigh the slope.
    axis, length = (
        (coef, norm) if norm > 0 else (seen, max(math.sqrt(squared_norm(units, u, seen)), slope, TINY))
    )
    inverse, reach = 1 / length, norm if slope > 0 else 1.0
    square = pull = stiffness = 0.0
    for t in range(units.size(u)):
        q = units.member(u, t)
        e, resistance = axis[q] * inverse, diagonal[q] * reach + slope
        g = gradient[q] = seen[q] - slope * e
        h = scaled[q] = 1 / resistance if resistance > 0 else 0.0
        square, pull, stiffness = square + g * g, pull + e * h * g, stiffness + e * e * h * diagonal[q]
    if not (stiffness > 0 or slope == 0) or (norm == 0 and length == slope):
        square = reach = pull = 0.0
    push = slope * inverse * pull / (stiffness + TINY)
    for t in range(units.size(u)):
        q = units.member(u, t)
        scaled[q] *= reach * gradient[q] + push * axis[q]
    return norm, math.sqrt(square)


@inlined
def along(
    descent: Descent, u: int, norm: float, direction: Floats, lam: float, step: float
) -> tuple[float, float]:
    """The mean curvature of unit u's cost over a step along `direction`, and the step at which it passes zero."""
    units, aligned = descent.units, 0.0
    for t in range(units.size(u)):
        aligned += direction[units.member(u, t)] * descent.coef[units.member(u, t)]
    square, (slope, curve) = squared_norm(units, u, direction), units.radial(u, norm, lam)
    bend = curve * square
    if units.size(u) > 1 and norm > 0:
        outward = aligned / norm
        across, end = max(square - outward**2, 0.0), norm + step * outward
        bend += (
            slope * across * (2 / (math.sqrt(end**2 + step**2 * across) + end + TINY) if step else 1 / norm)
        )
    return bend, norm * norm / -aligned if aligned < 0 else np.inf
