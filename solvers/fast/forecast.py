"""Guesses the next solution of a path."""

from typing import Any, NamedTuple

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.jit import kernel_type
from ...problems.penalties.separable import stop_at_zero

REMEMBERED = 3
REACH = 0.7  # the least ratio of λ to the last one at which a guess helps


@kernel_type
class Forecast(NamedTuple):
    """Extrapolates the solutions along a path, which are piecewise smooth in λ."""

    lams: Floats  # the latest first; infinite where there is none
    points: Floats  # a flat solution for each
    curved: bool  # the lasso's path is straight between its kinks

    def record(self, lam: float, coef: Floats) -> None:
        lams, points = self.lams, self.points
        while lams[0] <= lam:  # the path has gone back
            for i in range(REMEMBERED - 1):
                self.remember(i, lams[i + 1], points[i + 1])
            lams[-1] = np.inf
        for i in range(REMEMBERED - 1, -1, -1):
            self.remember(i, lams[i - 1] if i else lam, points[i - 1] if i else coef)

    def remember(self, i: int, lam: float, coef: Floats) -> None:
        self.lams[i] = lam
        for q in range(len(coef)):
            self.points[i, q] = coef[q]

    def guess(self, lam: float, units: Any, out: Floats) -> bool:
        """Fill `out`, unless the solutions so far say too little about `lam`."""
        last, older, oldest = self.lams[0], self.lams[1], self.lams[2]
        if not (REACH * last < lam < last and last - lam <= 2 * (older - last) < np.inf):
            return False
        now, before, first, entered = self.points[0], self.points[1], self.points[2], 0
        for q in range(len(out)):
            entered += int(now[q] != 0) - int(first[q] != 0)
        # Newton's form of the parabola through all three, or of the line through two.
        bend = (lam - last) * (lam - older) / (last - oldest) if self.curved and not entered else 0.0
        near, far = (lam - last + bend) / (last - older), bend / (older - oldest)
        for q in range(len(out)):
            out[q] = now[q] + near * (now[q] - before[q]) - far * (before[q] - first[q])
        stop_at_zero(units, out, now)
        return True


def no_forecast(curved: bool) -> Forecast:
    return Forecast(np.full(REMEMBERED, np.inf), np.empty((REMEMBERED, 0)), curved)


def reshaped(forecast: Forecast, shape: tuple[int, ...], kept: Ints | None) -> Forecast:
    """For coefficients of this shape, which gained rows of zeros or, given `kept`, lost the other rows."""
    known = forecast.points.reshape(REMEMBERED, -1, shape[1])
    points = np.zeros((REMEMBERED, *shape))
    points[:, : known.shape[1]] = known if kept is None else known[:, kept]
    return Forecast(forecast.lams, points.reshape(REMEMBERED, -1), forecast.curved)
