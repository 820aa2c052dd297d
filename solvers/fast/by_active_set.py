"""Least squares on a working set by the active-set method, whose factor serves one λ after another."""

from typing import TYPE_CHECKING

import numpy as np

from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import DenseDesign
from ...problems.jit import kernel
from ...problems.penalties.elastic_net import NetUnits
from ...problems.simd import LANES
from ..inner import active_set
from ..inner.gram import GramByRows
from ..inner.homotopy import solve_along
from ..inner.ranking import keep_highest
from .plan import ROUND_OVERHEAD

if TYPE_CHECKING:
    from .least_squares import LeastSquares

SAMPLE = 256  # rows of X that show which candidates resemble one another
SHORTLIST = 4  # candidates compared for each that is chosen


class ByActiveSet:
    def __init__(self) -> None:
        self.factor: active_set.Factor | None = None

    def solve(self, part: "LeastSquares", lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> None:
        """Solve at each of `lams`, into rows of `coefs` and `gaps`."""
        problem, units, count, by_rows = part.problem, part.term.units, len(part.columns), part.gram_by_rows
        gram = by_rows.buffer if by_rows else part.gram.of(part.design)
        if self.factor is None or active_set.capacity(self.factor) < count:
            rank = len(gram) if part.term.smooth_dual else problem.n_samples
            self.factor = active_set.new_factor(len(gram), rank, self.factor)
        origin, coef, rows = part.origin.ravel(), part.coef.ravel(), coefs.reshape(len(lams), count)
        correlations, goal = np.empty(count), tol * problem.scale * part.provable(lams[-1])

        def follow(first: int, last: int) -> int:
            """From lams[first], until a column enters whose row is missing."""
            missing = by_rows.missing if by_rows else NONE_MISSING
            quadratic = gram, missing, part.curvatures, origin, problem.null.value
            span = lams[first:last], rows[first:last], gaps[first:last]
            return first + solve_along(*quadratic, units, goal, self.factor, coef, correlations, *span)

        done = 0
        if by_rows and by_rows.missing.all():
            by_rows.fetch(coef.nonzero()[0] if coef.any() else _next_rows(by_rows, units, origin, lams[-1]))
        while (done := follow(done, len(lams))) < len(lams):
            by_rows.fetch(_next_rows(by_rows, units, correlations, lams[done]))


NONE_MISSING = np.empty(0, bool)


def _next_rows(gram: GramByRows, units: NetUnits, correlations: Floats, lam: float) -> Ints:
    """The columns most likely to enter. Their number doubles the rows, where a fetch costs less than Python does."""
    (n, p), design = gram.design.shape, gram.design
    columns, scores = np.empty(p, np.int64), np.empty(p)
    if n < 8 * SAMPLE or design.entries < ROUND_OVERHEAD:
        return columns[: _rank(units, correlations, lam, gram.missing, LANES, columns, scores)]
    shortlist = columns[: _rank(units, correlations, lam, gram.missing, SHORTLIST * LANES, columns, scores)]
    sample = DenseDesign(design.X[:SAMPLE], design.means).take(shortlist)
    likeness = np.empty((len(shortlist), len(shortlist)))
    sample.gram(gram.weights[:SAMPLE], likeness)
    return shortlist[
        _spread_out(
            likeness,
            correlations[shortlist],
            lam * units.l1 * units.weights[shortlist],
            np.zeros(len(shortlist), bool),
        )
    ]


@kernel
def _rank(
    units: NetUnits, correlations: Floats, lam: float, missing: Mask, most: int, columns: Ints, scores: Floats
) -> int:
    count = 0
    for j in range(len(missing)):
        columns[count], scores[count] = j, units.pull(j, correlations[j]) - lam * units.l1 * units.weights[j]
        count += missing[j]
    return keep_highest(columns[:count], scores[:count], most)


@kernel
def _spread_out(likeness: Floats, correlations: Floats, thresholds: Floats, chosen: Mask) -> Mask:
    """Greedy coordinate descent on the sample, so that each choice discounts the columns like it."""
    for _ in range(min(LANES, len(chosen))):
        best, excess = 0, -np.inf
        for j in range(len(chosen)):
            if not chosen[j] and not abs(correlations[j]) - thresholds[j] <= excess:
                best, excess = j, abs(correlations[j]) - thresholds[j]
        chosen[best] = True
        if excess > 0 and likeness[best, best] > 0:
            step = 0.7 * np.sign(correlations[best]) * excess / likeness[best, best]
            for j in range(len(chosen)):
                correlations[j] -= step * likeness[best, j]
    return chosen
