"""logsumexp(η) − η_y for each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..designs import Design
from .base import DataFit, Hessian, Loss, as_labels
from .logistic import entropy

MAX_CLASSES = 1000


@dataclass(frozen=True)
class Multinomial(Loss):
    name = "multinomial"

    def bind(self, y: Any, weights: Floats) -> DataFit:
        classes, codes = as_labels(y, weights, self.name)
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes)} classes, past the limit of {MAX_CLASSES}; is it a number?"
            )
        fit = MultinomialFit((np.arange(len(classes))[:, None] == codes).astype(np.float64), weights)
        fit.y, fit.classes = codes, classes
        return fit


@dataclass
class SoftmaxHessian(Hessian):
    """w·(diag(p) − p·pᵀ) for each row."""

    probabilities: Floats

    def gram(self, design: Design, columns: Ints, tasks: Ints) -> Floats:
        coupling = design.scaled_gram(columns, tasks, np.sqrt(self.diagonal * self.probabilities))
        return super().gram(design, columns, tasks) - coupling

    def by_row(self) -> tuple[Floats, Floats | None]:
        return self.diagonal, self.probabilities


class MultinomialFit(DataFit):
    smoothness = 0.5
    matrix_valued = True

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        shifted = eta - eta.max(axis=0)
        odds = np.exp(shifted)
        totals = odds.sum(axis=0)
        weighted = self.targets * self.weights
        value = np.log(totals) @ self.weights - np.vdot(weighted, shifted)
        return float(value), weighted - odds * (self.weights / totals)

    def _probabilities(self, residual: Floats, shrink: float = 1.0) -> Floats:
        return np.maximum(self.targets - residual * (shrink / (self.weights + 1e-300)), 0.0)

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        probabilities = self._probabilities(residual)
        # Slightly less coupling keeps the Hessian definite along the shift common to all classes.
        return SoftmaxHessian(probabilities * self.weights, probabilities * (1 - 1e-9))

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        return entropy(self._probabilities(residual, shrink), self.weights)

    def null_intercept(self) -> Floats:
        logs: Floats = np.log(self.targets @ self.weights)
        return logs - float(logs.mean())
