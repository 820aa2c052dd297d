"""The path predictor: solutions are piecewise smooth in λ, so the last few foretell the next."""

from typing import NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel_type
from ...problems.memory import copy_into
from ...problems.penalties.separable import Units, stop_at_zero
from .. import policy


@kernel_type
class Predictor(NamedTuple):
    lams: Floats  # of the last three solutions, the latest first; infinite where there is none
    points: Floats  # a flat solution for each
    degree: int  # 1 for the lasso, which is straight between its kinks; 2 otherwise; 0 to predict nothing
    straightens: bool  # whether a change of the support makes it use a line

    def record(self, lam: float, coef: Floats) -> None:
        lams, points = self.lams, self.points
        while lams[0] <= lam:  # the path has gone back
            for i in range(2):
                lams[i] = lams[i + 1]
                copy_into(points[i], points[i + 1])
            lams[2] = np.inf
        for i in range(2, -1, -1):
            lams[i] = lams[i - 1] if i else lam
            copy_into(points[i], points[i - 1] if i else coef)

    def predict(self, lam: float, units: Units, out: Floats) -> bool:
        """Fill `out`, unless the solutions so far say too little about `lam`."""
        last, older, oldest = self.lams[0], self.lams[1], self.lams[2]
        near_enough = policy.PREDICTOR_REACH * last < lam < last and last - lam <= 2 * (older - last) < np.inf
        if not (near_enough and self.degree):
            return False
        now, before, first, entered = self.points[0], self.points[1], self.points[2], 0
        for q in range(len(out)):
            entered += (now[q] != 0) - (first[q] != 0)
        # Newton's form of the parabola through all three, or of the line through two.
        curved = self.degree > 1 and not (entered and self.straightens)
        curve = (lam - last) * (lam - older) / (last - oldest) if curved else 0.0
        near, far = (lam - last + curve) / (last - older), curve / (older - oldest)
        for q in range(len(out)):
            out[q] = now[q] + near * (now[q] - before[q]) - far * (before[q] - first[q])
        stop_at_zero(units, out, now)
        return True


def new_predictor(degree: int, straightens: bool = True) -> Predictor:
    return Predictor(np.full(3, np.inf), np.empty((3, 0)), degree, straightens)


def resized(predictor: Predictor, shape: tuple[int, ...], kept: Ints | None) -> Predictor:
    """For coefficients of this shape, which gained rows of zeros or, given `kept`, lost the other rows."""
    known, points = predictor.points.reshape(3, -1, shape[1]), np.zeros((3, *shape))
    points[:, : known.shape[1]] = known if kept is None else known[:, kept]
    return Predictor(predictor.lams, points.reshape(3, -1), predictor.degree, predictor.straightens)
