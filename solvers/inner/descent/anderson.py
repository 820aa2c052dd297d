"""Coordinate descent that cycles over the active units, with Anderson extrapolation.

Active-set cycling follows Friedman, Hastie and Tibshirani (2010), the extrapolation Bertrand and Massias (2021).
"""

import math
from typing import NamedTuple

import numpy as np

from ....problems.arrays import Floats, Ints
from ....problems.jit import inlined, kernel_type
from ....problems.memory import copy_into
from ....problems.penalties.separable import stop_at_zero
from .coordinate import Descent, sweep
from .models import read_correlations

DEPTH = 6  # sweeps combined in one extrapolation
RECHECK = 0.003  # the idle units are swept again once the breach has fallen by this factor


@kernel_type
class Anderson(NamedTuple):
    active_set: bool
    extrapolate: bool
    everything: Ints
    active: Ints
    history: Floats
    system: Floats
    saved_state: Floats

    def minimise(
        self, descent: Descent, lam: float, accuracy: float, sweeps: int, fresh: bool
    ) -> tuple[int, float]:
        order, stored, goal, checking = self.everything, 0, accuracy, True
        made, worst = 0, np.inf
        while made < sweeps:
            made, breach = made + 1, sweep(descent, lam, self.everything if checking else order)
            if checking:
                worst = breach
                if worst <= accuracy:
                    break
                if self.active_set:
                    order = self.active[: _list_active(descent, self.active)]
                    goal = max(accuracy, RECHECK * worst)
            checking = len(order) == len(self.everything) or (breach <= goal and not checking)
            if self.extrapolate:
                copy_into(self.history[stored], descent.coef)
                stored += 1
                if stored > DEPTH:
                    _extrapolate(descent, lam, self)
                    copy_into(self.history[0], descent.coef)
                    stored = 1
        read_correlations(descent.model, descent.seen)
        return made, worst


def anderson_for(descent: Descent, active_set: bool, extrapolate: bool) -> Anderson:
    count = descent.units.length()
    return Anderson(
        active_set,
        extrapolate,
        np.arange(count),
        np.empty(count, np.int64),
        np.empty((DEPTH + 1, len(descent.coef))),
        np.empty((DEPTH, DEPTH + 1)),
        np.empty(descent.model.state.shape),
    )


@inlined
def _list_active(descent: Descent, out: Ints) -> int:
    count = 0
    for u in range(len(out)):
        moved = False
        for t in range(descent.units.size(u)):
            moved |= descent.coef[descent.units.member(u, t)] != 0
        out[count] = u
        count += moved
    return count


@inlined
def _extrapolate(descent: Descent, lam: float, method: Anderson) -> None:
    """Move to the affine combination of the last iterates whose steps cancel best, if that is an improvement."""
    coef, trial, history = descent.coef, descent.trial, method.history
    if not _mixing_weights(history, descent.diagonal, method.system):
        return
    for q in range(len(coef)):
        mixed = coef[q]
        for a in range(DEPTH - 1):
            mixed += method.system[a, DEPTH] * (history[a + 1, q] - coef[q])
        trial[q] = mixed
    stop_at_zero(descent.units, trial, coef)
    _take_if_better(descent, lam, method.saved_state)


@inlined
def _take_if_better(descent: Descent, lam: float, saved_state: Floats) -> bool:
    """Move to `descent.trial` if the objective is lower there; otherwise reset it."""
    model, units, coef, trial, change = descent.model, descent.units, descent.coef, descent.trial, 0.0
    for u in range(units.length()):
        change += units.cost(u, trial, lam) - units.cost(u, coef, lam)
    for k in range(len(model.state)):
        copy_into(saved_state[k], model.state[k])
    for q in range(len(coef)):
        delta = trial[q] - coef[q]
        if delta != 0:
            change += delta * (0.5 * descent.diagonal[q] * delta - model.correlation(q))
            model.move(q, delta)
    if change < 0:
        copy_into(coef, trial)
        return True
    copy_into(trial, coef)
    for k in range(len(model.state)):
        copy_into(model.state[k], saved_state[k])
    return False


@inlined
def _mixing_weights(history: Floats, diagonal: Floats, system: Floats) -> bool:
    """Solve (UᵀU)z = 1 for the steps U, and leave z / Σz in the last column of `system`."""
    for a in range(DEPTH):
        for b in range(a + 1):
            total = 0.0
            for q in range(len(diagonal)):
                total += (
                    diagonal[q] * (history[a + 1, q] - history[a, q]) * (history[b + 1, q] - history[b, q])
                )
            system[a, b] = system[b, a] = total
        system[a, a] *= 1 + 1e-12
        system[a, DEPTH] = 1.0
    for a in range(DEPTH):
        for b in range(DEPTH):
            if b != a:
                factor = system[b, a] / system[a, a]
                for c in range(a, DEPTH + 1):
                    system[b, c] -= factor * system[a, c]
    total = 0.0
    for a in range(DEPTH):
        system[a, DEPTH] /= system[a, a]
        total += system[a, DEPTH]
    for a in range(DEPTH):
        system[a, DEPTH] /= total
    return math.isfinite(total) and total > 0
