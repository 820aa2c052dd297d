"""Screening for least squares on a tall, dense X, by covariance updates: correlations are Xᵀy − XᵀX·β.

Given the working set's rows of XᵀX, a check reads nothing of X. Admitting blocks takes a pass for their rows.
"""

import numpy as np

from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import DenseDesign
from ...problems.jit import kernel
from ...problems.simd import LANES
from .. import policy
from .screening import ROUNDING, Screening, first_violation, highest
from .subproblem import NO_BLOCKS, Solutions


class GramScreening(Screening):
    by_gram_rows = True

    def check(self, lams: Floats, solutions: Solutions, quota: int, last: bool) -> tuple[int, Ints]:
        coefs, xty = solutions.coefs, self.subproblem.problem.centred.null_correlations
        (count, size, tasks), rows = coefs.shape, self.subproblem.gram.rows
        explained = coefs.transpose(0, 2, 1).reshape(-1, size).dot(rows[:size]).reshape(count, tasks, -1)
        correlations = (xty - explained.transpose(0, 2, 1)).reshape(count, -1)
        ratios = self.term.scores(correlations) * self.outside / lams[:, None]
        worst = ratios.max(axis=0)
        if not worst.max() > ROUNDING:
            return count, NO_BLOCKS
        return first_violation(ratios), self.next_pass(worst, correlations[-1])

    def next_pass(self, ratios: Floats, correlations: Floats) -> Ints:
        """As many blocks as are worth one pass."""
        design, coef, blocks = self.design, self.subproblem.coef, self.outside.nonzero()[0]
        assert isinstance(design, DenseDesign)
        needed = int(np.count_nonzero(coef)) // self.term.tasks
        violating = int(np.count_nonzero(ratios[blocks] > 1)) * design.shape[1] // len(ratios)
        columns = policy.gram_rows_per_pass(design, len(coef), needed, violating)
        self.passes += 1
        if columns > LANES or len(correlations) != len(ratios) or not policy.passes_are_dear(design):
            return highest(blocks, ratios[blocks], max(columns * len(ratios) // design.shape[1], 1))
        # The highest scores often belong to near copies of one column, of which only one will enter.
        blocks = highest(blocks, ratios[blocks], policy.SHORTLIST * LANES)
        sample = design.X[: policy.SAMPLE_ROWS, self.term.columns_of(blocks)]
        sample = sample - (0.0 if design.means is None else sample.mean(axis=0))
        pulls, chosen = correlations[self.term.columns_of(blocks)], np.zeros(len(blocks), bool)
        _choose_greedily(sample.T.dot(sample), pulls, np.abs(pulls) / (ratios[blocks] + 1e-100), chosen)
        return blocks[chosen]


@kernel
def _choose_greedily(gram: Floats, correlations: Floats, thresholds: Floats, chosen: Mask) -> None:
    """Greedy coordinate descent on a sample's Gram matrix, so that each choice discounts the columns like it."""
    for _ in range(min(LANES, len(chosen))):
        best, excess = 0, -np.inf
        for j in range(len(chosen)):
            if not chosen[j] and not abs(correlations[j]) - thresholds[j] <= excess:
                best, excess = j, abs(correlations[j]) - thresholds[j]
        chosen[best] = True
        if excess > 0 and gram[best, best] > 0:
            step = policy.SAMPLE_DAMPING * np.sign(correlations[best]) * excess / gram[best, best]
            for j in range(len(chosen)):
                correlations[j] -= step * gram[best, j]
