"""The duality gap of least squares, from correlations alone."""

from typing import Any

from ...problems.arrays import Floats
from ...problems.jit import kernel
from ...problems.penalties.separable import largest_entry, total_cost, total_surplus


@kernel
def quadratic_gap(
    units: Any, coef: Floats, correlations: Floats, origin: Floats, null_value: float, lam: float
) -> float:
    """Primal − dual at the rescaled residual, where `origin` and `null_value` belong to β = 0.

    It is a true gap only if the penalty leaves no direction free.
    """
    aligned = explained = 0.0
    for q in range(len(coef)):
        aligned += correlations[q] * coef[q]
        explained += origin[q] * coef[q]
    loss = max(null_value - 0.5 * (explained + aligned), 0.0)
    cost, norm = total_cost(units, coef, lam), largest_entry(units, correlations)
    shrink = lam / norm if norm > lam else 1.0
    gap = (1 - shrink) ** 2 * loss + cost - shrink * aligned
    surplus = total_surplus(units, correlations, 1.0, lam)
    if surplus > 0:  # the conjugate is finite: no need to shrink
        gap = min(gap, cost - aligned + surplus)
    return max(gap, 0.0)
