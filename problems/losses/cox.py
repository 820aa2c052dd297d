"""The negative log partial likelihood ÷ n, in linear time after one sort.

Each event is one term, log Σ_risk a·e^η. Efron's rule takes the fraction l/d of the d tied events out of the
risk set of the l-th of them; Breslow's takes none. Sums run from the latest time to the earliest, in units of
the largest e^η so far, so that nothing overflows.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints, as_finite, unknown
from ..designs import Design
from ..jit import kernel
from .base import DataFit, Hessian, Loss


@dataclass(frozen=True)
class Cox(Loss):
    name = "cox"
    has_intercept = False
    ties: str = "breslow"

    def __post_init__(self) -> None:
        if self.ties not in ("breslow", "efron"):
            raise unknown("rule for ties", self.ties, ("breslow", "efron"))

    def bind(self, y: Any, weights: Floats) -> DataFit:
        y = as_finite(y, "y")
        if y.shape[1:] != (2,):
            raise ValueError(f"the cox loss needs y with two columns (time, event), not shape {y.shape}")
        if ((y[:, 1] != 0) & (y[:, 1] != 1)).any():
            raise ValueError("the second column of y must be 1 for an event and 0 for a censored time")
        if not y[:, 1] @ weights > 0:
            raise ValueError("y has no events: every time is censored")
        return CoxFit(y, weights, self.ties == "efron")


class RiskSets(NamedTuple):
    """Rows from the latest time to the earliest, cut into blocks that each end with the events at one time."""

    rows: Ints
    ends: Ints  # of each block
    deaths: Ints  # how many events end each block
    terms: Floats  # for each event: its weight, and the fraction of its ties that has left the risk set


class Hazards(NamedTuple):
    risks: Floats  # w·e^η of each sorted row, in its block's units
    decays: Floats  # from the previous block's units to each block's
    totals: Floats  # of each event's risk set
    expected: Floats  # events, for each row of X


@dataclass
class CoxHessian(Hessian):
    """diag(expected events), less the weighted squares of each risk set's mean."""

    splits_by_row = False
    sets: RiskSets
    hazards: Hazards

    def gram(self, design: Design, columns: Ints, tasks: Ints) -> Floats:
        scales = np.sqrt(self.sets.terms[0]) / self.hazards.totals
        means = np.empty((len(scales), len(columns)))
        rows, sums = np.empty((design.shape[0], 16)), np.empty((2, 16))
        _risk_means(
            design.columns, columns, self.sets, self.hazards, scales, np.empty(len(rows)), rows, sums, means
        )
        return super().gram(design, columns, tasks) - np.dot(means.T, means)  # type: ignore[no-any-return]


class CoxFit(DataFit):
    def __init__(self, y: Floats, weights: Floats, efron: bool) -> None:
        super().__init__(y[:, 1], weights)
        self.y, self.observed = y, y[:, 1] * weights
        rows = np.lexsort((y[:, 1], -y[:, 0]))
        rows = rows[weights[rows] > 0]
        events = np.flatnonzero(y[rows, 1])
        times = y[rows[events], 0]
        firsts = np.flatnonzero(np.concatenate([[True], times[1:] != times[:-1]]))
        deaths = np.diff(firsts, append=len(events))
        ends = events[firsts] + deaths
        tied = np.repeat(deaths, deaths)
        tied_weight = np.repeat(np.add.reduceat(weights[rows[events]], firsts), deaths)
        gone = efron * (np.arange(len(events)) - np.repeat(firsts, deaths)) / tied
        self.sets = RiskSets(rows[: ends[-1]], ends, deaths, np.array([tied_weight / tied, gone]))
        # With weights that sum to one, the risk sums are n times too small.
        self.infimum = float(self.sets.terms[0] @ np.log(len(weights) * tied_weight * (1 - gone)))
        self._least_totals = tied_weight * (1 - gone)

    def _hazards(self, eta: Floats) -> tuple[float, Hazards]:
        rows, ends, _, terms = self.sets
        hazards = Hazards(
            np.empty(len(rows)), np.empty(len(ends)), np.empty(terms.shape[1]), np.zeros(eta.size)
        )
        units = _exponents(self.sets, eta[0], hazards)
        np.exp(hazards.risks, out=hazards.risks)
        _accumulate(self.sets, self.weights, hazards)
        return units, hazards

    def evaluate(self, eta: Floats) -> tuple[float, Floats]:
        units, hazards = self._hazards(eta)
        logs = self.sets.terms[0] @ np.log(hazards.totals / self._least_totals)
        return float(units + logs - self.observed @ eta[0]), (self.observed - hazards.expected)[None]

    def hessian(self, eta: Floats, residual: Floats) -> Hessian:
        hazards = self._hazards(eta)[1]
        return CoxHessian(hazards.expected[None], self.sets, hazards)

    def dual(self, eta: Floats, residual: Floats, shrink: float) -> float:
        """Shrinking mixes each risk set's softmax p with its events, at a cost of KL(mixture ‖ p)."""
        value, slope = self.evaluate(eta)[0], shrink * float(np.vdot(residual, eta))
        chord = shrink * value + slope  # by convexity of the conjugate, between the gradient and zero
        if shrink == 1:
            return chord
        return max(
            chord, value + slope - _mixing_cost(self.sets, self.weights, self._hazards(eta)[1], 1 - shrink)
        )

    def null_intercept(self) -> Floats:
        return np.zeros(1)


@kernel
def _exponents(sets: RiskSets, eta: Floats, out: Hazards) -> float:
    """Fill in the decays, and `risks` with η less its block's unit. Returns the terms' sum of log units."""
    top, units, start, event = -np.inf, 0.0, 0, 0
    for block in range(len(sets.ends)):
        before = top
        for t in range(start, sets.ends[block]):
            top = max(top, eta[sets.rows[t]])
        for t in range(start, sets.ends[block]):
            out.risks[t] = eta[sets.rows[t]] - top
        out.decays[block] = 1.0 if top == before else math.exp(before - top)
        units += top * sets.terms[0, event] * sets.deaths[block]
        start, event = sets.ends[block], event + sets.deaths[block]
    return units


@kernel
def _accumulate(sets: RiskSets, weights: Floats, out: Hazards) -> None:
    at_risk, start, event = 0.0, 0, 0
    for block in range(len(sets.ends)):
        end, dying = sets.ends[block], 0.0
        at_risk *= out.decays[block]
        for t in range(start, end):
            out.risks[t] *= weights[sets.rows[t]]
            at_risk += out.risks[t]
            dying += out.risks[t] * (t >= end - sets.deaths[block])
        for _ in range(sets.deaths[block]):
            out.totals[event] = at_risk - sets.terms[1, event] * dying
            event += 1
        start = end
    hazard = 0.0
    for block in range(len(sets.ends) - 1, -1, -1):
        end, spared = sets.ends[block], 0.0
        for _ in range(sets.deaths[block]):
            event -= 1
            step = sets.terms[0, event] / out.totals[event]
            hazard += step
            spared += step * sets.terms[1, event]
        for t in range(sets.ends[block - 1] if block else 0, end):
            out.expected[sets.rows[t]] = out.risks[t] * (hazard - spared * (t >= end - sets.deaths[block]))
        hazard *= out.decays[block]


@kernel
def _mixing_cost(sets: RiskSets, weights: Floats, hazards: Hazards, mix: float) -> float:
    """An upper bound on the terms' summed divergences, by KL ≤ log(1 + χ²)."""
    cost, event = 0.0, 0
    for block in range(len(sets.ends)):
        deaths, spread = sets.deaths[block], 0.0
        for t in range(sets.ends[block] - deaths, sets.ends[block]):
            spread += (weights[sets.rows[t]] / (deaths * sets.terms[0, event])) ** 2 / hazards.risks[t]
        for _ in range(deaths):
            chi_square = spread * hazards.totals[event] / (1 - sets.terms[1, event]) - 1
            cost += sets.terms[0, event] * math.log1p(mix * mix * chi_square)
            event += 1
    return cost


@kernel
def _risk_means(
    stored: Any,
    columns: Ints,
    sets: RiskSets,
    hazards: Hazards,
    scales: Floats,
    column: Floats,
    rows: Floats,
    sums: Floats,
    out: Floats,
) -> None:
    """Each event's scaled risk-set sum of each column, for a vector's width of columns at a time."""
    at_risk, dying = sums[0], sums[1]
    for first in range(0, len(columns), rows.shape[1]):
        width = min(rows.shape[1], len(columns) - first)
        for q in range(width):
            column[:] = 0.0
            stored.axpy(columns[first + q], 1.0, column)
            for t in range(len(sets.rows)):
                rows[t, q] = hazards.risks[t] * column[np.uint64(sets.rows[t])]
        at_risk[:] = 0.0
        start = event = 0
        for block in range(len(sets.ends)):
            end, decay = sets.ends[block], hazards.decays[block]
            for q in range(width):
                at_risk[q], dying[q] = at_risk[q] * decay, 0.0
            for t in range(start, end):
                row, dies = rows[t], t >= end - sets.deaths[block]
                for q in range(width):
                    at_risk[q] += row[q]
                    dying[q] += row[q] * dies
            for _ in range(sets.deaths[block]):
                target, scale, gone = out[event, first:], scales[event], sets.terms[1, event]
                for q in range(width):
                    target[q] = scale * (at_risk[q] - gone * dying[q])
                event += 1
            start = end
