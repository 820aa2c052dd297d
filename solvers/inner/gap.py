"""How far a least-squares iterate is from its goal, judged from correlations alone."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel, kernel_type
from ...problems.penalties.separable import largest_entry, total_cost, total_surplus, worst_breach


@kernel_type
class Gap(NamedTuple):
    """The relative duality gap."""

    origin: Floats
    null_value: float
    scale: float
    power: float  # the KKT breach goes as this power of the gap

    def error(self, units: Any, coef: Floats, correlations: Floats, lam: float) -> float:
        return quadratic_gap(units, coef, correlations, self.origin, self.null_value, lam) / self.scale

    def breach_for(self, error: float, coef: Floats) -> float:
        return self.breach_ratio(error) * self.scale / _absolute_sum(coef)

    def breach_ratio(self, error_ratio: float) -> float:
        return error_ratio**self.power  # type: ignore[no-any-return]


@kernel_type
class Stationarity(NamedTuple):
    """The worst KKT breach: relative to `kkt_scale` or, given the objective's `scale`, as an estimate of the gap."""

    kkt_scale: float
    scale: float

    def error(self, units: Any, coef: Floats, correlations: Floats, lam: float) -> float:
        return worst_breach(units, coef, correlations, lam) / self.breach_for(1.0, coef)

    def breach_for(self, error: float, coef: Floats) -> float:
        size = _absolute_sum(coef)
        return error * (self.scale / size if self.scale * size > 0 else self.kkt_scale)

    def breach_ratio(self, error_ratio: float) -> float:
        return error_ratio


@kernel
def _absolute_sum(coef: Floats) -> float:
    total = 0.0
    for q in range(len(coef)):
        total += abs(coef[q])
    return total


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
    surplus = total_surplus(units, correlations, 1.0, lam)
    gap = cost - aligned + surplus
    if (
        norm > lam
    ):  # shrinking makes the conjugate zero; without that it is infinite, unless there is a surplus
        shrink = lam / norm
        gap = min((1 - shrink) ** 2 * loss + cost - shrink * aligned, gap if surplus > 0 else math.inf)
    return max(gap, 0.0)


@kernel
def relate(
    gaps: Floats, scale: float, tol: float, coef: Floats, columns: Ints, curvatures: Floats, means: Floats
) -> None:
    """Make the gaps relative, or NaN if the rounding of a Gram matrix or of running sums could be hiding them."""
    reach = size = largest = 0.0
    for q, j in enumerate(columns):
        norm = math.sqrt(curvatures[j] + means[j] ** 2)
        for k in range(coef.shape[1]):
            reach, size, largest = reach + abs(coef[q, k]) * norm, size + abs(coef[q, k]), max(largest, norm)
    for i in range(len(gaps)):
        gaps[i] = gaps[i] / scale if 1e-15 * reach * size * largest < 0.01 * tol * scale else np.nan
