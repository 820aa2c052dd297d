"""Penalties that are a sum over units: single coefficients, or groups of them.

Such a penalty supplies a kernel type, `units`, that works on flat arrays (column j, task k at j·tasks + k):

    length()                                 how many units
    size(u), member(u, t)                    the coefficients of unit u
    cost(u, coef, lam)                       its value
    shrink(u, point, lam, curvature)         its prox, in place, for a step of 1 / curvature
    entry(u, correlations, slack)            the λ below which it leaves zero, were each correlation to move by
                                             `slack` in norm; zero if it is unpenalised
    breach(u, coef, correlations, lam)       its distance from the KKT conditions
    surplus(u, correlations, scale, lam)     the finite part of its conjugate at scale·correlations

If the penalty is `radial`, a function of each unit's norm, there are two more:

    radial(u, norm, lam)                     its first and second derivatives in that norm
    stops(u, lam)                            whether zero is a kink or a bound
"""

from abc import abstractmethod
from functools import reduce
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..jit import Class, kernel
from ..simd import larger
from .base import Term

NO_SLACK = np.empty(0)


def one_coefficient_each(units: Class) -> Class:
    """Supply `size` and `member` to a kernel type whose units are single coefficients."""
    units.size, units.member = lambda self, u: 1, lambda self, u, t: u  # type: ignore[attr-defined]
    return units


def with_tasks(columns: Ints, tasks: int) -> Ints:
    """The flat indices of these columns' coefficients."""
    return columns if tasks == 1 else (columns[:, None] * tasks + np.arange(tasks)).ravel()


class Separable(Term):
    """Working sets take whole blocks: a column of X with all its tasks, or a group of columns."""

    radial = False

    def __init__(self, units: Any, tasks: int) -> None:
        self.units, self.tasks = units, tasks

    @abstractmethod
    def _select(self, units: Ints) -> Any:
        """Those units, with their coefficients renumbered consecutively."""

    @abstractmethod
    def _after_free(self, count: int) -> Any:
        """That many unpenalised coefficients, then these units."""

    def select(self, units: Ints) -> "Separable":
        return type(self)(self._select(units), self.tasks)

    def after_intercepts(self) -> "Separable":
        return type(self)(self._after_free(self.tasks), self.tasks)

    def members(self, units: Ints) -> Ints:
        return units

    def units_of(self, blocks: Ints) -> Ints:
        return with_tasks(blocks, self.tasks)

    def columns_of(self, blocks: Ints) -> Ints:
        return blocks

    def by_block(self, per_unit: Floats) -> Floats:
        """The largest value among each block's units."""
        # Task by task, since NumPy reduces along a short last axis ten times slower.
        return per_unit if self.tasks == 1 else reduce(np.maximum, per_unit.reshape(-1, self.tasks).T)

    def unit_norms(self, curvatures: Floats) -> Floats:
        """For each unit, a bound on the operator norm of its columns, given their mean squares."""
        return np.sqrt(curvatures if self.tasks == 1 else curvatures.repeat(self.tasks))

    def block_count(self) -> int:
        return self.units.length() // self.tasks  # type: ignore[no-any-return]

    def highest_scores(self, correlations: Floats, radius: float, curvatures: Floats) -> Floats:
        """For each block, the most that its entry λ can be when the residual moves by `radius`."""
        scores = np.empty(self.block_count())
        fill_scores(self.units, correlations.ravel(), radius * self.unit_norms(curvatures), scores)
        return scores

    def free_blocks(self) -> Mask:
        """Which blocks are unpenalised."""
        return self.by_block(self.units.weights == 0)  # type: ignore[return-value]

    def nonzero_blocks(self, coef: Floats) -> Mask:
        return self.by_block(coef.ravel() != 0)  # type: ignore[return-value]

    def has_entries(self) -> bool:
        return True

    def rescaling_suffices(self) -> bool:
        """Whether any residual, shrunk enough, is dual feasible."""
        return not self.has_free_directions()

    def tangent(self, coef: Floats, lam: float) -> "Separable":
        """A convex penalty that majorises this one and touches it at `coef`."""
        return self

    def value(self, coef: Floats, lam: float) -> float:
        return total_cost(self.units, coef.ravel(), lam)

    def prox(self, point: Floats, lam: float, step: float) -> Floats:
        out = np.array(point, order="C")
        _shrink_all(self.units, out.ravel(), lam, 1 / step)
        return out

    def dual_norm(self, correlations: Floats) -> float:
        return largest_entry(self.units, correlations.ravel())

    def conjugate(self, correlations: Floats, lam: float) -> float:
        return total_surplus(self.units, correlations.ravel(), 1.0, lam)

    def violation(self, coef: Floats, correlations: Floats, lam: float) -> float:
        return worst_breach(self.units, coef.ravel(), correlations.ravel(), lam)


@kernel
def total_cost(units: Any, coef: Floats, lam: float) -> float:
    total = 0.0
    for u in range(units.length()):
        total += units.cost(u, coef, lam)
    return total


@kernel
def largest_entry(units: Any, correlations: Floats) -> float:
    largest = 0.0
    for u in range(units.length()):
        largest = larger(largest, units.entry(u, correlations, 0.0))
    return largest


@kernel
def total_surplus(units: Any, correlations: Floats, scale: float, lam: float) -> float:
    total = 0.0
    for u in range(units.length()):
        total += units.surplus(u, correlations, scale, lam)
    return total


@kernel
def worst_breach(units: Any, coef: Floats, correlations: Floats, lam: float) -> float:
    worst = 0.0
    for u in range(units.length()):
        worst = max(worst, units.breach(u, coef, correlations, lam))
    return worst


@kernel
def _shrink_all(units: Any, point: Floats, lam: float, curvature: float) -> None:
    for u in range(units.length()):
        units.shrink(u, point, lam, curvature)


@kernel
def stop_at_zero(units: Any, guess: Floats, coef: Floats) -> None:
    """Zero the units of `guess` that are zero in `coef`, or have passed through zero since."""
    for u in range(units.length()):
        agreement = 0.0
        for t in range(units.size(u)):
            agreement += guess[units.member(u, t)] * coef[units.member(u, t)]
        if agreement <= 0 and (agreement == 0 or units.cost(u, coef, 1.0) > 0):
            for t in range(units.size(u)):
                guess[units.member(u, t)] = 0.0
        units.shrink(u, guess, 0.0, 1.0)


@kernel
def fill_scores(units: Any, correlations: Floats, slacks: Floats, out: Floats) -> None:
    """The highest entry λ among each block's units."""
    each = units.length() // len(out)
    for block in range(len(out) if each == 1 else 0):  # apart, so that it vectorises
        out[block] = units.entry(block, correlations, slacks[block] if len(slacks) else 0.0)
    for block in range(len(out) if each > 1 else 0):
        out[block] = 0.0
        for u in range(block * each, (block + 1) * each):
            out[block] = max(out[block], units.entry(u, correlations, slacks[u] if len(slacks) else 0.0))
