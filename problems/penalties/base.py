"""What a penalty is: a value, a prox, and the dual points that it allows."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from ..arrays import Floats, Mask


class Term(ABC):
    """A penalty bound to a shape of β. Coefficients and correlations (Xᵀ·residual) are (p, tasks) arrays."""

    convex = True
    has_prox = True
    smooth_dual = False  # whether the conjugate is finite beyond the ball of `dual_norm`
    takes_any_units = False  # if not, it may square a correlation or a coefficient
    decomposes = False  # whether it is a norm whose value and dual norm are too dear to compute twice
    null_space: Floats | None = None  # unpenalised directions that are not coordinates, a column each
    left_out: Mask | None = None  # columns whose coefficients must be zero at every λ, if there are any

    @abstractmethod
    def value(self, coef: Floats, lam: float) -> float: ...

    @abstractmethod
    def prox(self, point: Floats, lam: float, step: float) -> Floats:
        """The minimiser of step·value + ½‖· − point‖²."""

    @abstractmethod
    def dual_norm(self, correlations: Floats) -> float:
        """The least λ at which zero is optimal, unpenalised directions aside."""

    def conjugate(self, correlations: Floats, lam: float) -> float:
        """Its finite part: `dual_norm` and `must_vanish` see to the rest."""
        return 0.0

    def nearest_to_zero(self, p: int, tasks: int) -> Floats:
        """A feasible point to start from."""
        return np.zeros((p, tasks))

    def sets_zeros(self) -> bool:
        """Whether columns leave zero each at a λ of its own, so that those at zero can be left out."""
        return False

    def has_free_directions(self) -> bool:
        return self.null_space is not None

    def must_vanish(self, coef: Floats, correlations: Floats, lam: float) -> Mask | None:
        """Coordinates whose correlation no shrinking makes feasible."""
        return np.ones(coef.shape, bool) if lam == 0 else None

    def violation(self, coef: Floats, correlations: Floats, lam: float) -> float:
        """The worst violation of the KKT conditions, which for a norm are dual feasibility and alignment."""
        return norm_violation(coef, correlations, lam, self.value(coef, 1.0), self.dual_norm(correlations))

    def lambda_max(self, correlations: Floats) -> float:
        return self.dual_norm(correlations)


def norm_violation(coef: Floats, correlations: Floats, lam: float, size: float, dual_norm: float) -> float:
    """`Term.violation` for a norm, given that of β and the dual norm of the correlations."""
    slack = abs(lam - float(np.vdot(correlations, coef)) / size) if size else 0.0
    return max(dual_norm - lam, slack)


class Penalty(ABC):
    name: ClassVar[str]

    @abstractmethod
    def bind(self, p: int, tasks: int) -> Term:
        """Check the penalty's settings against the shape of β."""
