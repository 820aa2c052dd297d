"""Proximal Newton: replace the loss by its quadratic model, minimise that, and search along the step."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints, Mask
from ...problems.certificate import dual_bound
from ...problems.designs import Design
from ...problems.dual_point import DualPoint
from ...problems.jit import kernel
from ...problems.losses import Hessian
from ...problems.penalties import Separable
from ...problems.penalties.separable import total_cost

FEW_UNITS = 24  # so few that choosing among them costs more than modelling them all
NEARLY_VIOLATING = 0.85


class Inner(Protocol):
    """A solver of one quadratic model."""

    tolerated_rate: float  # the model is kept while each step shrinks the breach by this factor
    sweeps: float

    def minimise(
        self, term: Any, lam: float, coef: Floats, correlations: Floats, residual: Floats, accuracy: float
    ) -> None:
        """Move `coef` to the model's minimum, given the gradient there as correlations and as a residual."""


InnerMaker = Callable[[Design, Hessian, Ints], Inner]


class Irls:
    """The state of a proximal Newton run. An intercept is an unpenalised first column of ones.

    With `narrow`, the model covers only the units that are non-zero or close to it.
    """

    def __init__(self, problem: Problem, make_inner: InnerMaker, narrow: bool) -> None:
        self.fit, self.make_inner, self.narrow = problem.fit, make_inner, narrow
        self.first = int(problem.intercept)
        self.sweeps = 0.0

    def place(self, design: Design, term: Any, coef: Floats, intercept: Floats) -> None:
        """Work on these columns from now on, starting at this point."""
        self.means = None
        if self.first:
            self.means = design.means
            design, term, coef = (
                design.after_ones(),
                term.after_intercepts(),
                np.concatenate([intercept[None], coef]),
            )
            if self.means is not None:
                coef[0] -= self.means @ coef[1:]
        self.design, self.term = design, term
        self.inner: Inner | None = None
        self.modelled = np.zeros(term.units.length(), bool)
        self.breach = np.inf
        self.jump(coef)

    def jump(self, coef: Floats, eta: Floats | None = None) -> None:
        self.coef, self.eta = coef, self.design.matvec(coef) if eta is None else eta
        self.value, self.residual = self.fit.evaluate(self.eta)

    def answer(self) -> tuple[Floats, Floats]:
        """The coefficients and the intercept of the centred problem."""
        if not self.first:
            return self.coef, np.zeros(self.fit.tasks)
        return self.coef[1:], self.coef[0] if self.means is None else self.coef[0] + self.means @ self.coef[
            1:
        ]

    def look(self, lam: float) -> float:
        """Compute the gradient, and return the worst KKT breach."""
        self.correlations = self.design.rmatvec(self.residual)
        self.wanted = np.empty(len(self.modelled), bool)
        former = self.breach
        self.breach, self.size, escaped = _survey(
            self.term.units, self.coef.ravel(), self.correlations.ravel(), lam, self.modelled, self.wanted
        )
        if self.inner and (escaped or self.breach > self.inner.tolerated_rate * former):
            self.inner = None
        return self.breach

    def centred_breach(self, lam: float) -> float:
        """After `look`: the breach as the certificate measures it, on centred columns."""
        if self.means is None:
            return self.breach
        correlations = self.correlations - np.append(0.0, self.means)[:, None] * self.correlations[0]
        return self.term.violation(self.coef, correlations, lam)  # type: ignore[no-any-return]

    def gap(self, lam: float) -> tuple[float, Floats]:
        """After `look`: primal − dual on these columns if only the intercept is free, and the dual residual."""
        residual, correlations = self.residual, self.correlations
        if self.first:
            residual = self.fit.balanced(residual)
            correlations = self.design.rmatvec(residual)
        dual = dual_bound(self.fit, self.term, lam, DualPoint(self.eta, residual, correlations))[0]
        return max(self.value + self.term.value(self.coef, lam) - dual, 0.0), residual

    def step(self, lam: float, accuracy: float) -> bool:
        """After `look`: one damped Newton step. False if even a fresh model gives no descent."""
        fresh = self.inner is None
        inner = self.inner = self.inner or self._model()
        coef, members = self.coef.ravel(), self.members
        target, correlations = coef[members], self.correlations.ravel()[members]
        term, before = self.modelled_term.tangent(target, lam), inner.sweeps
        inner.minimise(term, lam, target, correlations, self.residual, accuracy)
        self.sweeps += inner.sweeps - before
        trial = self.coef.copy()
        trial.ravel()[members] = target
        if self._search(lam, trial):
            return True
        self.inner = None
        return not fresh

    def _model(self) -> Inner:
        term: Separable = self.term
        if self.narrow and len(self.wanted) > FEW_UNITS:
            self.modelled, units = self.wanted, np.flatnonzero(self.wanted)
            self.members, self.modelled_term = term.members(units), term.select(units)
        else:
            self.modelled[:] = True
            self.members, self.modelled_term = np.arange(self.coef.size), term
        return self.make_inner(self.design, self.fit.hessian(self.eta, self.residual), self.members)

    def _search(self, lam: float, trial: Floats) -> bool:
        """Halve the step until the objective falls enough (Armijo), give or take its rounding."""
        units, coef, eta, value, residual = self.term.units, self.coef, self.eta, self.value, self.residual
        step = trial - coef
        change = self.design.matvec(step)
        cost, trial_cost = total_cost(units, coef.ravel(), lam), total_cost(units, trial.ravel(), lam)
        promised = min(trial_cost - cost - float(np.vdot(step, self.correlations)), 0.0)
        rounding = 1e-14 * (abs(value) + cost + abs(self.fit.infimum))
        for _ in range(60):
            self.jump(trial, eta + change)
            if self.value + trial_cost <= value + cost + 1e-4 * promised + rounding:
                return True
            self.inner = None
            step, change, promised = step / 2, change / 2, promised / 2
            trial = coef + step
            trial_cost = total_cost(units, trial.ravel(), lam)
        self.coef, self.eta, self.value, self.residual = coef, eta, value, residual
        return False


@kernel
def _survey(
    units: Any, coef: Floats, correlations: Floats, lam: float, modelled: Mask, wanted: Mask
) -> tuple[float, float, bool]:
    """The worst breach, the sum of the units' norms, and whether a unit outside the model needs to move."""
    worst = size = 0.0
    escaped = False
    for u in range(units.length()):
        breach, square = units.breach(u, coef, correlations, lam), 0.0
        for t in range(units.size(u)):
            square += coef[units.member(u, t)] ** 2
        entry = units.entry(u, correlations, 0.0)
        wanted[u] = (square > 0) | (breach > 0) | (entry >= NEARLY_VIOLATING * lam)
        escaped |= ((square > 0) | (breach > 0)) and not modelled[u]
        worst, size = max(worst, breach), size + np.sqrt(square)
    return worst, size, escaped
