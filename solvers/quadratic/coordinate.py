"""The one (block) coordinate update, which every coordinate method applies in its own order."""

import math
from typing import NamedTuple, cast

import numpy as np

from ...problems.arrays import TINY, Floats, Ints, unsigned
from ...problems.jit import kernel, kernel_type
from ...problems.memory import copy_into
from ...problems.penalties.group import GroupUnits
from ...problems.penalties.separable import Units
from .models import Model, add_state, move_from_zero

NONE_KNOWN = np.empty(0)


@kernel_type
class Descent(NamedTuple):
    model: Model
    units: Units
    diagonal: Floats  # of the Hessian
    curvatures: Floats  # a diagonal that bounds each unit's block of the Hessian
    coef: Floats
    trial: Floats  # scratch, equal to `coef` between updates
    correlations: Floats  # each coefficient's correlation when it was last looked at

    def update(self, u: int, lam: float) -> float:
        """A proximal step on unit u, exact if it is one coefficient. Returns its KKT violation before the step."""
        units, coef, trial = self.units, self.coef, self.trial
        largest = 0.0
        for t in range(units.size(u)):
            q = units.member(u, t)
            self.correlations[q] = self.model.correlation(q) if self.curvatures[q] > 0 else 0.0
            largest = max(largest, self.curvatures[q])
        violation: float = units.violation(u, coef, self.correlations, lam)
        if violation == 0 or largest == 0:
            return 0.0
        for t in range(units.size(u)):
            q = units.member(u, t)
            trial[q] = coef[q] + self.correlations[q] * (1 / (self.curvatures[q] + TINY))
        units.prox(u, trial, lam, largest)
        for t in range(units.size(u)):
            q = units.member(u, t)
            if trial[q] != coef[q]:
                self.model.move(q, trial[q] - coef[q])
                coef[q] = trial[q]
        return violation

    def resume(self, state_at_zero: Floats) -> None:
        """Bring the model to `coef`, wherever that now is, from its state at zero."""
        copy_into(self.trial, self.coef)
        move_from_zero(self.model, self.coef)
        add_state(self.model, 1.0, state_at_zero)


def descent_on(
    model: Model, units: Units, diagonal: Floats, coef: Floats, known: Floats = NONE_KNOWN
) -> Descent:
    """`known` holds the first few curvatures, from an earlier descent that began with the same units."""
    curvatures, correlations = diagonal, np.empty(len(coef))
    if units.length() != len(coef):
        curvatures = np.empty(len(coef))
        _dominate_blocks(model, units, diagonal, known, correlations, curvatures)
        units = cast(GroupUnits, units)._replace(metric=curvatures)
    return Descent(model, units, diagonal, curvatures, coef, coef.copy(), correlations)


@kernel
def _dominate_blocks(
    model: Model, units: Units, diagonal: Floats, known: Floats, norms: Floats, out: Floats
) -> None:
    """Raise the diagonal until it bounds each block, by Gershgorin's theorem on the columns' correlations."""
    for q in range(len(out)):
        out[q] = known[q] if q < len(known) else max(diagonal[q], 0.0)
        norms[q] = math.sqrt(out[q])
    for u in range(units.length()):
        for s in range(units.size(u) if units.member(u, 0) >= len(known) else 0):
            for t in range(s):
                q, r = units.member(u, s), units.member(u, t)
                if norms[q] > 0 and norms[r] > 0:
                    overlap = math.fabs(model.overlap(q, r))
                    out[q] += overlap * norms[q] / norms[r]
                    out[r] += overlap * norms[r] / norms[q]


@kernel
def sweep(descent: Descent, lam: float, order: Ints) -> float:
    """Update the units in `order`; returns the worst violation met on the way."""
    worst = 0.0
    for place in range(len(order)):
        worst = max(worst, descent.update(unsigned(order[place]), lam))
    return worst
