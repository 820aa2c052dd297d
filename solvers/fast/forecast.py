"""Guesses the next solution of a path."""

import numpy as np

from ...problems.arrays import Floats, Ints
from ...problems.penalties import Separable


class Forecast:
    """Extrapolates the solutions along a path, which are piecewise smooth in λ."""

    def __init__(self, curved: bool) -> None:
        self.curved = curved  # the lasso's path is straight between its kinks
        self.points: list[tuple[float, Floats]] = []

    def record(self, lam: float, coef: Floats) -> None:
        self.points = [*(point for point in self.points if point[0] > lam), (lam, coef.copy())][-3:]

    def reshape(self, rows: int, kept: Ints | None) -> None:
        for i, (lam, coef) in enumerate(self.points):
            padding = np.zeros((max(rows - len(coef), 0), coef.shape[1]))
            self.points[i] = lam, np.concatenate([coef, padding]) if kept is None else coef[kept]

    def at(self, lam: float, term: Separable) -> Floats | None:
        if len(self.points) < 2 or not 0.7 * self.points[-1][0] < lam < self.points[-1][0]:
            return None
        (older, before), (last, now) = self.points[-2:]
        if last - lam > 2 * (older - last):
            return None
        if (
            len(self.points) == 3
            and self.curved
            and np.count_nonzero(now) == np.count_nonzero(self.points[0][1])
        ):  # Newton's form of the parabola through all three
            oldest, first = self.points[0]
            bend = (lam - last) * (lam - older) / (last - oldest)
            near, far = (lam - last + bend) / (last - older), bend / (older - oldest)
            guess = now + near * (now - before) - far * (before - first)
        else:
            guess = now + (now - before) * ((lam - last) / (last - older))
        return term.without_crossings(guess, now)
