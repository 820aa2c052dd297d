"""A loss whose formulas are a kernel type, so that a solver's whole loop can be compiled around them.

The formulas may remember things about the η that they last evaluated:

    evaluate(eta, residual)            fills in the residual, and returns the value
    curve(eta, residual, curvature)    fills in the curvature at the last η
    dual(eta, residual, shrink)        as `DataFit.dual`, at the last η
    balance(residual, out)             as `DataFit.balanced`
"""

from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..jit import kernel
from .base import DataFit
from .hessian import Diagonal, Hessian


class CompiledFit(DataFit):
    remembers = False

    @abstractmethod
    def formulas(self) -> Any:
        """The kernel type, with scratch space of its own."""

    def _formulas_at(self, eta: Floats) -> Any:
        formulas = self.formulas()
        if self.remembers:
            _evaluate(formulas, eta, np.empty(eta.shape))
        return formulas

    def empty_curvature(self) -> Any:
        return Diagonal(np.empty(self.targets.shape))

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        """The value and the residual."""
        residual = np.empty(eta.shape)
        return _evaluate(self.formulas(), np.ascontiguousarray(eta), residual), residual

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        curvature = self.empty_curvature()
        _curve(self._formulas_at(eta), eta, residual, curvature)
        return Hessian(curvature)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        return _dual(self._formulas_at(eta), eta, residual, shrink)

    def balanced(self, residual: Floats) -> Floats:
        balanced = np.empty(residual.shape)
        _balance(self.formulas(), residual, balanced)
        return balanced


class PlainFormulas(NamedTuple):
    """Any loss in the guise of formulas, for a loop that runs as Python."""

    fit: DataFit

    def evaluate(self, eta: Floats, residual: Floats) -> float:
        value, residual[:] = self.fit.evaluate(eta)
        return value

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        return self.fit.dual(eta, residual, shrink)

    def balance(self, residual: Floats, out: Floats) -> None:
        out[:] = self.fit.balanced(residual)


@kernel
def _evaluate(formulas: Any, eta: Floats, residual: Floats) -> float:
    return formulas.evaluate(eta, residual)  # type: ignore[no-any-return]


@kernel
def _curve(formulas: Any, eta: Floats, residual: Floats, curvature: Any) -> None:
    formulas.curve(eta, residual, curvature)


@kernel
def _dual(formulas: Any, eta: Floats, residual: Floats, shrink: float) -> float:
    return formulas.dual(eta, residual, shrink)  # type: ignore[no-any-return]


@kernel
def _balance(formulas: Any, residual: Floats, out: Floats) -> None:
    formulas.balance(residual, out)
