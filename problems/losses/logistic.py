"""log(1 + e^η) − yη for each row, the larger label being 1."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, Floats
from ..jit import inlined, kernel_type
from .base import DataFit, Loss, as_labels
from .compiled import CompiledFit
from .elementary import exp, log, log1p
from .hessian import Diagonal
from .nonsmooth import shrink_heavier_side

LEAST_FIT = 1e-10  # a row that is badly wrong keeps this much curvature, which bounds a Newton step


@dataclass(frozen=True)
class Logistic(Loss):
    name = "logistic"

    def bind(self, y: Array, weights: Floats) -> DataFit:
        classes, codes = as_labels(y, weights, self.name)
        if len(classes) > 2:
            raise ValueError(f"y has {len(classes)} classes; the logistic loss takes two (see multinomial)")
        fit = LogisticFit(codes, weights)
        fit.y, fit.classes = codes, classes
        return fit


class LogisticFit(CompiledFit):
    smoothness = 0.25

    def formulas(self) -> LogisticFormulas:
        return LogisticFormulas(self.targets[0], self.weights)

    def predictor_for(self, residual: Floats, near: Floats) -> Floats:
        signs = 2 * self.targets - 1
        misses = np.clip(signs * residual / (self.weights + TINY), TINY, 1 - 1e-16)
        eta: Floats = signs * (np.log1p(-misses) - np.log(misses))
        return eta

    def null_intercept(self) -> Floats:
        return np.log(self.targets @ self.weights) - np.log((1 - self.targets) @ self.weights)


@kernel_type
class LogisticFormulas(NamedTuple):
    y: Floats
    weights: Floats

    def evaluate(self, eta: Floats, residual: Floats) -> float:
        value = 0.0
        for i in range(len(self.y)):  # a loop of its own, since the processor overlaps short ones better
            residual[0, i] = exp(-math.fabs(eta[0, i]))
        for i in range(len(self.y)):
            sign, odds = 2 * self.y[i] - 1, residual[0, i]
            margin = sign * eta[0, i]
            value += self.weights[i] * (log1p(odds) - (0.0 if margin > 0 else margin))
            residual[0, i] = self.weights[i] * sign * (odds if margin > 0 else 1.0) / (1 + odds)
        return value

    def curve(self, eta: Floats, residual: Floats, curvature: Diagonal) -> None:
        for i in range(len(self.y)):
            miss = math.fabs(residual[0, i])
            curvature.diagonal[0, i] = miss * max(1 - miss / (self.weights[i] + TINY), LEAST_FIT)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        total = 0.0
        for i in range(len(self.y)):
            miss = math.fabs(residual[0, i]) * shrink / (self.weights[i] + TINY)
            total += self.weights[i] * (entropy(miss) + entropy(1 - miss))
        return total

    def balance(self, residual: Floats, out: Floats) -> None:
        shrink_heavier_side(residual[0], out[0])


@inlined
def entropy(probability: float) -> float:
    return -probability * log(probability) if probability > TINY else 0.0
