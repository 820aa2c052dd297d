"""Watches the blocks outside the working set.

A block's score is the λ below which it would leave zero. Scores are sublinear in the residual, so for
r = a·r₀ + b·r₁ + e with a, b ≥ 0, score(r) ≤ a·score(r₀) + b·score(r₁) + ‖e‖·(the block's sensitivity).
Two full passes thus clear most blocks for every residual near them, and only the rest need a product.
A large dense X is passed over as a sketch, whose error the bound takes in too.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...problems import Problem
from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import DenseDesign
from ...problems.designs.sketch import Sketch, sketch_of
from ...problems.dual_point import weighted_norm
from ...problems.jit import kernel
from ...problems.penalties import Separable
from ..inner.ranking import keep_highest

SKETCH_FROM = 2_000_000  # entries; a smaller X stays in the cache
SKETCH_TASKS = 4  # it takes a pass for each, where X takes one for all
CHUNK = 64  # scores that are tested together, since most hold nothing of interest


class Pass(NamedTuple):
    lam: float
    residual: Floats
    scores: Floats
    blur: float = 0.0  # the residual's norm, if the scores come from the sketch


class Watch:
    def __init__(self, problem: Problem) -> None:
        assert isinstance(problem.term, Separable)
        self.problem, self.term, self.design = problem, problem.term, problem.centred.design
        scores = self.scores(problem.centred.null_correlations)
        self.last = self.before = Pass(float(scores.max()), problem.null.residual, scores)
        # Constant columns never enter, whatever rounding makes of their correlations.
        curvatures, tasks = problem.centred.curvatures[:, None], self.term.tasks
        self.outside: Mask = self.term.nonzero_blocks(
            curvatures if tasks == 1 else curvatures.repeat(tasks, 1)
        )
        self.passes, self._found = 1.0, (np.empty(len(scores) + 1, np.int64), np.empty(len(scores) + 1))
        self.sketch: Sketch | None = None

    def expect(self, scans: float) -> None:
        """Make a sketch if so many scans repay it. For a tall X its bound is too loose to clear much."""
        design, (n, p) = self.design, self.design.shape
        if not isinstance(design, DenseDesign) or n > p or self.term.tasks > SKETCH_TASKS:
            return
        if scans > 3 and design.entries > SKETCH_FROM and scans * design.entries > 6 * SKETCH_FROM:
            self.sketch = sketch_of(design, self.problem.centred.curvatures, self.problem.fit.weights)
            self.passes += 1

    def scores(self, correlations: Floats) -> Floats:
        return self.term.scores(correlations.reshape(1, -1))

    @cached_property
    def _sensitivities(self) -> tuple[Floats, Floats]:
        """Of each score to the residual, and the same for its error in the sketch."""
        _, _, curvatures, correlations = self.problem.centred
        zeros = np.zeros(correlations.shape)
        own = self.term.highest_scores(zeros, 1.0, curvatures)
        return own, self.term.highest_scores(zeros, 1.0, self.sketch.errors**2) if self.sketch else own

    def scan(self, lam: float, residual: Floats) -> None:
        """A full pass."""
        if lam < self.last.lam:
            self.before = self.last
        scores = self.scores((self.sketch or self.design).rmatvec(residual))
        blur = weighted_norm(self.problem.fit, residual) if self.sketch else 0.0
        self.last = Pass(lam, residual.copy(), scores, blur)  # a view would keep its whole batch alive
        self.passes += 1 / 8 if self.sketch else 1

    def forecast(self, lam: float) -> Floats:
        """The scores to expect at `lam`, by extrapolation."""
        last, before = self.last, self.before
        if not lam < last.lam < before.lam:
            return last.scores
        stride, scores = min((last.lam - lam) / (before.lam - last.lam), 1.5), np.empty(len(last.scores))
        _extrapolate(before.scores, last.scores, stride, scores)
        return scores

    def count_above(self, scores: Floats, floor: float) -> int:
        return _count_above(scores, self.outside, floor)

    def top(self, scores: Floats, floor: float, most: int) -> Ints:
        """Up to `most` outside blocks with the highest scores above `floor`, in the order of X."""
        count = _top(scores, self.outside, floor, most, *self._found) if most > 0 else 0
        return self._found[0][:count].copy()

    def doubts(self, lams: Floats, residuals: Floats) -> Ints:
        """The outside blocks that the last two passes cannot clear at every one of `lams`."""
        mixes, bounds = np.empty((len(lams), 3)), np.empty(len(self.outside))
        flat = residuals.reshape(len(lams), -1)
        _mix(self.before.residual.ravel(), self.last.residual.ravel(), flat, self._inverse_weights, mixes)
        _bound(self.before, self.last, *self._sensitivities, mixes, lams, bounds)
        return self.top(bounds, 0.0, len(bounds))

    @cached_property
    def _inverse_weights(self) -> Floats:
        return np.tile(1 / (self.problem.fit.weights + 1e-300), self.term.tasks)

    def cheaper_than_a_pass(self, blocks: Ints, share: float = 0.6) -> bool:
        return self.design.take_cost * len(blocks) < share * len(self.outside)

    def exact_scores(self, blocks: Ints, residuals: Floats) -> Floats:
        """A row of scores of `blocks` for each residual."""
        count, tasks, n = residuals.shape
        term, columns, flat = self.term, self.term.columns_of(blocks), residuals.reshape(-1, n)
        if self.cheaper_than_a_pass(blocks, 1.0 if count * tasks == 1 else 3.0):
            correlations = self.design.rmatvec_of(columns, flat)
            self.passes += len(blocks) / len(self.outside)
        else:
            correlations = self.design.rmatvec(flat)[columns]
            self.passes += 1
        by_lam = np.ascontiguousarray(correlations.reshape(-1, count, tasks).transpose(1, 0, 2)).reshape(
            count, -1
        )
        return term.select(term.units_of(blocks)).scores(by_lam).reshape(count, -1)


@kernel
def _extrapolate(before: Floats, last: Floats, stride: float, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = last[j] + stride * (last[j] - before[j])


@kernel
def _count_above(scores: Floats, outside: Mask, floor: float) -> int:
    count = 0
    for j in range(len(scores)):
        count += (scores[j] > floor) & outside[j]
    return count


@kernel
def _top(scores: Floats, outside: Mask, floor: float, most: int, found: Ints, found_scores: Floats) -> int:
    count = 0
    for first in range(0, len(scores), CHUNK):
        chunk, free = scores[first : first + CHUNK], outside[first : first + CHUNK]
        for j in range(len(chunk) if _count_above(chunk, free, floor) else 0):
            found[np.uint64(count)], found_scores[np.uint64(count)] = first + j, chunk[j]
            count += (chunk[j] > floor) & free[j]
    return keep_highest(found[:count], found_scores[:count], most)


@kernel
def _mix(first: Floats, second: Floats, residuals: Floats, metric: Floats, out: Floats) -> None:
    """For each residual: the non-negative least-squares a and b, and ‖e‖."""
    for row in range(len(residuals)):
        residual = residuals[row]
        ff = fs = ss = fr = sr = 0.0
        for i in range(len(residual)):
            f, s = first[i] * metric[i], second[i] * metric[i]
            ff, fs, ss = ff + f * first[i], fs + f * second[i], ss + s * second[i]
            fr, sr = fr + f * residual[i], sr + s * residual[i]
        apart = ff - fs * (fs / ss)
        a = max((fr - fs * (sr / ss)) / apart, 0.0) if apart > 1e-12 * ff else 0.0
        b = max((sr - a * fs) / ss, 0.0) if ss > 0 else 0.0
        error = 0.0
        for i in range(len(residual)):
            e = residual[i] - a * first[i] - b * second[i]
            error += e * metric[i] * e
        out[row, 0], out[row, 1], out[row, 2] = a, b, math.sqrt(error)


@kernel
def _bound(
    before: Pass, last: Pass, sensitivities: Floats, blurs: Floats, mixes: Floats, lams: Floats, out: Floats
) -> None:
    """Count for each block the λ at which its bound fails, a stretch that fits the cache at a time."""
    for start in range(0, len(out), 16 * CHUNK):
        span = slice(start, start + 16 * CHUNK)
        older, newer, failures = before.scores[span], last.scores[span], out[span]
        by_error, by_blur = sensitivities[span], blurs[span]
        failures[:] = 0.0
        for row in range(len(lams)):
            a, b, error, lam = mixes[row, 0], mixes[row, 1], mixes[row, 2], lams[row]
            blur = a * before.blur + b * last.blur
            for j in range(len(failures)):
                failures[j] += (
                    not a * older[j] + b * newer[j] + error * by_error[j] + blur * by_blur[j] <= lam
                )
