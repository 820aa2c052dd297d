"""Descent along a grid of λ. It stops by KKT violation, and learns what violation gives the gap that is wanted."""

import numpy as np

from ...problems.arrays import Floats
from ...problems.jit import kernel
from ...problems.memory import copy_into
from ...problems.penalties import Separable
from .. import policy
from ..working_set.predictor import Predictor
from .conjugate import Conjugate, conjugate_for
from .coordinate import Descent
from .cycling import Cycling, cycling_for
from .gap import Gap, Stationarity

Method = Cycling | Conjugate


def method_for(descent: Descent, term: Separable, route: policy.Route) -> Method:
    if term.radial and not route.textbook:
        return conjugate_for(descent)
    return cycling_for(descent, route.cycle_active, extrapolate=not route.textbook)


@kernel
def descend(
    method: Method, descent: Descent, lam: float, accuracy: float, sweeps: int, fresh: bool
) -> tuple[int, float]:
    """Go on until no unit violates KKT by more than `accuracy`, or for that many sweeps or steps of like cost.

    Returns how many were made and the worst violation, and leaves `descent.correlations` current. Unless `fresh`,
    this continues the last call, with nothing moved since.
    """
    return method.minimise(descent, lam, accuracy, sweeps, fresh)


@kernel
def descend_along(
    method: Method,
    descent: Descent,
    state_at_zero: Floats,
    predictor: Predictor,
    goal: Gap | Stationarity,
    tol: float,
    strictness: float,
    sweeps: int,
    fresh: bool,
    lams: Floats,
    coefs: Floats,
    errors: Floats,
) -> tuple[int, int, float]:
    """Solve at each λ until one takes more than `sweeps`. Returns the λs done, the sweeps and the new strictness.

    The strictness is the ratio of the violation that gives `tol` to `goal`'s estimate of that violation.
    """
    units, coef, total = descent.units, descent.coef, 0
    for i in range(len(lams)):
        lam, left = lams[i], sweeps
        if fresh:
            predictor.predict(lam, units, coef)
            descent.resume(state_at_zero)
        estimate = min(
            goal.violation_for(tol, coef), policy.LOOSEST * lam * tol**goal.power if lam else np.inf
        )
        accuracy = strictness * estimate
        while True:
            made, worst = method.minimise(descent, lam, accuracy, left, fresh)
            errors[i] = goal.error(units, coef, descent.correlations, lam)
            left, fresh = left - max(made, 1), False
            accuracy = worst * (policy.AIM * tol / max(errors[i], tol / policy.LEAP)) ** goal.power
            if not errors[i] > tol or left <= 0:
                break
        if 0 < accuracy < np.inf and estimate < np.inf:
            strictness = min(max(accuracy / estimate, strictness / policy.LEAP), policy.RELAXING * strictness)
        predictor.record(lam, coef)
        copy_into(coefs[i], coef)
        total, fresh = total + sweeps - left, True
        if not errors[i] <= tol:
            return i, total, strictness
    return len(lams), total, strictness
