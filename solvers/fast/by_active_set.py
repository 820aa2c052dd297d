"""Least squares on a working set by the active-set method, whose factor serves one λ after another."""

from typing import TYPE_CHECKING

import numpy as np

from ...problems.arrays import Floats, Ints, Mask
from ...problems.designs import DenseDesign
from ...problems.designs.products import UNWEIGHTED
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

NONE_MISSING = np.empty(0, bool)
HIT_RATE = 0.85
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
        factor = self.factor
        origin, coef, rows = part.origin.ravel(), part.coef.ravel(), coefs.reshape(len(lams), count)
        correlations, goal = np.empty(count), tol * problem.scale * part.provable(lams[-1])
        quadratic = (
            gram,
            by_rows.missing if by_rows else NONE_MISSING,
            part.curvatures,
            origin,
            problem.null.value,
        )

        def follow(done: int) -> None:
            while True:
                rest = lams[done:], rows[done:], gaps[done:]
                done += solve_along(*quadratic, units, goal, factor, coef, correlations, *rest)
                if done == len(lams):
                    return
                assert by_rows is not None
                by_rows.fetch(_next_rows(by_rows, units, correlations, lams[done], int(factor.held[0])))

        if by_rows and not by_rows.known:
            by_rows.fetch(
                coef.nonzero()[0] if coef.any() else _next_rows(by_rows, units, origin, lams[-1], 0)
            )
            if len(lams) > 1 and _is_dear(by_rows):  # a path's end shows which rows it needs in fewer passes
                follow(len(lams) - 1)
                coef[:] = 0.0
        follow(0)


def _is_dear(gram: GramByRows) -> bool:
    """Whether it pays to take trouble over saving a pass."""
    return gram.design.shape[0] >= 8 * SAMPLE and gram.design.entries > 2 * ROUND_OVERHEAD


def _next_rows(gram: GramByRows, units: NetUnits, correlations: Floats, lam: float, active: int) -> Ints:
    """The columns most likely to enter: a panel of them, or more if the rows so far were nearly all needed."""
    design, p = gram.design, len(correlations)
    hits = active > HIT_RATE * gram.known
    most = LANES * (1 + gram.known // (3 * LANES) if hits else SHORTLIST if _is_dear(gram) else 1)
    columns = np.empty(p, np.int64)
    columns = columns[: _rank(units, correlations, lam, gram.missing, most, columns, np.empty(p))]
    if hits or len(columns) <= LANES:
        return columns
    likeness, thresholds = np.empty((len(columns), len(columns))), lam * units.l1 * units.weights[columns]
    sample = design.X[:SAMPLE, columns] - (0.0 if design.means is None else design.means[columns])
    DenseDesign(np.asfortranarray(sample)).gram(UNWEIGHTED, likeness)
    return columns[_spread_out(likeness, correlations[columns], thresholds, np.zeros(len(columns), bool))]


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
