"""‖Dβ‖₁."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, as_finite
from .base import Penalty, Term

# The certificate needs the null space of D, and so a dense singular value decomposition.
MAX_COLUMNS = 5000
MAX_ENTRIES = 10**8


@dataclass(frozen=True)
class GeneralizedLasso(Penalty):
    name = "generalized"
    D: Any

    def bind(self, p: int, tasks: int) -> Term:
        shape = np.shape(self.D)
        if len(shape) != 2 or shape[1] != p or shape[0] == 0:
            raise ValueError(f"D must be a matrix with as many columns as X ({p}), not shape {shape}")
        if p > MAX_COLUMNS or shape[0] * p > MAX_ENTRIES:
            raise ValueError(f"D is {shape[0]} × {p}; the limits are {MAX_COLUMNS} columns and 1e8 entries")
        return GeneralizedTerm(as_finite(self.D.toarray() if hasattr(self.D, "toarray") else self.D, "D"))


class GeneralizedTerm(Term):
    has_prox = False

    def __init__(self, D: Floats) -> None:
        from scipy.sparse import csr_array

        self.D = csr_array(D)

    @cached_property
    def _decomposition(self) -> tuple[Floats, Floats]:
        """The pseudo-inverse of Dᵀ, and a basis of the null space of D."""
        rows, p = self.D.shape
        left, values, right = np.linalg.svd(self.D.toarray(), full_matrices=rows < p)
        rank = int((values > values[0] * max(rows, p) * np.finfo(float).eps).sum())
        return (left[:, :rank] / values[:rank]) @ right[:rank], right[rank:].T

    @property
    def null_space(self) -> Floats | None:  # type: ignore[override]
        basis = self._decomposition[1]
        return basis if basis.size else None

    def value(self, coef: Floats, lam: float) -> float:
        return lam * float(np.abs(self.D @ coef).sum())

    def prox(self, point: Floats, lam: float, step: float) -> Floats:
        raise ValueError("the generalised lasso has no closed-form prox")

    def dual_norm(self, correlations: Floats) -> float:
        """min ‖u‖∞ subject to Dᵀu = correlations."""
        inverse, null_space = self._decomposition
        multipliers = inverse @ correlations
        if self.D.shape[0] > self.D.shape[1] - null_space.shape[1]:
            return max(self._flattest(u) for u in multipliers.T)
        return float(np.abs(multipliers).max())

    def _flattest(self, multipliers: Floats) -> float:
        """With dependent rows u is not unique, and a linear programme finds the best."""
        from scipy.optimize import linprog
        from scipy.sparse import hstack

        size = float(np.abs(multipliers).max())
        if size == 0:
            return 0.0
        # Maximise t subject to Dᵀv = t·target and |v| ≤ 1.
        rows, target = len(multipliers), self.D.T @ multipliers / size
        found = linprog(
            np.append(np.zeros(rows), -1.0),
            A_eq=hstack([self.D.T, -target[:, None]]),
            b_eq=np.zeros(len(target)),
            bounds=[(-1, 1)] * rows + [(0, None)],
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
        if not found.success or found.x[-1] == 0:
            return size
        flat = found.x[:-1] / found.x[-1]
        flat += self._decomposition[0] @ (
            target - self.D.T @ flat
        )  # exactly feasible, whatever its tolerance
        return size * min(1.0, float(np.abs(flat).max()))
