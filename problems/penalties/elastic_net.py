"""Σ w_j·(a·|β_j| + (1 − a)/2·β_j²): the lasso at a = 1 and ridge at a = 0."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints, Mask, as_floats, as_number, as_weights
from ..jit import kernel_type
from .base import Penalty, Term
from .separable import Separable, highest_score

# No λ makes ridge zero; like glmnet, start its path where this much l1 would.
RIDGE_L1_RATIO = 1e-3


@dataclass(frozen=True)
class L1(Penalty):
    name = "l1"
    weights: ArrayLike | None = None
    positive: bool = False

    def bind(self, p: int, tasks: int) -> Term:
        return _bind(1.0, self.weights, self.positive, p, tasks)


@dataclass(frozen=True)
class ElasticNet(Penalty):
    name = "elastic_net"
    l1_ratio: float = 0.5
    weights: ArrayLike | None = None
    positive: bool = False

    def __post_init__(self) -> None:
        as_number(self.l1_ratio, "l1_ratio", high=1)

    def bind(self, p: int, tasks: int) -> Term:
        return _bind(float(self.l1_ratio), self.weights, self.positive, p, tasks)


def _bind(l1_ratio: float, weights: ArrayLike | None, positive: bool, p: int, tasks: int) -> Term:
    left_out = None
    if weights is None:
        flat = np.ones(p * tasks)
    else:
        given = as_floats(weights, "the penalty's weights")
        if (
            infinite := given == np.inf
        ).any():  # those columns are read as zeros, so any finite weight serves
            given, left_out = np.where(infinite, 1.0, given), infinite
        flat = as_weights(given, "the penalty's weights", p, "column").repeat(tasks)
    signs = np.ones(p * tasks, bool) if positive else np.zeros(p * tasks, bool)
    return NetTerm(NetUnits(flat, signs, l1_ratio, 1 - l1_ratio), tasks, left_out)


@kernel_type
class NetUnits(NamedTuple):
    weights: Floats
    positive: Mask
    l1: float
    l2: float

    def length(self) -> int:
        return len(self.weights)

    def size(self, u: int) -> int:
        return 1

    def member(self, u: int, t: int) -> int:
        return u

    def pull(self, u: int, correlation: float) -> float:
        """How hard a correlation draws the coefficient from zero, in a direction that it may take."""
        return max(correlation, 0.0) if self.positive[u] else math.fabs(correlation)

    def value(self, u: int, coef: Floats, lam: float) -> float:
        b = coef[u]
        value: float = lam * self.weights[u] * (self.l1 * math.fabs(b) + 0.5 * self.l2 * b * b)
        return np.inf if self.positive[u] & (b < 0) else value

    def prox(self, u: int, point: Floats, lam: float, curvature: float) -> None:
        rate = lam * self.weights[u] / curvature
        size = max(self.pull(u, point[u]) - rate * self.l1, 0.0)
        point[u] = math.copysign(size / (1 + rate * self.l2), point[u]) if size > 0 else 0.0

    def score(self, u: int, correlations: Floats, slack: float) -> float:
        pull = (correlations[u] if self.positive[u] else math.fabs(correlations[u])) + slack
        return pull / (self.weights[u] * self.l1) if (pull > 0) & (self.weights[u] > 0) else 0.0

    def violation(self, u: int, coef: Floats, correlations: Floats, lam: float) -> float:
        b, rate = coef[u], lam * self.weights[u]
        held = max(self.pull(u, correlations[u]) - rate * self.l1, 0.0)
        moving = math.fabs(correlations[u] - rate * (math.copysign(self.l1, b) + self.l2 * b))
        violation: float = held * (b == 0) + moving * (b != 0)  # a branch would not vectorise
        return violation

    def conjugate(self, u: int, correlations: Floats, scale: float, lam: float) -> float:
        rate = lam * self.weights[u]
        excess = max(scale * self.pull(u, correlations[u]) - rate * self.l1, 0.0)
        # The excess is not squared by itself, since in extreme units that would leave the range of float64.
        return 0.5 * (excess / math.sqrt(rate * self.l2)) ** 2 if rate * self.l2 > 0 else 0.0

    def radial(self, u: int, norm: float, lam: float) -> tuple[float, float]:
        rate = lam * self.weights[u]
        return rate * (self.l1 + self.l2 * norm), rate * self.l2

    def stops(self, u: int, lam: float) -> bool:
        stops: bool = self.positive[u] or lam * self.weights[u] * self.l1 > 0
        return stops


class NetTerm(Separable):
    units: NetUnits
    radial, takes_any_units = True, True

    def __init__(self, units: NetUnits, tasks: int, left_out: Mask | None = None) -> None:
        self.units, self.tasks, self.smooth_dual, self.left_out = units, tasks, units.l2 > 0, left_out

    def value(self, coef: Floats, lam: float) -> float:
        if self.left_out is not None and coef[self.left_out].any():
            return math.inf
        return super().value(coef, lam)

    def prox(self, point: Floats, lam: float, step: float) -> Floats:
        out = super().prox(point, lam, step)
        if self.left_out is not None:
            out[self.left_out] = 0.0
        return out

    def _select(self, units: Ints) -> NetUnits:
        weights, positive, l1, l2 = self.units
        return NetUnits(weights[units], positive[units], l1, l2)

    def _after_free(self, count: int) -> NetUnits:
        weights, positive, l1, l2 = self.units
        free, either_sign = np.zeros(count), np.zeros(count, bool)
        return NetUnits(np.concatenate([free, weights]), np.concatenate([either_sign, positive]), l1, l2)

    def sets_zeros(self) -> bool:
        return bool(self.units.l1 > 0)

    def has_free_directions(self) -> bool:
        return bool(self.units.weights[self.units.weights.argmin()] == 0)  # the quickest test that NumPy has

    def must_vanish(self, coef: Floats, correlations: Floats, lam: float) -> Mask | None:
        weights, positive, _, _ = self.units
        if lam > 0 and not self.has_free_directions():
            return None
        held = positive & (coef.ravel() == 0) & (correlations.ravel() <= 0)
        free: Mask = (lam * weights == 0) & ~held
        return free.reshape(coef.shape)

    def lambda_max(self, correlations: Floats) -> float:
        units = self.units if self.units.l1 else self.units._replace(l1=RIDGE_L1_RATIO)
        return highest_score(units, correlations.ravel())
