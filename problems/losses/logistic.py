"""log(1 + e^η) − yη for each row, the larger label being 1."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..jit import kernel
from .base import DataFit, Hessian, Loss, as_labels


@dataclass(frozen=True)
class Logistic(Loss):
    name = "logistic"

    def bind(self, y: Any, weights: Floats) -> DataFit:
        classes, codes = as_labels(y, weights, self.name)
        if len(classes) > 2:
            raise ValueError(f"y has {len(classes)} classes; the logistic loss takes two (see multinomial)")
        fit = LogisticFit(codes, weights)
        fit.y, fit.classes = codes, classes
        return fit


class LogisticFit(DataFit):
    smoothness = 0.25

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        # NumPy's exp and log are vectorised, and numba's are not.
        odds = np.exp(-np.abs(eta))
        residual = np.log1p(odds)
        return _finish(self.targets, self.weights, eta, odds, residual), residual

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        diagonal = np.empty_like(residual)
        _curvature(self.weights, residual, diagonal)
        return Hessian(diagonal)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        miss = np.abs(residual[0]) * (shrink / (self.weights + 1e-300))
        return entropy(miss, self.weights) + entropy(1 - miss, self.weights)

    def null_intercept(self) -> Floats:
        return np.log(self.targets @ self.weights) - np.log((1 - self.targets) @ self.weights)

    def balanced(self, residual: Floats) -> Floats:
        balanced = np.empty_like(residual)
        _shrink_heavier_class(residual[0], balanced[0])
        return balanced


def entropy(probabilities: Floats, weights: Floats) -> float:
    return -float(np.vdot(probabilities * weights, np.log(np.maximum(probabilities, 1e-300))))


@kernel
def _finish(y: Floats, weights: Floats, eta: Floats, odds: Floats, out: Floats) -> float:
    """`out` comes in as log(1 + odds) and leaves as the residual."""
    value = 0.0
    for i in range(len(weights)):
        sign = 2 * y[0, i] - 1
        margin = sign * eta[0, i]
        value += weights[i] * (out[0, i] + max(-margin, 0.0))
        out[0, i] = weights[i] * sign * (odds[0, i] if margin > 0 else 1.0) / (1 + odds[0, i])
    return value


@kernel
def _curvature(weights: Floats, residual: Floats, out: Floats) -> None:
    for i in range(len(weights)):
        miss = math.fabs(residual[0, i])
        out[0, i] = miss * max(1 - miss / (weights[i] + 1e-300), 1e-10)


@kernel
def _shrink_heavier_class(residual: Floats, out: Floats) -> None:
    above = below = 1e-300
    for i in range(len(residual)):
        above += max(residual[i], 0.0)
        below += max(-residual[i], 0.0)
    up, down = min(1.0, below / above), min(1.0, above / below)
    for i in range(len(residual)):
        out[i] = residual[i] * (up if residual[i] > 0 else down)
