"""What a loss is: a function of η, with its gradient, curvature and conjugate."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ..arrays import TINY, Floats, as_finite
from ..jit import kernel
from .hessian import Hessian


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
        """A nearby residual that sums to zero in each task, inside the domain of the conjugate."""
        balanced = np.empty(residual.shape)
        mix_with_constant(self.targets, self.weights, residual, balanced)
        return balanced


@kernel
def mix_with_constant(targets: Floats, weights: Floats, residual: Floats, out: Floats) -> None:
    """Balance by mixing the fitted means with a constant one, as little as keeps that constant positive."""
    mix = 0.0
    for k in range(len(targets)):
        wanted = excess = 0.0
        for i in range(len(weights)):
            wanted, excess = wanted + targets[k, i] * weights[i], excess + residual[k, i]
        mix = max(mix, excess / (excess - wanted - TINY))
    for k in range(len(targets)):
        constant = 0.0
        for i in range(len(weights)):
            out[k, i] = residual[k, i] + mix * (targets[k, i] * weights[i] - residual[k, i])
            constant += out[k, i]
        for i in range(len(weights)):
            out[k, i] -= constant * weights[i]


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
