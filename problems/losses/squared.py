"""½‖y − η‖² for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, as_finite
from .base import DataFit, Hessian, Loss


@dataclass(frozen=True)
class Squared(Loss):
    """Least squares. `observed`, a mask shaped like y, leaves the other entries out."""

    name = "squared"
    observed: Any = None

    def bind(self, y: Any, weights: Floats) -> DataFit:
        y = as_finite(y, "y")
        if y.ndim > 2 or y.size == 0:
            raise ValueError(f"y must be a vector, or a matrix with a column per task, not shape {y.shape}")
        if self.observed is None:
            return SquaredFit(y, weights, None)
        if np.shape(self.observed) != y.shape:
            raise ValueError(f"observed has shape {np.shape(self.observed)}, but y has shape {y.shape}")
        return SquaredFit(y, weights, np.asarray(self.observed, bool))


class SquaredFit(DataFit):
    smoothness = 1.0

    def __init__(self, y: Floats, weights: Floats, observed: Any) -> None:
        super().__init__(y.T, weights)
        self.y, self.matrix_valued, self.least_squares = y, y.ndim == 2, observed is None
        self.entry_weights: Floats = weights
        self.shares: Floats = weights  # of each entry in its task's weight
        if observed is not None:
            self.entry_weights = np.array(observed.T * weights, order="C", ndmin=2)
            self.shares = self.entry_weights / (self.entry_weights.sum(axis=1, keepdims=True) + 1e-300)

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        error = self.targets - eta
        residual = error * self.entry_weights
        return 0.5 * float(np.vdot(residual, error)), residual

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        return Hessian(np.ones_like(eta) * self.entry_weights)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        error = residual / (self.entry_weights + 1e-300)
        return shrink * float(np.vdot(residual, self.targets - 0.5 * shrink * error))

    def absorb_offset(self) -> Floats:
        offset = self.null_intercept()
        self.targets -= offset[:, None]
        return offset

    def null_intercept(self) -> Floats:
        origin = self.targets[:, self.weights.argmax()]  # which makes a constant y exact
        return origin + np.vecdot(self.targets - origin[:, None], self.shares)  # type: ignore[no-any-return]

    def balanced(self, residual: Floats) -> Floats:
        return residual - residual.sum(axis=1, keepdims=True) * self.shares  # type: ignore[no-any-return]
