"""The one (block) coordinate update, which every coordinate method applies in its own order."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel, kernel_type


@kernel_type
class Descent(NamedTuple):
    model: Any
    units: Any
    diagonal: Floats  # of the Hessian
    curvatures: Floats  # for each unit, a bound on its block of the Hessian
    coef: Floats
    trial: Floats  # scratch, equal to `coef` between updates
    seen: Floats  # each coefficient's correlation when it was last looked at

    def update(self, u: int, lam: float) -> float:
        """A proximal step on unit u, exact if it is one coefficient. Returns its KKT breach before the step."""
        units, coef, trial = self.units, self.coef, self.trial
        if self.curvatures[u] <= 0:
            return 0.0
        for t in range(units.size(u)):
            q = units.member(u, t)
            self.seen[q] = self.model.correlation(q)
        breach: float = units.breach(u, coef, self.seen, lam)
        if breach == 0:
            return breach
        for t in range(units.size(u)):
            q = units.member(u, t)
            trial[q] = coef[q] + self.seen[q] / self.curvatures[u]
        units.shrink(u, trial, lam, self.curvatures[u])
        for t in range(units.size(u)):
            q = units.member(u, t)
            if trial[q] != coef[q]:
                self.model.move(q, trial[q] - coef[q])
                coef[q] = trial[q]
        return breach


def descent_on(model: Any, units: Any, diagonal: Floats, coef: Floats) -> Descent:
    curvatures = diagonal
    if units.length() != len(coef):
        curvatures = np.empty(units.length())
        _block_curvatures(model, units, diagonal, curvatures)
    elif hasattr(units, "members"):
        curvatures = diagonal[units.members]
    return Descent(model, units, diagonal, curvatures, coef, coef.copy(), np.zeros(len(coef)))


@kernel
def _block_curvatures(model: Any, units: Any, diagonal: Floats, out: Floats) -> None:
    """Gershgorin's bound on each block's largest eigenvalue."""
    for u in range(len(out)):
        out[u] = 0.0
        for s in range(units.size(u)):
            q = units.member(u, s)
            total = diagonal[q]
            for t in range(units.size(u)):
                if t != s and total > 0:
                    total += math.fabs(model.cross(q, units.member(u, t)))
            out[u] = max(out[u], total)


@kernel
def sweep(descent: Descent, lam: float, order: Ints) -> float:
    """Update the units in `order`; returns the worst breach met on the way."""
    worst = 0.0
    for u in order:
        worst = max(worst, descent.update(u, lam))
    return worst
