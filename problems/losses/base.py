"""What a loss is: a function of η, with its gradient, curvature and conjugate.

η and the residual, which is minus the gradient in η, are (tasks, n) arrays. Each loss supplies its formulas as a
kernel type, which may remember things about the η that it last evaluated:

    evaluate(eta, residual)            fills in the residual, and returns the value
    curve(eta, residual, curvature)    fills in the curvature at the last η
    dual(eta, residual, shrink)        a lower bound on minus the conjugate at −shrink·residual, where that is
                                       the (balanced) residual of the last η
    balance(residual, out)             a nearby residual that sums to zero in each task, inside the domain of
                                       the conjugate
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ..arrays import Floats, as_finite
from ..jit import inlined, kernel
from .hessian import Diagonal, Hessian

TINY = 1e-300  # keeps a divisor, or the argument of a logarithm, from zero


class DataFit(ABC):
    """A loss bound to its response. Values are measured above `infimum`, where they keep their digits."""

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
    def formulas(self, eta: Floats | None = None) -> Any:
        """The kernel type, with scratch space of its own; as if it had last evaluated `eta`."""

    def empty_curvature(self) -> Any:
        return Diagonal(np.empty(self.targets.shape))

    @abstractmethod
    def null_intercept(self) -> Floats:
        """The best intercept when β = 0."""

    def absorb_offset(self) -> Floats:
        """Move what can be moved of the intercept out of y, where an offset would cost digits."""
        return np.zeros(self.tasks)

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        """The value and the residual."""
        residual = np.empty(eta.shape)
        return evaluate(self.formulas(), np.ascontiguousarray(eta), residual), residual

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        curvature = self.empty_curvature()
        curve(self.formulas(eta), eta, residual, curvature)
        return Hessian(curvature)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        return dual(self.formulas(eta), eta, residual, shrink)

    def balanced(self, residual: Floats) -> Floats:
        balanced = np.empty(residual.shape)
        balance(self.formulas(), residual, balanced)
        return balanced


@kernel
def evaluate(formulas: Any, eta: Floats, residual: Floats) -> float:
    return formulas.evaluate(eta, residual)  # type: ignore[no-any-return]


@kernel
def curve(formulas: Any, eta: Floats, residual: Floats, curvature: Any) -> None:
    formulas.curve(eta, residual, curvature)


@kernel
def dual(formulas: Any, eta: Floats, residual: Floats, shrink: float) -> float:
    return formulas.dual(eta, residual, shrink)  # type: ignore[no-any-return]


@kernel
def balance(formulas: Any, residual: Floats, out: Floats) -> None:
    formulas.balance(residual, out)


@inlined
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
