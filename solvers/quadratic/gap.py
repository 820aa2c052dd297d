"""How far a least-squares iterate is from its goal, judged from its correlations alone."""

import math
from typing import NamedTuple

from ...problems.arrays import Floats
from ...problems.jit import kernel, kernel_type
from ...problems.penalties.separable import (
    Units,
    highest_score,
    total_conjugate,
    total_value,
    worst_violation,
)


@kernel_type
class Gap(NamedTuple):
    """The relative duality gap at the rescaled residual. It is a true gap if the penalty leaves no direction free."""

    xty: Floats  # the correlations at β = 0
    null_value: float
    scale: float
    power: float  # the KKT violation goes as this power of the gap

    def error(self, units: Units, coef: Floats, correlations: Floats, lam: float) -> float:
        aligned = explained = 0.0
        for q in range(len(coef)):
            aligned += correlations[q] * coef[q]
            explained += self.xty[q] * coef[q]
        loss = max(self.null_value - 0.5 * (explained + aligned), 0.0)
        penalty, norm = total_value(units, coef, lam), highest_score(units, correlations)
        conjugate = total_conjugate(units, correlations, 1.0, lam)
        gap = penalty - aligned + conjugate
        if norm > lam:  # rescaling makes the conjugate zero; unscaled, it is infinite or has a finite part
            s = lam / norm
            gap = min((1 - s) * (1 - s) * loss + penalty - s * aligned, gap if conjugate > 0 else math.inf)
        return max(gap, 0.0) / self.scale

    def violation_for(self, error: float, coef: Floats) -> float:
        return math.pow(error, self.power) * self.scale / _absolute_sum(coef)


@kernel_type
class Stationarity(NamedTuple):
    """The worst KKT violation: relative to `kkt_scale` or, given the objective's `scale`, as an estimate of the gap."""

    kkt_scale: float
    scale: float
    power: float = 1.0

    def error(self, units: Units, coef: Floats, correlations: Floats, lam: float) -> float:
        return worst_violation(units, coef, correlations, lam) / self.violation_for(1.0, coef)

    def violation_for(self, error: float, coef: Floats) -> float:
        size = _absolute_sum(coef)
        return error * (self.scale / size if self.scale * size > 0 else self.kkt_scale)


@kernel
def measure(goal: Gap, units: Units, lams: Floats, coefs: Floats, correlations: Floats, out: Floats) -> None:
    """The gap at each λ, from a row of coefficients and a row of correlations."""
    for i in range(len(lams)):
        out[i] = goal.error(units, coefs[i], correlations[i], lams[i])


@kernel
def _absolute_sum(coef: Floats) -> float:
    total = 0.0
    for q in range(len(coef)):
        total += abs(coef[q])
    return total
