"""Least squares on a working set by the active-set method, whose factor serves one λ after another."""

from typing import TYPE_CHECKING

import numpy as np

from ....problems.arrays import Floats
from ...deadline import out_of_time
from ...inner.exact import active_set
from ...inner.exact.homotopy import solve_along
from .gram_rows import NONE_MISSING, is_dear, next_rows

if TYPE_CHECKING:
    from .least_squares import LeastSquares


class ByActiveSet:
    def __init__(self) -> None:
        self.factor: active_set.Factor | None = None

    def solve(self, part: "LeastSquares", lams: Floats, tol: float, coefs: Floats, gaps: Floats) -> None:
        """Solve at each of `lams`, into rows of `coefs` and `gaps`."""
        problem, units, count, by_rows = part.problem, part.term.units, len(part.columns), part.gram_by_rows
        assert part.design is not None
        gram = by_rows.buffer if by_rows else part.gram.of(part.design)
        if self.factor is None or active_set.capacity(self.factor) < count:
            rank = len(gram) if part.term.smooth_dual else problem.n_samples
            self.factor = active_set.new_factor(len(gram), rank, self.factor)
        factor = self.factor
        origin, coef, rows = part.origin.ravel(), part.coef.ravel(), coefs.reshape(len(lams), count)
        correlations, goal = np.empty(count), tol * problem.scale * part.provable(lams[-1])
        missing = by_rows.missing if by_rows else NONE_MISSING
        quadratic = gram, missing, part.curvatures, origin, problem.null.value

        def follow(done: int) -> None:
            while True:
                rest = lams[done:], rows[done:], gaps[done:]
                done += solve_along(*quadratic, units, goal, factor, coef, correlations, *rest)
                if done == len(lams):
                    return
                if out_of_time():
                    rows[done:], gaps[done:] = coef, np.nan
                    return
                assert by_rows is not None
                by_rows.fetch(next_rows(by_rows, part.term, part.coef, correlations, lams[done]))

        if by_rows and not by_rows.known:
            by_rows.fetch(next_rows(by_rows, part.term, part.coef, origin, lams[-1]))
            if len(lams) > 1 and is_dear(by_rows):  # a path's end shows which rows it needs in fewer passes
                follow(len(lams) - 1)
                coef[:] = 0.0
        follow(0)
