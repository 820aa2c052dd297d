"""The negative log partial likelihood ÷ n, in linear time after one sort.

Each event is one term, log Σ_risk a·e^η. Efron's rule takes the fraction l/d of the d tied events out of the
risk set of the l-th of them; Breslow's takes none. Sums run from the latest time to the earliest, in units
that rise with the largest e^η so far, so that nothing overflows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import TINY, Array, Floats, Ints, unknown
from ..jit import inlined, kernel_type
from ..simd import LANES
from .base import DataFit, Loss, as_numbers
from .compiled import CompiledFit
from .elementary import exp, log, log1p
from .risk_sets import GONE, LEAST, MASS, CoxCurvature, RiskSets, risk_sets

HEADROOM = 100.0  # how far η may exceed its unit
_ONE = np.uint64(1)  # blocks are short: unsigned `while` loops spare them index checks and vector set-up


@dataclass(frozen=True)
class Cox(Loss):
    name = "cox"
    has_intercept = False
    ties: str = "breslow"

    def __post_init__(self) -> None:
        if self.ties not in ("breslow", "efron"):
            raise unknown("rule for ties", self.ties, ("breslow", "efron"))

    def bind(self, y: Array, weights: Floats) -> DataFit:
        y = _times_and_events(y)
        if not y[:, 1] @ weights > 0:
            raise ValueError("y has no events: every time is censored")
        return CoxFit(y, weights, self.ties == "efron")


def _times_and_events(y: Array) -> Floats:
    """Two columns, the second being 1 for an event and 0 for a censored time."""
    if y.dtype.names:  # as in scikit-survival
        fields = sorted((y[name] for name in y.dtype.names), key=lambda field: field.dtype == bool)
        if [field.dtype == bool for field in fields] != [False, True]:
            raise ValueError(f"a structured y needs a boolean event and a time, not the fields {y.dtype}")
        y = np.column_stack(fields)
    y = as_numbers(y, Cox.name)
    if y.shape[1:] != (2,):
        raise ValueError(f"the cox loss needs y with two columns (time, event), not shape {y.shape}")
    status = y[:, 1]
    if ((status == 0) | (status == 1)).all():
        return y
    if ((status == 1) | (status == 2)).all():  # as in R
        return np.column_stack([y[:, 0], status - 1])
    found = ", ".join(f"{value:g}" for value in np.unique(status)[:4])
    raise ValueError(
        "the second column of y must be 1 for an event and 0 for a censored time, or 2 and 1 as in R;"
        f" its values include {found}; for a file, name the event's value with --event"
    )


class CoxFit(CompiledFit):
    remembers = shift_invariant = True

    def __init__(self, y: Floats, weights: Floats, efron: bool) -> None:
        super().__init__(y[:, 1], weights)
        self.y, self.sets = y, risk_sets(y[:, 0], self.targets[0], weights, efron)
        self.sorted_weights, terms = weights[self.sets.rows], self.sets.terms
        # With weights that sum to one, the risk sums are n times too small.
        self.infimum = float(terms[MASS] @ np.log(len(weights) * terms[LEAST]))

    def formulas(self) -> CoxFormulas:
        _, ends, _, terms = self.sets
        by_row, by_event = np.empty((2, ends[-1])), np.empty((2, terms.shape[1]))
        return CoxFormulas(self.sets, self.sorted_weights, by_row, by_event, np.empty(len(ends) + 1))

    def empty_curvature(self) -> CoxCurvature:
        ends = self.sets.ends
        by_block = np.empty((len(ends), 4)), np.empty((len(ends), LANES))
        return CoxCurvature(np.empty(self.targets.shape), self.sets, np.empty(ends[-1]), *by_block)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        """It is a difference of terms as large as η, whose rounding must not lift the bound."""
        return super().dual(eta, residual, shrink) - 1e-15 * float(np.abs(eta).max())

    def null_intercept(self) -> Floats:
        return np.zeros(1)


@kernel_type
class CoxFormulas(NamedTuple):
    sets: RiskSets
    weights: Floats  # of the sorted rows
    by_row: Floats  # w·e^η in its block's units, and the expected events
    by_event: Floats  # the total of its risk set, and scratch
    decays: Floats  # from the previous block's units to each block's; then the value

    def evaluate(self, eta: Floats, residual: Floats) -> float:
        rows, ends, _, terms = self.sets
        risks, exponents, totals, steps = self.by_row[0], self.by_row[1], self.by_event[0], self.by_event[1]
        for t in range(len(risks)):
            exponents[t] = eta[0, np.uint64(rows[t])]
        _in_units(ends, exponents, self.decays)
        for t in range(len(risks)):
            risks[t] = self.weights[t] * exp(exponents[t])
        value = -self.sum_risks()
        for e in range(len(totals)):
            value += terms[MASS, e] * log(totals[e] / terms[LEAST, e])
            steps[e] = terms[MASS, e] / totals[e]
        for t in range(len(risks), len(rows)):
            residual[0, rows[t]] = 0.0
        self.share_events(residual[0])
        self.decays[-1] = value
        return value

    def sum_risks(self) -> float:
        """Fill in the totals. Returns the events' weighted sum of exponents."""
        _, ends, deaths, terms = self.sets
        risks, exponents, totals = self.by_row[0], self.by_row[1], self.by_event[0]
        observed, at_risk, t, event = 0.0, 0.0, np.uint64(0), np.uint64(0)
        for block in range(len(ends)):
            end, tied, dying = np.uint64(ends[block]), np.uint64(deaths[block]), 0.0
            at_risk *= self.decays[block]
            while t < end - tied:
                at_risk, t = at_risk + risks[t], t + _ONE
            while t < end:
                dying, observed, t = dying + risks[t], observed + self.weights[t] * exponents[t], t + _ONE
            at_risk, last = at_risk + dying, event + tied
            while event < last:
                totals[event], event = at_risk - terms[GONE, event] * dying, event + _ONE
        return observed

    def share_events(self, residual: Floats) -> None:
        """Accumulate the hazard's steps from the earliest time on, into each row's expected events."""
        rows, ends, deaths, terms = self.sets
        risks, expected, steps = self.by_row[0], self.by_row[1], self.by_event[1]
        hazard, t, event = 0.0, np.uint64(len(risks)), np.uint64(len(steps))
        for block in range(len(ends) - 1, -1, -1):
            first, spared = event - np.uint64(deaths[block]), 0.0
            while event > first:
                event -= _ONE
                hazard, spared = hazard + steps[event], spared + steps[event] * terms[GONE, event]
            start, first = np.uint64(ends[block - 1] if block else 0), t - np.uint64(deaths[block])
            while t > start:
                t -= _ONE
                expected[t] = risks[t] * (hazard - spared if t >= first else hazard)
                residual[np.uint64(rows[t])] = (self.weights[t] if t >= first else 0.0) - expected[t]
            hazard *= self.decays[block]

    def curve(self, eta: Floats, residual: Floats, curvature: CoxCurvature) -> None:
        rows, ends, deaths, terms = self.sets
        for t in range(len(rows)):
            curvature.diagonal[0, rows[t]] = self.by_row[1, t] if t < ends[-1] else 0.0
        for t in range(ends[-1]):
            curvature.risks[t] = self.by_row[0, t]
        event = 0
        for block in range(len(ends)):
            plain = once = twice = 0.0
            for _ in range(deaths[block]):
                share, gone = terms[MASS, event] / self.by_event[0, event] ** 2, terms[GONE, event]
                plain, once, twice, event = (
                    plain + share,
                    once + share * gone,
                    twice + share * gone**2,
                    event + 1,
                )
            row = curvature.blocks[block]
            row[0], row[1], row[2], row[3] = self.decays[block], plain, once, twice

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        """Shrinking mixes each risk set's softmax p with its events, at a cost of KL(mixture ‖ p) ≤ log(1 + χ²)."""
        _, ends, deaths, terms = self.sets
        value, slope, cost, event = self.decays[-1], 0.0, 0.0, np.uint64(0)
        totals, spreads = self.by_event[0], self.by_event[1]
        for i in range(eta.shape[1]):
            slope += shrink * residual[0, i] * eta[0, i]
        for block in range(len(ends)):
            spread, end, tied = 0.0, np.uint64(ends[block]), np.uint64(deaths[block])
            t, last = end - tied, event + tied
            while t < end:
                spread, t = spread + self.weights[t] ** 2 / self.by_row[0, t], t + _ONE
            while event < last:
                spreads[event], event = spread / deaths[block] ** 2, event + _ONE
        for e in range(len(totals)):
            chi_square = spreads[e] * totals[e] / (terms[MASS, e] ** 2 * (1 - terms[GONE, e])) - 1
            cost += terms[MASS, e] * (
                log1p((1 - shrink) ** 2 * chi_square) if chi_square < 1 / TINY else np.inf
            )
        # The conjugate is convex, so the chord between the gradient and zero is a bound too.
        return float(slope + max(shrink * value, value - cost))

    def balance(self, residual: Floats, out: Floats) -> None:
        """The residuals sum to zero as they are."""
        for i in range(out.shape[1]):
            out[0, i] = residual[0, i]


@inlined
def _in_units(ends: Ints, exponents: Floats, decays: Floats) -> None:
    """Subtract each block's unit from its exponents. Most often the first row's serves them all."""
    unit, excess = exponents[0], 0
    for t in range(len(exponents)):
        excess += exponents[t] > unit + HEADROOM
    start = 0
    for block in range(len(ends) if excess else 0):
        before = unit
        for t in range(start, ends[block]):
            unit = max(unit, exponents[t])
        for t in range(start, ends[block]):
            exponents[t] -= unit
        decays[block], start = exp(before - unit), ends[block]
    if not excess:
        for t in range(len(exponents)):
            exponents[t] -= unit
        for block in range(len(ends)):
            decays[block] = 1.0
