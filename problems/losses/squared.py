"""½‖y − η‖² for each row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import TINY, Array, Floats, Ints, Mask
from ..jit import kernel, kernel_type
from .base import DataFit, Loss, as_numbers
from .compiled import CompiledFit
from .hessian import Diagonal


@dataclass(frozen=True)
class Squared(Loss):
    """Least squares. `observed`, a mask shaped like y, leaves the other entries out."""

    name = "squared"
    observed: ArrayLike | None = None

    def bind(self, y: Array, weights: Floats) -> DataFit:
        y = as_numbers(y, self.name)
        if y.ndim > 2 or y.size == 0:
            raise ValueError(f"y must be a vector, or a matrix with a column per task, not shape {y.shape}")
        if self.observed is None:
            return SquaredFit(y, weights, None)
        if np.shape(self.observed) != y.shape:
            raise ValueError(f"observed has shape {np.shape(self.observed)}, but y has shape {y.shape}")
        return SquaredFit(y, weights, np.asarray(self.observed, bool))


class SquaredFit(CompiledFit):
    smoothness, of_difference = 1.0, True

    def __init__(self, y: Floats, weights: Floats, observed: Mask | None) -> None:
        super().__init__(y.T, weights)
        self.y, self.matrix_valued, self.least_squares = y, y.ndim == 2, observed is None
        self.entry_weights = self.shares = weights[None]  # the shares are of each task's weight
        if observed is not None:
            self.entry_weights = np.array(observed.T, order="C", ndmin=2) * weights  # bytes transpose faster
            self.shares = self.entry_weights / (self.entry_weights.sum(axis=1, keepdims=True) + TINY)

    def formulas(self) -> SquaredFormulas:
        return SquaredFormulas(self.targets, self.entry_weights, self.shares)

    def predictor_for(self, residual: Floats, near: Floats) -> Floats:
        return self.targets - np.where(self.entry_weights > 0, residual / (self.entry_weights + TINY), 0.0)

    def absorb_intercept(self) -> Floats:
        offset = self.null_intercept()
        self.targets -= offset[:, None]
        return offset

    def null_intercept(self) -> Floats:
        means = np.empty(self.tasks)
        _fill_means(self.targets, self.shares, self.shares.argmax(axis=1), means)
        return means


@kernel
def _fill_means(y: Floats, shares: Floats, heaviest: Ints, out: Floats) -> None:
    """Averaging about the heaviest row makes a constant y exact."""
    for k in range(len(y)):
        weights, reference, total = shares[k % len(shares)], y[k, heaviest[k % len(shares)]], 0.0
        for i in range(len(weights)):
            total += weights[i] * (y[k, i] - reference)
        out[k] = reference + total


@kernel_type
class SquaredFormulas(NamedTuple):
    y: Floats
    weights: Floats  # a row per task, or one for all
    shares: Floats

    def evaluate(self, eta: Floats, residual: Floats) -> float:
        value = 0.0
        for k in range(len(eta)):
            weights = self.weights[k % len(self.weights)]
            for i in range(len(weights)):
                error = self.y[k, i] - eta[k, i]
                residual[k, i] = weights[i] * error
                value += residual[k, i] * error
        return 0.5 * value

    def curve(self, eta: Floats, residual: Floats, curvature: Diagonal) -> None:
        for k in range(len(eta)):
            weights = self.weights[k % len(self.weights)]
            for i in range(len(weights)):
                curvature.diagonal[k, i] = weights[i]

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        total = 0.0
        for k in range(len(eta)):
            weights = self.weights[k % len(self.weights)]
            for i in range(len(weights)):
                error = residual[k, i] / (weights[i] + TINY)
                total += residual[k, i] * (self.y[k, i] - 0.5 * shrink * error)
        return shrink * total

    def balance(self, residual: Floats, out: Floats) -> None:
        for k in range(len(residual)):
            shares, excess = self.shares[k % len(self.shares)], 0.0
            for i in range(len(shares)):
                excess += residual[k, i]
            for i in range(len(shares)):
                out[k, i] = residual[k, i] - excess * shares[i]
