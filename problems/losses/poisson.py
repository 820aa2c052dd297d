"""e^η − yη for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..jit import kernel
from .base import DataFit, Hessian, Loss, as_vector

LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Poisson(Loss):
    name = "poisson"

    def bind(self, y: Any, weights: Floats) -> DataFit:
        y = as_vector(y, self.name)
        if y.min() < 0:
            raise ValueError(
                f"the poisson loss needs counts, but y is negative ({y.min():g}) at row {y.argmin()}"
            )
        if not y @ weights > 0:
            raise ValueError("every count in y is zero, so the poisson loss has no minimum")
        return PoissonFit(y, weights)


class PoissonFit(DataFit):
    def __init__(self, y: Floats, weights: Floats) -> None:
        super().__init__(y, weights)
        self.y = y
        self.logs = np.log(self.targets + (self.targets == 0))
        self.infimum = float(((self.targets * (1 - self.logs)) @ weights)[0])

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        residual = np.exp(np.minimum(eta, LARGEST_EXPONENT))
        return _finish(self.targets, self.logs, self.weights, eta, residual), residual

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        return Hessian(np.exp(np.minimum(eta, LARGEST_EXPONENT)) * self.weights)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        means = np.maximum(self.targets - residual * (shrink / (self.weights + 1e-300)), 1e-300)
        shortfall = self.targets - means
        rows = shortfall * self.logs - shortfall - means * (np.log(means) - self.logs)
        return float(rows[0] @ self.weights)

    def null_intercept(self) -> Floats:
        return np.log(self.targets @ self.weights)


@kernel
def _finish(y: Floats, logs: Floats, weights: Floats, eta: Floats, out: Floats) -> float:
    """`out` comes in as e^η and leaves as the residual. Returns half the deviance."""
    value, largest = 0.0, 0.0
    for i in range(len(weights)):
        error = y[0, i] - out[0, i]
        value += weights[i] * (y[0, i] * (logs[0, i] - eta[0, i]) - error)
        out[0, i] = weights[i] * error
        largest += (eta[0, i] > LARGEST_EXPONENT) & (weights[i] > 0)
    return np.inf if largest else value
