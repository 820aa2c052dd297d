"""The active-set method along a path, where each solution foretells the next.

An elastic net's ridge changes with λ, and a new ridge needs a new factor. So the factor's ridge μ is kept while
it is near the true one, ν, and the difference is linearised about a guess of β: b becomes b + (μ − ν)·guess.
"""

import math

from ....problems.arrays import Floats, Mask
from ....problems.jit import kernel
from ....problems.penalties.elastic_net import NetUnits
from ..gap import quadratic_gap
from .active_set import NORMS, SPARE, Factor, excess_of, settle

RIDGE_DRIFT = 1.3  # how far μ may be from ν, as a ratio
CHEAP_FACTOR = 48  # up to this order, factoring again costs less than correcting
CORRECTIONS = 4


@kernel
def solve_along(
    gram: Floats,
    missing: Mask,
    curvatures: Floats,
    origin: Floats,
    null_value: float,
    units: NetUnits,
    goal: float,
    factor: Factor,
    coef: Floats,
    correlations: Floats,
    lams: Floats,
    coefs: Floats,
    gaps: Floats,
) -> int:
    """Solve at each λ in turn, from `coef`, into a row of `coefs` and `gaps`; `goal` is the gap to reach.

    Returns how many λ it finished before a column entered whose row of `gram` is `missing` (which may be empty).
    """
    norms, former, shifted = factor.vectors[NORMS], factor.vectors[SPARE], factor.vectors[SPARE + 1]
    for j in range(len(coef)):
        norms[j] = 0.0 if len(missing) and missing[j] else math.sqrt(curvatures[j])
    for i, lam in enumerate(lams):
        stride = 0.0
        if i > 1 and lams[i - 1] != lams[i - 2]:
            stride = (lam - lams[i - 1]) / (lams[i - 1] - lams[i - 2])
        for j in range(len(coef) if i else 0):
            now = correlations[j]
            correlations[j], former[j] = now + stride * (now - former[j]) if stride else now, now
        true_ridge, ridge = lam * units.l2, factor.held[1]
        if factor.held[0] <= CHEAP_FACTOR or goal == 0:
            ridge = true_ridge
        elif not true_ridge / RIDGE_DRIFT <= ridge <= true_ridge * RIDGE_DRIFT:
            ridge = max(true_ridge / RIDGE_DRIFT, lams[-1] * units.l2)
        for attempt in range(CORRECTIONS + 1):
            ridge = ridge if attempt < CORRECTIONS else true_ridge
            exact, first = ridge == true_ridge, attempt == 0 and stride != 0
            for j in range(0 if exact else len(coef)):
                guess = coef[j] + (stride * (coef[j] - coefs[i - 2, j]) if first else 0.0)
                shifted[j] = origin[j] + (ridge - true_ridge) * units.weights[j] * guess * (
                    guess * coef[j] > 0
                )
            settle(gram, origin if exact else shifted, units, lam, ridge, factor, coef, correlations, first)
            for j in range(0 if exact else len(coef)):
                correlations[j] += origin[j] - shifted[j]
            if _needs_a_row(missing, curvatures, units, lam, correlations):
                return i
            gaps[i] = quadratic_gap(units, coef, correlations, origin, null_value, lam)
            if exact or gaps[i] <= goal:
                break
        for j in range(len(coef)):
            coefs[i, j] = coef[j]
    return len(lams)


@kernel
def _needs_a_row(
    missing: Mask, curvatures: Floats, units: NetUnits, lam: float, correlations: Floats
) -> bool:
    needed = False
    for j in range(len(missing)):
        needed |= missing[j] & (curvatures[j] > 0) & (excess_of(units, j, correlations[j], lam) > 0)
    return needed
