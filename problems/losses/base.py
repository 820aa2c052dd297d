"""What a loss is: a function of η, with its gradient, curvature and conjugate."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..arrays import Floats, Ints, as_finite
from ..designs import Design


@dataclass
class Hessian:
    """The second derivative of a loss in η. This one is diagonal; a subclass subtracts a coupling."""

    diagonal: Floats
    splits_by_row: ClassVar[bool] = True  # whether `by_row` is exact

    def gram(self, design: Design, columns: Ints, tasks: Ints) -> Floats:
        """The Hessian in the coefficients (columns[q], tasks[q]) of the stored columns."""
        roots = np.sqrt(self.diagonal)
        if len(roots) == 1:
            return design.scaled_gram(columns, tasks, roots)
        gram = np.zeros((len(columns), len(columns)))
        for task in np.unique(tasks):
            own = np.flatnonzero(tasks == task)
            gram[own[:, None], own] = design.scaled_gram(columns[own], tasks[own], roots)
        return gram

    def by_row(self) -> tuple[Floats, Floats | None]:
        """(d, q) such that diag(d) − d·qᵀ, for each row of X, is the Hessian or bounds it above."""
        return self.diagonal, None


class DataFit(ABC):
    """A loss bound to its response. Values are measured above `infimum`, where they keep their digits.

    η and the residual, which is minus the gradient in η, are (tasks, n) arrays.
    """

    y: Floats  # as users and solvers see it
    classes: Any = None
    infimum = 0.0
    smoothness: float | None = None  # a bound on each row's curvature, if there is one
    least_squares = False  # whether every task is least squares with the same row weights
    matrix_valued = False  # whether β is a matrix

    def __init__(self, targets: Floats, weights: Floats) -> None:
        self.targets, self.weights = np.array(targets, order="C", ndmin=2), weights
        self.tasks = len(self.targets)

    @abstractmethod
    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        """The value and the residual."""

    @abstractmethod
    def hessian(self, eta: Floats, residual: Floats) -> Hessian: ...

    @abstractmethod
    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        """A lower bound on minus the conjugate at −shrink·residual, the (balanced) residual of η."""

    @abstractmethod
    def null_intercept(self) -> Floats:
        """The best intercept when β = 0."""

    def absorb_offset(self) -> Floats:
        """Move what can be moved of the intercept out of y, where an offset would cost digits."""
        return np.zeros(self.tasks)

    def balanced(self, residual: Floats) -> Floats:
        """A nearby residual that sums to zero in each task, inside the domain of the conjugate.

        The fitted means are mixed with a constant one, as little as keeps that constant positive.
        """
        wanted, excess = self.targets @ self.weights, residual.sum(axis=1)
        mix = max(0.0, float((excess / (excess - wanted - 1e-300)).max()))
        fitted = self.targets * self.weights - residual
        balanced: Floats = (
            residual + mix * fitted - (excess + mix * (wanted - excess))[:, None] * self.weights
        )
        return balanced


class Loss(ABC):
    name: ClassVar[str]
    has_intercept: ClassVar[bool] = True

    @abstractmethod
    def bind(self, y: Any, weights: Floats) -> DataFit:
        """Check y. `weights` sum to one."""


def as_vector(y: Any, loss: str) -> Floats:
    y = as_finite(y, "y")
    if y.shape[1:] not in ((), (1,)):
        raise ValueError(f"the {loss} loss needs one value of y per row, not shape {y.shape}")
    return y.ravel()  # type: ignore[no-any-return]


def as_labels(y: Any, weights: Floats, loss: str) -> tuple[Any, Floats]:
    """The sorted classes, and each row's place among them."""
    y = np.asarray(y)
    if y.dtype.kind not in "OUS":
        as_finite(y, "y")
    if y.shape[1:] not in ((), (1,)):
        raise ValueError(f"the {loss} loss needs one label per row, not y of shape {y.shape}")
    try:
        classes = np.unique(y)
    except TypeError:
        raise ValueError("y has missing labels, or mixes text with numbers") from None
    if len(classes) < 2:
        raise ValueError(f"y has one class only ({classes[0]}); the {loss} loss needs at least two")
    codes = classes.searchsorted(y.ravel())
    if not (totals := np.bincount(codes, weights)).all():
        raise ValueError(f"class {classes[totals.argmin()]} has no row with a positive sample_weight")
    return classes, codes.astype(np.float64)
