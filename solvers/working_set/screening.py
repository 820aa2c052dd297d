"""The scores of the blocks outside the working set, from as few passes over X as possible.

Scores are sublinear in the residual. So if r = a·r₀ + b·r₁ + e with a, b ≥ 0, then

    score(r) ≤ a·score(r₀) + b·score(r₁) + ‖e‖·sensitivity,

where a block's sensitivity is the most that it can score on a residual of unit norm. Two scans, at r₀ and r₁, thus
clear most blocks for every residual near them, and only the rest need a product with X. If the scans read a
quantised copy of X, the bound gains (a‖r₀‖ + b‖r₁‖) times the sensitivity of the copy's error.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...problems.arrays import TINY, Floats, Ints, Mask, unsigned
from ...problems.designs import DenseDesign
from ...problems.jit import kernel
from .. import policy
from ..kernels.quantised import QuantisedCopy
from .subproblem import NO_BLOCKS, Solutions, Subproblem

ROUNDING = 1 + 1e-12  # a score this close to λ is no violation: it may be an active column's duplicate
QUANTISED_PASS = 1 / 8  # of a pass over X


class Scores(NamedTuple):
    """By block: the four terms of the bound."""

    older: Floats  # at r₀
    newer: Floats  # at r₁
    sensitivity: Floats
    of_error: Floats  # the sensitivity of the quantised copy's error


class Screening:
    """Remembers the last two scans, at different λ. At first both are that of the null model."""

    by_gram_rows = False

    def __init__(self, subproblem: Subproblem) -> None:
        problem, term = subproblem.problem, subproblem.whole_term
        self.subproblem, self.term, (self.design, _, curvatures, xty) = subproblem, term, problem.centred
        self.scores = scores = Scores(*np.zeros((4, term.block_count())))
        zeros = np.zeros((1, xty.size))
        term.scores(xty.reshape(1, -1), scores.newer[None])
        scores.older[:] = scores.newer
        term.scores(zeros, scores.sensitivity[None], term.unit_norms(curvatures))
        self._listed, self._listed_scores = (
            np.empty(len(scores.newer) + 1, np.int64),
            np.empty(len(scores.newer) + 1),
        )
        self.older_lam = self.lam = float(self.scores.newer.max())
        self.scanned = (problem.null.residual.ravel(),) * 2  # the older residual, and the newer
        self.pinned = term.free_blocks()  # never dropped
        self.outside = term.varying_blocks(curvatures)  # constant columns never enter
        self.passes, self.check_cost = 1.0, self.design.pass_cost * term.tasks + policy.ROUND_COST
        self.copy: QuantisedCopy | None = None
        if subproblem.route.scan == "quantised":
            assert isinstance(self.design, DenseDesign)
            self.copy = QuantisedCopy(self.design, curvatures)
            term.scores(zeros, scores.of_error[None], term.unit_norms(self.copy.errors**2))
            self.passes += 1

    @cached_property
    def metric(self) -> Floats:
        return np.concatenate([1 / (self.subproblem.problem.fit.weights + TINY)] * self.term.tasks)

    def admit(self, blocks: Ints) -> None:
        """Add blocks to the working set, which is never left empty."""
        if not len(blocks) + len(self.subproblem.blocks):
            blocks = np.array([self.scores.newer.argmax()])
        if len(blocks):
            self.outside[blocks] = False
            self.subproblem.add(blocks)

    def predicted_above(self, floor: float, lam: float) -> tuple[Ints, Floats]:
        """The blocks outside whose score is predicted to exceed `floor` at `lam`, and those scores."""
        count = _list_above(
            self.scores, self._stride(lam), floor, self.outside, self._listed, self._listed_scores
        )
        return self._listed[:count].copy(), self._listed_scores[:count]

    def predicted(self, blocks: Ints, lam: float) -> Floats:
        older, newer = self.scores.older[blocks], self.scores.newer[blocks]
        return newer + self._stride(lam) * (newer - older)

    def _stride(self, lam: float) -> float:
        """How far to extrapolate the last two scans."""
        if not lam < self.lam < self.older_lam:
            return 0.0
        return min((self.lam - lam) / (self.older_lam - self.lam), policy.FARTHEST)

    def scan(self, lam: float, solutions: Solutions) -> None:
        """Score every block at the last of the solutions."""
        self._scan(lam, self.subproblem.residuals(solutions)[-1])

    def _scan(self, lam: float, residual: Floats) -> None:
        if lam < self.lam:  # the newer scan becomes the older
            older, newer, *others = self.scores
            self.scores, self.scanned = Scores(newer, older, *others), self.scanned[::-1]
            self.older_lam = self.lam
        if self.copy:
            residual, correlations = self.copy.rmatvec(residual)
        else:
            correlations = self.design.rmatvec(residual)
        self.term.scores(correlations.reshape(1, -1), self.scores.newer[None])
        self.scanned, self.lam = (self.scanned[0], residual.flatten()), lam
        self.passes += QUANTISED_PASS if self.copy else 1.0

    def check(self, lams: Floats, solutions: Solutions, quota: int, last: bool) -> tuple[int, Ints]:
        """How many of the solutions, from the first on, no block outside violates; and the worst violators."""
        residuals, found = self.subproblem.residuals(solutions), NO_BLOCKS
        passed = unsettled = len(lams)
        lam, lams = lams[-1], lams * solutions.slack
        # A scan guides the next round too. But if this may be the last, the bound alone may be cheaper.
        unscreened = self.unscreened(lams, residuals) if last and self.passes > 1 and not self.copy else None
        if unscreened is None or len(unscreened) * self.design.take_cost >= policy.WORTH_PICKING * len(
            self.scores.newer
        ):
            self._scan(lam, residuals[-1])
            floor = lams[-1] * (policy.QUANTISED_SLACK if self.copy else ROUNDING)
            found = highest(*self.predicted_above(floor, lam), quota)
            passed -= len(found) > 0
            if len(found) or not self.copy:  # only a quantised scan can leave its own λ in doubt
                unsettled -= 1
            unscreened = self.unscreened(lams[:unsettled], residuals[:unsettled]) if unsettled else NO_BLOCKS
        if len(unscreened):
            ratios = self._exact_scores(unscreened, residuals[:unsettled]) / lams[:unsettled, None]
            worst = ratios.max(axis=0)
            if worst.max() > ROUNDING:
                passed, near = min(passed, first_violation(ratios)), worst > policy.NEAR
                found = np.union1d(found, highest(unscreened[near], worst[near], quota))
        return passed, found

    def unscreened(self, lams: Floats, residuals: Floats) -> Ints:
        """The blocks outside that the bound does not clear at every one of `lams`."""
        factors = np.empty((len(lams), 4))
        _bound_factors(*self.scanned, residuals.reshape(len(lams), -1), self.metric, lams, factors)
        return self._listed[: _list_unscreened(self.scores, factors, self.outside, self._listed)].copy()

    def _exact_scores(self, blocks: Ints, residuals: Floats) -> Floats:
        """A row for each residual."""
        (count, tasks, n), design, term = residuals.shape, self.design, self.term
        columns, flat = term.columns_of(blocks), residuals.reshape(-1, n)
        if len(flat) > 1 or design.take_cost * len(columns) < design.shape[1]:
            correlations = design.rmatvec_of(columns, flat)
        else:
            correlations = design.rmatvec(flat)[columns]
        self.passes += len(columns) / design.shape[1]
        by_residual = correlations.reshape(-1, count, tasks).transpose(1, 0, 2).reshape(count, -1)
        return term.select(term.units_of(blocks)).scores(by_residual)


def first_violation(ratios: Floats) -> int:
    """The first row in which a ratio of score to λ exceeds one."""
    return int((ratios.max(axis=1) > ROUNDING).argmax())


def highest(blocks: Ints, scores: Floats, most: int) -> Ints:
    """Up to `most` of the blocks, those with the highest scores, in their order."""
    if len(blocks) <= most:
        return blocks
    return blocks[np.sort(scores.argpartition(-most)[-most:])] if most > 0 else NO_BLOCKS


@kernel
def _list_above(scores: Scores, stride: float, floor: float, outside: Mask, blocks: Ints, out: Floats) -> int:
    count = 0
    for j in range(len(outside)):
        predicted = scores.newer[j] + stride * (scores.newer[j] - scores.older[j])
        blocks[unsigned(count)], out[unsigned(count)] = j, predicted
        count += (predicted > floor) & outside[j]  # a branch would often be mispredicted
    return count


@kernel
def _list_unscreened(scores: Scores, factors: Floats, outside: Mask, blocks: Ints) -> int:
    count, ab, e, q = 0, 0.0, 0.0, 0.0
    for i in range(len(factors)):  # one looser bound clears most blocks at all the λs
        ab, e, q = max(factors[i, 0] + factors[i, 1], ab), max(factors[i, 2], e), max(factors[i, 3], q)
    for j in range(len(outside)):
        older, newer, sensitivity, error = (
            scores.older[j],
            scores.newer[j],
            scores.sensitivity[j],
            scores.of_error[j],
        )
        if not ab * (older if older > newer else newer) + e * sensitivity + q * error <= 1 and outside[j]:
            fails = False
            for i in range(len(factors)):
                a, b = factors[i, 0], factors[i, 1]
                fails |= not a * older + b * newer + factors[i, 2] * sensitivity + factors[i, 3] * error <= 1
            blocks[count] = j
            count += fails
    return count


@kernel
def _bound_factors(
    r0: Floats, r1: Floats, residuals: Floats, metric: Floats, lams: Floats, out: Floats
) -> None:
    """For each residual: a and b by least squares, ‖e‖ and a‖r₀‖ + b‖r₁‖, all divided by its λ."""
    g00, g01, g11 = _inner(r0, r0, metric), _inner(r0, r1, metric), _inner(r1, r1, metric)
    apart = g00 - g01 * (g01 / g11)
    for row in range(len(lams)):
        r, square = residuals[row], 0.0
        c0, c1 = _inner(r0, r, metric), _inner(r1, r, metric)
        a = max((c0 - g01 * (c1 / g11)) / apart, 0.0) if apart > 1e-12 * g00 else 0.0
        b = max((c1 - a * g01) / g11, 0.0) if g11 > 0 else 0.0
        for i in range(len(r)):
            e = r[i] - a * r0[i] - b * r1[i]
            square += e * metric[i] * e
        for term, factor in enumerate((a, b, math.sqrt(square), a * math.sqrt(g00) + b * math.sqrt(g11))):
            out[row, term] = factor / lams[row]


@kernel
def _inner(first: Floats, second: Floats, metric: Floats) -> float:
    total = 0.0
    for i in range(len(metric)):
        total += first[i] * metric[i] * second[i]
    return total
